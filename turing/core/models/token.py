import hashlib
import secrets
from typing import Any, ClassVar

from django.apps import apps
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from turing.core.models.base import Entity
from turing.core.ownership import OfUser


def agent_model() -> Any:
    """The Agent model, looked up by name because this app may not import `agents`."""
    return apps.get_model("agents.Agent")


def digest(secret: str) -> str:
    # A fast hash is enough: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()


class Credential(Entity):
    """A secret that is shown once. Only its hash is kept; deleting the row revokes it."""

    delete_verb = "Revoke"
    PREFIX: ClassVar[str]
    expires_at: Any  # each subclass declares the field

    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        abstract = True

    def clean(self) -> None:
        if self._state.adding and self.expired:
            raise ValidationError({"expires_at": "That time has passed."})

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @classmethod
    def new_secret(cls) -> tuple[str, dict[str, str]]:
        """A secret, and the fields that stand for it."""
        secret = cls.PREFIX + secrets.token_urlsafe(32)
        return secret, {"prefix": secret[:10], "digest": digest(secret)}

    def mint(self) -> str:
        """Save it with a new secret, and return that secret this once."""
        secret, stored = self.new_secret()
        self.prefix, self.digest = stored["prefix"], stored["digest"]
        self.save()
        return secret


class Token(Credential):
    """A user's bearer token for REST."""

    PREFIX = "tur_"

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    title = models.CharField(max_length=200, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True, help_text="Empty: it never expires.")
    # Plain ids and not a relation, so that deleting the last agent never widens the token.
    agent_ids = models.JSONField(
        null=True, blank=True, help_text="It can only chat, and only with these. Null: no limit."
    )

    ownership = OfUser()

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return self.title or f"{self.prefix}…"

    @property
    def chat_only(self) -> bool:
        return self.agent_ids is not None
