from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any
from uuid import uuid4, uuid5

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from agents.bulk.datasets.models import Dataset, OverDatasetQuerySet
from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from agents.revisions.running import agent_at
from llm_instances.budgets.models import dollars
from llm_instances.models import LlmInstance
from llm_instances.team_limits import Limits, TeamLimits, check_instances
from llm_instances.usage.ledger import Payer
from turing.core.models import Job
from turing.core.models.base import Entity
from turing.core.models.team import TeamOwned
from turing.core.ownership import Through
from turing.core.storage.discarding import discard

USUAL_CONCURRENCY = 8
MOST_CONCURRENCY = 256


class Way(models.TextChoices):
    PROVIDER = "provider", "Provider's batch API"
    LOOP = "loop", "Full loop"


class Batch(Entity, TeamOwned):
    """One run of an agent over a dataset. Until it has a job it is a draft, and costs nothing."""

    title = models.CharField(max_length=200, blank=True, help_text="Made for you if left empty.")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    llm_instance = models.ForeignKey(
        LlmInstance,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="instance",
        help_text="One of the agent's. Leave it empty for the agent's own order.",
    )
    force_loop = models.BooleanField(
        "always use the full loop",
        default=False,
        help_text="Answers start at once, at full price. A provider's batch may take a day.",
    )
    concurrency = models.PositiveSmallIntegerField(
        default=USUAL_CONCURRENCY,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_CONCURRENCY)],
        help_text="How many rows the full loop works on at once.",
    )

    nightly_at = models.TimeField(null=True, blank=True)
    next_run_at = models.DateTimeField(null=True, editable=False, db_index=True)
    scheduled_by = models.ForeignKey(
        User, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    repeats = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="nights"
    )

    job = models.ForeignKey(Job, models.PROTECT, null=True, editable=False, related_name="+")
    # The dataset's, when the batch started: mapping its columns anew changes no run midway.
    input_template = models.TextField(blank=True, editable=False)
    # The agent's live one, when the batch started.
    revision = models.PositiveIntegerField(null=True, editable=False)
    dataset_version = models.PositiveIntegerField(default=0, editable=False)
    way = models.CharField(max_length=10, choices=Way, blank=True, editable=False)
    why = models.TextField(blank=True, editable=False)
    succeeded = models.PositiveIntegerField(default=0, editable=False)
    failed = models.PositiveIntegerField(default=0, editable=False)
    cost_usd = dollars("cost", default=0, null=True, editable=False)  # None once a price is unknown

    needs = ("agent", "dataset")
    team_follows = "agent"
    objects = OverDatasetQuerySet.as_manager()

    class Meta:
        ordering = ("-created_at",)
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("admin:batches_batch_change", args=[self.pk])

    def clean(self) -> None:
        if not (self.agent_id and self.dataset_id):
            return
        self.title = self.title or f"{self.agent} on {self.dataset}"[:200]
        if self.llm_instance and self.llm_instance not in self.agent_as_run().bound_instances():
            raise ValidationError({"llm_instance": "The agent is not bound to this instance."})
        check_instances(self.agent.team_id, llm_instance=[self.llm_instance])
        if not (self.job_id or self.dataset.row_count):
            raise ValidationError({"dataset": "It has no rows yet."})
        if not self.dataset.input_template.strip():
            raise ValidationError({"dataset": "Map its columns first: it has no input template."})

    def agent_as_run(self) -> Agent:
        """The agent as the batch runs it, or would if it started now."""
        return agent_at(self.revision, use=False, pk=self.agent_id)

    def compile_agent(self) -> CompiledAgent:
        return CompiledAgent(self.agent_as_run())

    @cached_property
    def cases(self) -> Dataset:
        """The dataset as it was when the batch started."""
        if not self.job_id:
            return self.dataset
        then = self.dataset.at(self.dataset_version)
        then.input_template = self.input_template
        return then

    @property
    def instance_id(self) -> str | None:
        return str(self.llm_instance_id) if self.llm_instance_id else None

    @property
    def status(self) -> str:
        return self.job.status if self.job else "scheduled" if self.nightly_at else "draft"

    @property
    def is_live(self) -> bool:
        return bool(self.job and self.job.can_cancel)

    def limits(self, user_id: int | None) -> Limits:
        return TeamLimits.read().on(self.team_id, self.agent_id, user_id)

    def payer(self, user_id: int | None, number: int = 0) -> Payer:
        return Payer(
            source="batch",
            team_id=str(self.team_id),
            agent_id=str(self.agent_id),
            revision=self.revision,
            user_id=str(user_id or ""),
            end_user_id=f"batch:{self.pk}",
            turn_id=str(uuid5(self.pk, str(number))),
            job_id=str(self.job_id or ""),
        )


def next_time(at: time) -> datetime:
    """When the clock next shows this time, in the install's zone."""
    now = timezone.localtime()
    today = datetime.combine(now.date(), at, now.tzinfo)
    return today if today > now else today + timedelta(days=1)


class Submission(Entity):
    """One batch at a provider. It is saved before it is sent, and is sent at most once."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="submissions")
    # Null once its results are in.
    llm_instance = models.ForeignKey(LlmInstance, models.PROTECT, null=True, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    count = models.PositiveIntegerField()
    # How it was asked, since the agent and the instance may change before the answers come.
    model = models.CharField(max_length=300)
    wire = models.CharField(max_length=50)
    verdicts = models.JSONField()
    output_schema = models.JSONField(null=True)

    remote_id = models.CharField(max_length=300, blank=True, db_index=True)
    state = models.CharField(max_length=100, blank=True)
    done = models.PositiveIntegerField(default=0)
    missing_since = models.DateTimeField(null=True)
    stopping = models.BooleanField(default=False)
    closed = models.BooleanField(default=False)

    ownership = Through("batch")

    class Meta:
        ordering = ("created_at",)
        default_permissions = ()

    def __str__(self) -> str:
        return f"the batch “{self.batch}”"

    @property
    def label(self) -> str:
        return f"turing-{self.pk.hex}"


class Result(models.Model):
    """What became of one row. A row without one has yet to be run."""

    class Status(models.TextChoices):
        SENT = "sent"
        STARTED = "started"  # it is running, and has called a tool that has effects
        SUCCEEDED = "succeeded"
        FAILED = "failed"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="results", db_index=False)
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status)
    # Plain, so that a large batch is deleted in one query. Set only while the row is sent.
    submission_id = models.UUIDField(null=True)
    way = models.CharField(max_length=10, choices=Way)
    text = models.TextField(blank=True)
    error = models.TextField(blank=True)
    finish_reason = models.CharField(max_length=30, blank=True)
    model = models.TextField(blank=True)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost_usd = dollars("cost", null=True)
    # The rest of the chat reply, such as `degraded`, `citations` and `toolCalls`, where not empty.
    extras = models.JSONField(default=dict)

    ownership = Through("batch")

    class Meta:
        ordering = ("number",)
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["batch", "number"], name="one_result_a_row"),
        ]

    def __str__(self) -> str:
        return f"Row {self.number}"


def location(file: "ResultFile", name: str) -> str:
    return f"batches/{file.pk.hex[:2]}/{file.pk.hex}"


class ResultFile(models.Model):
    """A file that a model or a tool made in one row. Whoever reads the results can open it."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="files", db_index=False)
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=255)
    media_type = models.CharField(max_length=255)
    content = models.FileField(upload_to=location)

    ownership = Through("batch")

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["batch", "number"])]

    def __str__(self) -> str:
        return self.name


@receiver(post_delete, sender=ResultFile)
def remove_content(instance: ResultFile, **kwargs: Any) -> None:
    discard(instance.content.name)
