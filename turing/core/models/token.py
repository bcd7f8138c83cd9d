import hashlib
import secrets

from django.contrib.auth.models import User
from django.db import models

from turing.core.models.base import Entity


def digest(secret: str) -> str:
    # A fast hash is enough: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(Entity):
    """A user's bearer token for REST. Only its hash is kept; deleting the row revokes it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    title = models.CharField(max_length=200, blank=True)
    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return self.title or f"{self.prefix}…"

    def mint(self) -> str:
        """Save it with a new secret, and return that secret this once."""
        secret = f"tur_{secrets.token_urlsafe(32)}"
        self.prefix, self.digest = secret[:10], digest(secret)
        self.save()
        return secret
