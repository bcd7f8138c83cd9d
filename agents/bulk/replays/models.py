import uuid
from typing import Self

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from agents.models import Agent, Feedback, Turn
from agents.review.access import readable_turns
from llm_instances.models import LlmInstance
from llm_instances.team_limits import check_instances
from turing.core.models import Job
from turing.core.models.base import Entity
from turing.core.ownership import Through
from turing.core.times import minute

USUAL_TURNS = 20
MOST_TURNS = 200


class Replay(Entity):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="The number of the revision to try. The draft if left empty.",
    )
    size = models.PositiveSmallIntegerField(
        "turns",
        default=USUAL_TURNS,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_TURNS)],
        help_text="How many to take from the recent turns that you may read.",
    )
    rating = models.CharField(
        max_length=4, choices=Feedback.Rating, blank=True, help_text="Take only turns rated so."
    )
    judge = models.ForeignKey(
        LlmInstance,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="An instance that says which answer it prefers.",
    )
    criteria = models.TextField(
        blank=True, max_length=5000, help_text="What makes an answer better, for the judge."
    )
    job = models.OneToOneField(Job, models.PROTECT, editable=False, related_name="+")

    ownership = Through("agent")

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return f"{self.agent}, revision {self.revision}, {minute(self.created_at)}"

    def get_absolute_url(self) -> str:
        return reverse("admin:replays_replay_change", args=[self.pk])

    def clean(self) -> None:
        if self.agent_id:
            check_instances(self.agent.team_id, judge=[self.judge])

    @property
    def end_user_id(self) -> str:
        """Whom its calls are for. Not the turns' own people, whose budgets are theirs."""
        return f"replay:{self.pk}"


class CaseQuerySet(models.QuerySet["Case"]):
    def visible_to(self, user: User) -> Self:
        """A new answer gives away its question, so it is as private as the turn."""
        return self if user.is_superuser else self.filter(turn__in=readable_turns(user))


class Case(models.Model):
    """One turn, answered again. The old answer is not copied, and the case goes with the turn."""

    class Outcome(models.TextChoices):
        PENDING = "pending", "Not run"
        SAME = "same", "Same answer"
        CHANGED = "changed"
        DIVERGED = "diverged"
        FAILED = "failed"

    class Preference(models.TextChoices):
        NEW = "new", "New is better"
        OLD = "old", "Old is better"
        TIE = "tie", "No preference"
        ERROR = "error", "Not judged"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    replay = models.ForeignKey(Replay, models.CASCADE, related_name="cases")
    number = models.PositiveSmallIntegerField()
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")

    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.PENDING)
    why = models.TextField(blank=True)  # it diverged, or failed
    answer_json = models.TextField(blank=True)  # a `sides.Side`, as text since it may hold NUL
    preference = models.CharField(max_length=5, choices=Preference, blank=True)
    reason = models.TextField(blank=True)

    # What the summary adds up. Times are the model's alone, since recorded tools take none.
    old_cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True)
    new_cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True, default=0)
    judge_cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True, default=0)
    old_latency_ms = models.PositiveIntegerField(null=True)
    new_latency_ms = models.PositiveIntegerField(null=True)

    ownership = Through("replay")
    objects = CaseQuerySet.as_manager()

    class Meta:
        ordering = ("number",)
        default_permissions = ()

    def __str__(self) -> str:
        return f"Case {self.number}"
