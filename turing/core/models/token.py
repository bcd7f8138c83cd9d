import hashlib
import secrets
from typing import ClassVar

from django.contrib.auth.models import User
from django.db import models

from turing.core.models.base import Entity


def digest(secret: str) -> str:
    # A fast hash is enough: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()


class Credential(Entity):
    """A secret that is shown once. Only its hash is kept; deleting the row revokes it."""

    PREFIX: ClassVar[str]

    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        abstract = True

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

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return self.title or f"{self.prefix}…"
