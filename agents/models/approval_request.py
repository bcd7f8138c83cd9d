import msgspec
from django.db import models
from django.db.models import Exists, OuterRef

from agents.models.conversation import Turn
from capabilities.messages import ToolCall
from turing.core.models.base import Entity
from turing.core.ownership import OfUser


class ApprovalRequestQuerySet(models.QuerySet["ApprovalRequest"]):
    def waiting(self) -> "ApprovalRequestQuerySet":
        """Those that are undecided, unless the caller has gone on to another message."""
        later = Turn.objects.filter(
            conversation=OuterRef("turn__conversation"), number__gt=OuterRef("turn__number")
        )
        asked = self.filter(turn__conversation__agent__deciding_team__isnull=False)
        return asked.filter(~Exists(later), approved=None)


class ApprovalRequest(Entity):
    """A guarded call that was put to the agent's approving team."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="approval_requests", db_index=False)
    # Which of the turn's model replies made the call, and which of that reply's calls it is. A
    # call's id would not do: a provider may use it again.
    reply_number = models.PositiveIntegerField()
    position = models.PositiveIntegerField()
    # JSON as text, like a turn's. The second is the chat request with which the turn goes on.
    call_json = models.TextField()
    resumption_json = models.TextField()
    approved = models.BooleanField(null=True)

    objects = ApprovalRequestQuerySet.as_manager()
    # Its arguments are part of a conversation, so being an operator does not show them.
    ownership = OfUser("turn__conversation__agent__deciding_team__members")

    class Meta:
        verbose_name = "approval"
        ordering = ("created_at", "position")
        default_permissions = ("view", "change")
        constraints = [
            models.UniqueConstraint(fields=["turn", "reply_number", "position"], name="asked_once")
        ]
        indexes = [
            models.Index(fields=["created_at"], condition=models.Q(approved=None), name="undecided")
        ]

    def __str__(self) -> str:
        return f"{self.call.name} for {self.turn.conversation.user}"

    @property
    def call(self) -> ToolCall:
        return msgspec.json.decode(self.call_json, type=ToolCall)
