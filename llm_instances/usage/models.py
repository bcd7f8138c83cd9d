from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from llm_instances.usage.tags import STORED_LENGTH
from turing.core import config_cache
from turing.core.fields import validate_endpoint
from turing.core.models.base import AtomicModel
from turing.core.ownership import Internal, OfTeam, Shared


class PlanRecord(models.Model):
    """A Plan's verdicts, stored once however many calls ran under it."""

    digest = models.CharField(primary_key=True, max_length=32)
    verdicts = models.JSONField()

    ownership = Internal()

    class Meta:
        default_permissions = ("view",)

    def __str__(self) -> str:
        return self.digest


class UsageQuerySet(models.QuerySet["UsageRecord"]):
    def visible_to(self, user: User) -> "UsageQuerySet":
        reads_ledger = user.has_perm("usage.view_usagerecord")
        return self if reads_ledger else self.filter(user_id=str(user.pk))


class UsageRecord(models.Model):
    """One model call. Its ids are plain values, so it outlives whatever they name."""

    class Status(models.TextChoices):
        OK = "ok"
        ERROR = "error"
        CANCELLED = "cancelled"

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    source = models.CharField(max_length=20)
    llm_instance_id = models.CharField(max_length=36)
    team_id = models.CharField(max_length=36, blank=True)
    agent_id = models.CharField(max_length=36, blank=True)
    revision = models.PositiveIntegerField(null=True, blank=True, help_text="The agent's.")
    key_id = models.CharField(max_length=36, blank=True)
    user_id = models.CharField(max_length=36, blank=True)
    end_user_id = models.CharField(max_length=200, blank=True)
    end_user_scope = models.CharField(
        max_length=36, blank=True, default="", help_text="Whose end user it is, if not the team's."
    )
    conversation_id = models.CharField(max_length=36, blank=True)
    turn_id = models.CharField(max_length=36, blank=True)
    job_id = models.CharField(max_length=36, blank=True)
    route = models.CharField(max_length=200, blank=True, default="")
    tags = models.CharField(max_length=STORED_LENGTH, blank=True, default="")
    # Null for a call that has no verdicts, such as an embedding.
    plan = models.ForeignKey(
        PlanRecord, models.DO_NOTHING, null=True, db_index=False, db_constraint=False
    )

    vendor = models.CharField(max_length=50)
    model = models.CharField(max_length=300)
    status = models.CharField(max_length=10, choices=Status)
    error = models.TextField(blank=True)
    cause = models.CharField(max_length=20, null=True, help_text="Why the provider failed.")  # noqa: DJ001
    fallbacks = models.JSONField(
        null=True,
        blank=True,
        help_text="The instances that were passed over for this one, and why.",
    )
    finish_reason = models.CharField(max_length=20, blank=True)
    latency_ms = models.PositiveIntegerField()
    first_token_ms = models.PositiveIntegerField(null=True, help_text="Null unless it streamed.")

    input_tokens = models.PositiveBigIntegerField(help_text="Includes cache reads and writes.")
    output_tokens = models.PositiveBigIntegerField(help_text="Includes reasoning.")
    cached_input_tokens = models.PositiveBigIntegerField(default=0)
    cache_write_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    web_searches = models.PositiveIntegerField(default=0)
    native_calls = models.JSONField(
        default=dict, help_text="How often each of the vendor's tools was called, by function."
    )
    service_tier = models.CharField(max_length=30, blank=True)
    estimated = models.BooleanField(default=False, help_text="The provider sent no final count.")
    cost_usd = models.DecimalField(
        "cost (USD)", max_digits=18, decimal_places=10, null=True, help_text="Null if unknown."
    )
    why_unpriced = models.TextField("why the cost is unknown", blank=True, default="")
    budgeted_usd = models.DecimalField(
        "counted by budgets (USD)",
        max_digits=18,
        decimal_places=10,
        null=True,
        blank=True,
        help_text="In place of a cost that is unknown.",
    )

    ownership = OfTeam("team_id")
    objects = UsageQuerySet.as_manager()

    class Meta:
        verbose_name = "model call"
        default_permissions = ("view",)
        ordering = ("-id",)
        indexes = [
            models.Index(fields=["llm_instance_id", "id"]),
            models.Index(fields=["agent_id", "id"]),
            models.Index(fields=["key_id", "id"]),
            # A budget counts a new subject's calls so far while it holds up every other write.
            models.Index(fields=["user_id", "id"]),
            models.Index(fields=["end_user_id", "id"]),
            models.Index(fields=["conversation_id"]),
        ]

    def __str__(self) -> str:
        return f"{self.model} at {timezone.localtime(self.created_at):%Y-%m-%d %H:%M:%S}"

    @property
    def verdicts(self) -> list[dict[str, Any]]:
        return self.plan.verdicts if self.plan else []

    def error_for(self, user: User) -> str:
        """The error, if this user may read it: a provider's error may quote the prompt."""
        may_read = self.user_id == str(user.pk) or user.has_perm("llm_instances.change_llminstance")
        if may_read or not self.error:
            return self.error
        return "Only the caller and operators can read this error."


TALLY_LABELS = (
    "llm_instance_id",
    "agent_id",
    "key_id",
    "capability",
    "source",
    "vendor",
    "model",
    "status",
    "reason",
    "team_id",
    "user_id",
    "route",
    "tags",
)


class Tally(models.Model):
    """The sums of some calls in one span of time. Its dimension says which labels it fills."""

    dimension = models.CharField(max_length=20)
    start = models.DateTimeField()

    llm_instance_id = models.CharField(max_length=36, blank=True)
    agent_id = models.CharField(max_length=36, blank=True)
    key_id = models.CharField(max_length=36, blank=True)
    capability = models.CharField(max_length=100, blank=True)
    source = models.CharField(max_length=20, blank=True)
    vendor = models.CharField(max_length=50, blank=True)
    model = models.CharField(max_length=300, blank=True)
    status = models.CharField(max_length=10, blank=True)
    reason = models.CharField(max_length=30, blank=True, default="")
    team_id = models.CharField(max_length=36, blank=True, default="")
    user_id = models.CharField(max_length=36, blank=True, default="")
    route = models.CharField(max_length=200, blank=True, default="")
    tags = models.CharField(max_length=STORED_LENGTH, blank=True, default="")

    calls = models.PositiveBigIntegerField()
    errors = models.PositiveBigIntegerField()
    unpriced = models.PositiveBigIntegerField()
    with_tools = models.PositiveBigIntegerField()
    input_tokens = models.PositiveBigIntegerField()
    output_tokens = models.PositiveBigIntegerField()
    cached_input_tokens = models.PositiveBigIntegerField()
    cache_write_tokens = models.PositiveBigIntegerField()
    web_searches = models.PositiveBigIntegerField()
    latency_ms = models.PositiveBigIntegerField()
    cost_usd = models.DecimalField(max_digits=24, decimal_places=10)

    # For metrics alone: the calls that took no longer than so many milliseconds.
    within_100 = models.PositiveBigIntegerField()
    within_250 = models.PositiveBigIntegerField()
    within_500 = models.PositiveBigIntegerField()
    within_1000 = models.PositiveBigIntegerField()
    within_2500 = models.PositiveBigIntegerField()
    within_5000 = models.PositiveBigIntegerField()
    within_10000 = models.PositiveBigIntegerField()
    within_30000 = models.PositiveBigIntegerField()
    within_60000 = models.PositiveBigIntegerField()
    within_120000 = models.PositiveBigIntegerField()
    within_300000 = models.PositiveBigIntegerField()

    ownership = Internal()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["dimension", "start", *TALLY_LABELS], name="one_tally")
        ]

    def __str__(self) -> str:
        return f"{self.dimension} from {self.start}"


class TallyMark(models.Model):
    """The last call that a dimension's tallies include, and the time zone of their days."""

    dimension = models.CharField(primary_key=True, max_length=20)
    zone = models.CharField(max_length=100)
    through = models.PositiveBigIntegerField(default=0)

    ownership = Internal()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Through call {self.through}"


class PriceList(AtomicModel):
    """A download that replaces the release's price list. There is one at most."""

    id = models.PositiveSmallIntegerField(primary_key=True, editable=False)  # always 1
    url = models.CharField("URL", max_length=1000, validators=[validate_endpoint])
    daily = models.BooleanField(default=False)
    fetched_at = models.DateTimeField()
    digest = models.CharField(max_length=64)
    model_count = models.PositiveIntegerField()
    data = models.BinaryField()  # compressed

    ownership = Shared()

    class Meta:
        default_permissions = ("view", "change")

    def __str__(self) -> str:
        return "Price list"


config_cache.watch(PriceList)
