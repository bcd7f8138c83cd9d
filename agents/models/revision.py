from django.db import models
from django.urls import reverse
from django.utils import timezone

from agents.models.agent import Agent
from capabilities.messages import Json
from turing.core.ownership import Through


class RevisionQuerySet(models.QuerySet["AgentRevision"]):
    def naming_services(self) -> "RevisionQuerySet":
        """Those whose tools' settings may name one."""
        return self.filter(value__capability_config_json__icontains="service")


class AgentRevision(models.Model):
    """All that an agent ran with at one time. Once it is used, its value never changes."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    value = models.JSONField()
    # The parts of `value` that name a tool or a service, as they read since that was renamed.
    renamed = models.JSONField(default=dict)
    # By id, what each thing in `value` was called, for when it is gone.
    names = models.JSONField(default=dict)

    # As the audit log names them. Empty if the change went round `save_agent`.
    author = models.CharField(max_length=200, blank=True)
    author_id = models.CharField(max_length=36, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    restored_from = models.PositiveIntegerField(null=True)
    used = models.BooleanField(default=False)

    is_live = models.BooleanField(default=False, help_text="Clients get it, unless they pin one.")
    published_at = models.DateTimeField(null=True, help_text="When it last went live.")
    published_by = models.CharField(max_length=200, blank=True)
    # The rules that held when someone published it. Null if nobody did.
    cleared = models.JSONField(null=True)
    approvers = models.JSONField(default=dict)  # their names, by id
    withdrawn = models.BooleanField(default=False, help_text="Clients cannot pin it.")

    objects = RevisionQuerySet.as_manager()
    ownership = Through("agent")

    class Meta:
        ordering = ("-number",)
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["agent", "number"], name="revision_numbered_once"),
            models.UniqueConstraint(
                fields=["agent"], condition=models.Q(is_live=True), name="one_live_revision"
            ),
        ]

    def __str__(self) -> str:
        return f"revision {self.number} of the agent “{self.agent}”"

    def get_absolute_url(self) -> str:
        return reverse("admin:agents_agent_revision", args=[self.agent_id, self.number])

    @property
    def settings(self) -> Json:
        """The value, with tools and services under the names that they have now."""
        return {**self.value, **self.renamed}

    def follow(self, renamed: Json) -> None:
        """Store these parts of its value as they read after a rename."""
        self.renamed |= renamed
        self.save(update_fields=["renamed"])

    def clear(self, rules: list[str]) -> None:
        """Note that someone has published it under these rules. It is not saved."""
        self.used, self.cleared = True, sorted({*(self.cleared or ()), *rules})

    def mark_used(self) -> None:
        """Keep later edits out of it. Call it with the agent's row locked."""
        if not self.used:
            self.used = True
            self.save(update_fields=["used"])
