from typing import Any, NoReturn

from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.db import NotSupportedError, models
from django.utils import timezone

from turing.core.models.team import DEFAULT_TEAM_ID
from turing.core.ownership import Internal

APPEND_ONLY = "The audit log is append-only."
SHARED_KINDS = ("instance", "gate", "route")


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise NotSupportedError(APPEND_ONLY)


class AppendOnly(models.QuerySet["AuditEntry"]):
    update = bulk_update = delete = _refuse


def _of_own_teams(user: User) -> models.Q:
    own = list(user.teams.values_list("pk", flat=True))
    found = models.Q(team_id__in=list(map(str, own))) | models.Q(kind__in=SHARED_KINDS)
    return found | models.Q(team_id=None) if DEFAULT_TEAM_ID in own else found


class AuditEntry(models.Model):
    """One change to one thing. Its ids are plain values, so it outlives whatever they name."""

    class Action(models.TextChoices):
        CREATED = "created"
        CHANGED = "changed"
        DELETED = "deleted"
        READ = "read"

    class Via(models.TextChoices):
        PAGE = "page"
        BULK_ACTION = "bulk_action", "Bulk action"
        REST = "rest", "REST"
        COMMAND = "command"
        JOB = "job"

    created_at = models.DateTimeField("time", default=timezone.now, db_index=True)
    actor = models.TextField("who", blank=True)
    user_id = models.CharField(max_length=36, blank=True)
    via = models.CharField(max_length=20, choices=Via)
    origin = models.TextField(blank=True, help_text="The request, the command or the job.")

    action = models.CharField(max_length=10, choices=Action)
    kind = models.CharField(max_length=50)
    object_id = models.CharField(max_length=36)
    name = models.TextField()
    # The thing's team. Empty if it has none, and null in an entry that is older than teams.
    team_id = models.CharField(max_length=36, null=True, editable=False)  # noqa: DJ001
    before = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    after = models.JSONField(null=True, encoder=DjangoJSONEncoder)

    ownership = Internal(but=_of_own_teams)
    objects = AppendOnly.as_manager()

    class Meta:
        verbose_name_plural = "audit entries"
        default_permissions = ("view",)
        ordering = ("-id",)
        indexes = [models.Index(fields=["kind", "id"]), models.Index(fields=["object_id", "id"])]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} the {self.kind} “{self.name}”"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is not None:
            _refuse()
        super().save(*args, **kwargs)

    delete = _refuse
