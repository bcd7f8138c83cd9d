import uuid

import msgspec
from cryptography.fernet import InvalidToken
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from agents.models.agent import Agent
from capabilities.messages import Json, Message, Text
from turing.core.encryption import keyring
from turing.core.ownership import OfUser, Through

decode_messages = msgspec.json.Decoder(list[Message]).decode
_LOCKED = msgspec.json.encode(
    [Message("user", [Text("[This is under an encryption key that Turing no longer has.]")])]
)


def _opened(stored: str, if_locked: bytes = b"{}") -> str | bytes:
    """The JSON in a turn's column. That of a gateway key's kept exchange is encrypted."""
    if not stored or stored[0] in "[{":
        return stored
    try:
        return keyring().decrypt(stored)
    except InvalidToken:
        return if_locked


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def visible_to(self, user: User) -> "ConversationQuerySet":
        return self if user.is_superuser else self.filter(user=user)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # History outlives its agent and its user.
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="conversations")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="conversations")
    end_user_id = models.CharField(max_length=200, blank=True)
    title = models.CharField(max_length=200, blank=True)
    # The prompt's variables as requests last supplied them, as JSON text.
    variables_json = models.TextField(blank=True, default="", editable=False)
    # That of its agent or key when it began. See `Reviewable`.
    review_id = models.UUIDField(null=True, editable=False)
    # The gateway key whose kept exchange this is. It then has no user, and no stored title.
    key_id = models.CharField(max_length=36, blank=True, default="", editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False, db_index=True)

    ownership = OfUser()
    objects = ConversationQuerySet.as_manager()

    class Meta:
        ordering = ("-created_at",)
        indexes = [
            models.Index(
                fields=["review_id", "created_at"],
                condition=models.Q(review_id__isnull=False),
                name="conversations_under_review",
            )
        ]

    def __str__(self) -> str:
        return self.title or ("A gateway exchange" if self.key_id else "Untitled")

    @property
    def is_reviewed(self) -> bool:
        """Whether its agent's reviewers can read it now."""
        return bool(self.review_id and self.agent and self.agent.review_id == self.review_id)


class Turn(models.Model):
    """A user's message and all that followed from it."""

    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        WAITING = "waiting", "Waiting for approval"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="turns", db_index=False
    )
    number = models.PositiveIntegerField()
    # The number of the agent's revision. Null if the turn is older than revisions.
    revision = models.PositiveIntegerField(null=True, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    # JSON as text: it is written whole, and PostgreSQL's jsonb refuses NUL and reorders keys.
    messages_json = models.TextField()
    reply_json = models.TextField(blank=True)
    trace_json = models.TextField(blank=True, default="")
    # A hash of the caller, the agent and the Idempotency-Key header; then one of the request.
    idempotency_key = models.CharField(max_length=64, blank=True)
    request_digest = models.CharField(max_length=64, blank=True)
    # A running turn whose lease has ended was lost with its process.
    lease_until = models.DateTimeField()
    cancel_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    ownership = Through("conversation")

    class Meta:
        ordering = ("number",)
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["conversation", "number"], name="one_turn_at_a_time"),
            models.UniqueConstraint(
                fields=["idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_turn_a_key",
            ),
        ]

    def __str__(self) -> str:
        return f"Turn {self.number}"

    @property
    def messages(self) -> list[Message]:
        return decode_messages(_opened(self.messages_json, _LOCKED))

    @property
    def reply(self) -> Json | None:
        """What the chat endpoint answered, with an `error` if it failed."""
        saved = msgspec.json.decode(_opened(self.reply_json) or "null", type=Json | None)
        return saved and {name: value for name, value in saved.items() if name != "notes"}

    @property
    def notes(self) -> Json:
        """What is stored beside the reply, for pages to show the whole turn again.

        `chosenInstanceId` is the instance that the request named. `earlier` has the `text` and
        `citations` of each run before the last, if the turn was resumed. A gateway key's kept
        exchange has its `system` prompt, and the number of earlier `turnsLeftOut`.
        """
        return dict(msgspec.json.decode(_opened(self.reply_json) or "{}").get("notes", {}))

    @property
    def state(self) -> str:
        """The status, but failed if the turn was lost with its process."""
        lost = self.status == self.Status.RUNNING and not self.is_running
        return self.Status.FAILED.value if lost else self.status

    @property
    def is_running(self) -> bool:
        return self.status == self.Status.RUNNING and self.lease_until > timezone.now()
