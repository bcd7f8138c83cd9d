import secrets

from django.db import models
from django.utils import timezone

from turing.core.models.base import Entity
from turing.core.models.token import digest

AGENT_PREFIX = "agent/"


class Key(Entity):
    """A client's credential for `/v1`. Only its hash is kept."""

    title = models.CharField(max_length=200)
    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    enabled = models.BooleanField(default=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    strict = models.BooleanField(
        default=False, help_text="Refuse a request instead of serving it with something missing."
    )
    # Names and not foreign keys, so that deleting the last one never widens a key to all.
    models_allowed = models.JSONField(
        "models",
        default=list,
        blank=True,
        help_text="Routes' names and instances' slugs. Empty allows them all.",
    )
    agents = models.ManyToManyField(
        "agents.Agent", blank=True, related_name="+", help_text="It may use only those chosen."
    )

    class Meta:
        verbose_name = "gateway key"
        ordering = ("title", "id")

    def __str__(self) -> str:
        return self.title

    def mint(self) -> str:
        """Save it with a new secret, and return that secret this once."""
        secret = f"tgw_{secrets.token_urlsafe(32)}"
        self.prefix, self.digest = secret[:10], digest(secret)
        self.save()
        return secret

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    def may_use(self, model: str) -> bool:
        """Reads `agents`, so prefetch them."""
        if model.startswith(AGENT_PREFIX):
            return any(AGENT_PREFIX + agent.slug == model for agent in self.agents.all())
        return not self.models_allowed or model in self.models_allowed
