import re
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from agents.models import Memory
from agents.models.reviewable import Reviewable
from llm_instances.budgets.models import Budget, Scope
from llm_instances.budgets.periods import Period
from llm_instances.usage import tags
from turing.core.models.token import Credential, Token, digest
from turing.gateway.models.route import Names

AGENT_PREFIX = "agent/"
GRANTS = ("routes", "instances", "agents")
SERVICE_HELP = "For an application. It is nobody's own, so it outlives whoever made it."
SHORTEST = 16
VALUE_HELP = (
    f"A secret that apps already hold, of at least {SHORTEST} characters, or sha256: and its hash. "
    "Left empty, a new key gets one."
)
_HASH = re.compile(r"sha256:([0-9a-f]{64})", re.IGNORECASE)
BUDGET_PERIODS = [choice for choice in Period.choices if choice[0] != Period.MINUTE]


def digest_of(value: str) -> str:
    """What is stored of a value that an operator registers."""
    return hashed[1].lower() if (hashed := _HASH.fullmatch(value)) else digest(value)


def validate_value(value: str) -> None:
    if not re.fullmatch(r"[!-~]{1,512}", value):
        raise ValidationError("A key has up to 512 ASCII characters, and no spaces.")
    if len(value) < SHORTEST or len(set(value)) < SHORTEST / 2:
        raise ValidationError(
            f"It could be guessed: a key has at least {SHORTEST} characters, "
            f"{SHORTEST // 2} of them different. Make a new key instead."
        )


class KeyQuerySet(models.QuerySet["Key"]):
    def visible_to(self, user: User) -> "KeyQuerySet":
        sees_others = any(user.has_perm(f"gateway.{verb}_key") for verb in ("view", "change"))
        return self if sees_others else self.filter(owner=user.pk)


class Key(Credential, Reviewable):
    """A client's credential for `/v1`. Only its hash is kept."""

    PREFIX = "tgw_"
    LIMITS = ("requests_per_minute", "budget_usd", "budget_period")

    title = models.CharField(max_length=200)
    # Only a key that a configuration file lists has one: its heading there.
    slug = models.SlugField(max_length=100, unique=True, null=True, editable=False)  # noqa: DJ001
    # None for a service key, which is its team's and outlives whoever made it.
    owner = models.ForeignKey(
        User, models.CASCADE, null=True, editable=False, related_name="gateway_keys"
    )
    enabled = models.BooleanField(default=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    strict = models.BooleanField(
        default=False, help_text="Refuse a request instead of serving it with something missing."
    )
    stores_responses = models.BooleanField(
        default=True,
        help_text="Let /v1/responses keep its conversations, encrypted, to go on from them.",
    )
    review = models.BooleanField(
        "open to review",
        default=False,
        help_text="Its prompts and answers are kept from now on, for its team's reviewers to read. "
        "Switching this off, or moving to another team, closes those for good.",
    )
    # Not implied by empty lists, so that deleting its last model never widens a key to all.
    all_models = models.BooleanField(
        default=True, help_text="Every route and instance, later ones included."
    )
    routes = models.ManyToManyField("gateway.Route", blank=True, related_name="+")
    instances = models.ManyToManyField("llm_instances.LlmInstance", blank=True, related_name="+")
    agents = models.ManyToManyField(
        "agents.Agent", blank=True, related_name="+", help_text="It may use only those chosen."
    )
    provider_ids = models.JSONField(
        default=list,
        blank=True,
        help_text="Files, vector stores and the like at a provider, which it may name although it "
        "did not make them. An entry that ends in * allows all that start that way.",
    )
    tags = models.JSONField(
        default=list, blank=True, help_text="Put on each of its calls, to group their costs by."
    )
    # Rows among the ledger's budgets, which the key's own form and REST fields edit.
    rate_limit = models.OneToOneField(
        Budget, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    budget = models.OneToOneField(
        Budget, models.SET_NULL, null=True, editable=False, related_name="+"
    )

    objects = KeyQuerySet.as_manager()
    calls = ("agents",)
    # Given to one that calls with a pattern: the names that exist are not the pattern's.
    names: Names | None = None

    class Meta:
        verbose_name = "gateway key"
        ordering = ("title", "id")
        permissions = [("own_keys", "Can make personal gateway keys, and see their own usage")]

    def __str__(self) -> str:
        return self.title

    def clean(self) -> None:
        ids = self.provider_ids = self.provider_ids or []
        if not (isinstance(ids, list) and all(isinstance(each, str) for each in ids)):
            raise ValidationError({"provider_ids": "Expected a list of ids."})
        try:
            self.tags = tags.cleaned(self.tags or ())
        except ValueError as error:
            raise ValidationError({"tags": str(error)}) from None
        super().clean()

    @property
    def is_service(self) -> bool:
        return self.owner_id is None

    @property
    def models_allowed(self) -> list[str]:
        """What its routes and instances are called now."""
        routes = (route.model for route in self.routes.all())
        return sorted({*routes, *(instance.slug for instance in self.instances.all())})

    @cached_property
    def ledger_ids(self) -> tuple[str, str, str]:
        """Its own id, its team's and its owner's, as a usage row holds them."""
        return str(self.pk), str(self.team_id), str(self.owner_id or "")

    @cached_property
    def _granted(self) -> dict[str, bool]:
        """Each name that it was granted, and whether as an instance's."""
        return (
            {instance.slug: True for instance in self.instances.all()}
            | {route.model: False for route in self.routes.all()}
            | {AGENT_PREFIX + agent.slug: False for agent in self.agents.all()}
        )

    @property
    def requests_per_minute(self) -> int | None:
        return self.rate_limit.max_requests if self.rate_limit else None

    @property
    def budget_usd(self) -> Decimal | None:
        usd = self.budget.max_usd if self.budget else None
        return None if usd is None else Decimal(f"{Decimal(usd).normalize():f}")

    @property
    def budget_period(self) -> str:
        return self.budget.period if self.budget else Period.MONTH

    def register(self, value: str) -> None:
        """Take a secret that was made elsewhere, or its hash. Raises `ValidationError`."""
        is_hash, hashed = value.lower().startswith("sha256:"), digest_of(value)
        if is_hash and not _HASH.fullmatch(value):
            raise ValidationError("After sha256: come 64 hexadecimal digits.")
        validate_value(value)
        others = Key.objects.exclude(pk=self.pk), Token.objects.all()
        if any(rows.filter(digest=hashed).exists() for rows in others):
            raise ValidationError("Another key or a REST token has this value.")
        self.prefix, self.digest = "sha256:" if is_hash else value[:5], hashed

    def check_budget(self, usd: Decimal | None, period: str) -> None:
        """Refuse a new period without an amount, since nothing would store it."""
        if usd is None and period not in (self.budget_period, Period.MONTH):
            raise ValidationError("A budget period needs an amount.")

    @transaction.atomic
    def set_limits(self, per_minute: int | None, usd: Decimal | None, period: str) -> None:
        """Set the `LIMITS`. None removes the rate limit, or the budget."""
        self.rate_limit = self._budget(self.rate_limit, Period.MINUTE, max_requests=per_minute)
        self.budget = self._budget(self.budget, period, max_usd=usd)
        self.save(update_fields=["rate_limit", "budget"])

    def may_use(self, model: str) -> bool:
        """Whether the key allows this model name. Prefetch `GRANTS`."""
        if model in self._granted or (self.all_models and not model.startswith(AGENT_PREFIX)):
            return True
        return self.names is not None and self.names.route_for(model) in self._granted

    def skips_route(self, model: str) -> bool:
        """Whether this name is its instance's, even if a route has taken that name since."""
        return self._granted.get(model, False)

    def _budget(self, old: Budget | None, period: str, **most: object) -> Budget | None:
        wanted = None not in most.values()
        # Its own page may have given the old budget to another subject since.
        if old and old.subject == str(self.pk) and (not wanted or old.period != period):
            old.delete()
        if not wanted:
            return None
        ours: dict[str, Any] = {"scope": Scope.KEY, "subject": str(self.pk), "period": period}
        return Budget.objects.update_or_create(**ours, defaults=most)[0]


@receiver(post_delete, sender=Key)
def delete_key_data(instance: Key, **kwargs: Any) -> None:
    Budget.objects.filter(scope=Scope.KEY, subject=str(instance.pk)).delete()
    Memory.objects.filter(key_id=str(instance.pk)).delete()
