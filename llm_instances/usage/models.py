from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone


class PlanRecord(models.Model):
    """A Plan's verdicts, stored once however many calls ran under it."""

    digest = models.CharField(primary_key=True, max_length=32)
    verdicts = models.JSONField()

    class Meta:
        default_permissions = ("view",)

    def __str__(self) -> str:
        return self.digest


class UsageRecord(models.Model):
    """One model call. Its ids are plain values, so it outlives whatever they name."""

    class Status(models.TextChoices):
        OK = "ok"
        ERROR = "error"
        CANCELLED = "cancelled"

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    source = models.CharField(max_length=20)
    llm_instance_id = models.CharField(max_length=36)
    agent_id = models.CharField(max_length=36, blank=True)
    key_id = models.CharField(max_length=36, blank=True)
    user_id = models.CharField(max_length=36, blank=True)
    end_user_id = models.CharField(max_length=200, blank=True)
    conversation_id = models.CharField(max_length=36, blank=True)
    turn_id = models.CharField(max_length=36, blank=True)
    job_id = models.CharField(max_length=36, blank=True)
    plan = models.ForeignKey(PlanRecord, models.DO_NOTHING, db_index=False, db_constraint=False)

    vendor = models.CharField(max_length=50)
    model = models.CharField(max_length=300)
    status = models.CharField(max_length=10, choices=Status)
    error = models.TextField(blank=True)
    finish_reason = models.CharField(max_length=20, blank=True)
    latency_ms = models.PositiveIntegerField()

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
        return f"{self.model} at {self.created_at:%Y-%m-%d %H:%M:%S}"

    def error_for(self, user: User) -> str:
        """A provider's error may quote the prompt."""
        may_read = self.user_id == str(user.pk) or user.has_perm("llm_instances.change_llminstance")
        if may_read or not self.error:
            return self.error
        return "Only the caller and operators can read this error."


class Tally(models.Model):
    """What one subject used in one day or hour. `tallies` keeps these rows and reads them."""

    dimension = models.CharField(max_length=20)
    start = models.DateTimeField()
    subject = models.CharField(max_length=140, blank=True)

    calls = models.PositiveBigIntegerField()
    errors = models.PositiveBigIntegerField()
    unpriced = models.PositiveBigIntegerField()
    input_tokens = models.PositiveBigIntegerField()
    output_tokens = models.PositiveBigIntegerField()
    cached_input_tokens = models.PositiveBigIntegerField()
    latency_ms = models.PositiveBigIntegerField()
    cost_usd = models.DecimalField(max_digits=24, decimal_places=10)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["dimension", "start", "subject"], name="one_tally")
        ]

    def __str__(self) -> str:
        return f"{self.dimension} {self.subject} from {self.start}"


class TallyMark(models.Model):
    """The last call that the tallies include, and the time zone that their days follow."""

    zone = models.CharField(primary_key=True, max_length=100)
    through = models.PositiveBigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Through call {self.through}"


class LastingSums(models.Model):
    """What was used in one UTC day, or ever. `tallies.lasting` keeps these rows and reads them."""

    period = models.CharField(primary_key=True, max_length=10)
    through = models.PositiveBigIntegerField(default=0)
    groups = models.JSONField(default=list, encoder=DjangoJSONEncoder)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.period
