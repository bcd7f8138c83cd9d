from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Self

from django.apps import apps
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from llm_instances.budgets.periods import Period
from turing.core import money
from turing.core.models.base import Entity
from turing.core.ownership import Internal, OfTeam, Through
from turing.core.rest.naming import closest_match
from turing.core.visibility import visible


def dollars(name: str, **options: Any) -> "models.DecimalField[Any, Any]":
    return models.DecimalField(name, max_digits=20, decimal_places=10, **options)


class Scope(models.TextChoices):
    INSTALL = "install", "The whole install"
    TEAM = "team"
    INSTANCE = "instance"
    AGENT = "agent"
    KEY = "key", "Gateway key"
    USER = "user"
    END_USER = "end_user"


# Where a call's subject is found, on its usage row.
LEDGER_FIELDS = {
    Scope.TEAM: "team_id",
    Scope.INSTANCE: "llm_instance_id",
    Scope.AGENT: "agent_id",
    Scope.KEY: "key_id",
    Scope.USER: "user_id",
    Scope.END_USER: "end_user_id",
}
# By name, since most of them live in apps above this one.
SUBJECT_MODELS = {
    Scope.TEAM: "core.Team",
    Scope.INSTANCE: "llm_instances.LlmInstance",
    Scope.AGENT: "agents.Agent",
    Scope.KEY: "gateway.Key",
    Scope.USER: "auth.User",
}


class Subject(NamedTuple):
    """Whose use an account counts."""

    id: str = ""
    # Only for an end user, as two teams may give one id to different people. For a guest's end
    # user it is the ledger's `end_user_scope`.
    team_id: str = ""

    @classmethod
    def of(cls, scope: str, pk: str, team_id: str, end_user_scope: str) -> Self:
        """The subject of a call that is charged to this team."""
        return cls(pk, (end_user_scope or team_id) if scope == Scope.END_USER else "")


def _of_own_things(user: User) -> models.Q:
    """Matches the budgets of this user, and of the teams, agents and keys that they see."""
    found = models.Q(scope=Scope.USER, subject=str(user.pk))
    for scope, label in SUBJECT_MODELS.items():
        model = apps.get_model(label)
        if isinstance(getattr(model, "ownership", None), OfTeam):
            ids = visible(model.objects.all(), user).values_list("pk", flat=True)
            found |= models.Q(scope=scope, subject__in=list(map(str, ids)))
    return found


class Budget(Entity):
    """The most that may be used in each period. With a period of a minute, it is a rate limit."""

    scope = models.CharField(max_length=10, choices=Scope, default=Scope.INSTALL)
    subject = models.CharField(
        max_length=200, blank=True, help_text="Its id. Leave it empty to give each one this budget."
    )
    period = models.CharField(max_length=6, choices=Period, default=Period.MONTH)
    max_usd = dollars("US dollars", null=True, blank=True, validators=[MinValueValidator(0)])
    max_tokens = models.PositiveBigIntegerField("tokens", null=True, blank=True)
    max_requests = models.PositiveBigIntegerField("model calls", null=True, blank=True)
    warn_at_percent = models.PositiveSmallIntegerField(
        default=80, validators=[MinValueValidator(1), MaxValueValidator(100)]
    )
    allow_unpriced = models.BooleanField(
        default=False, help_text="Count a call with an unknown price as free, and not refuse it."
    )

    # Filled in by `name_subjects`.
    subject_name = ""

    ownership = Internal(but=_of_own_things)

    class Meta:
        ordering = ("scope", "subject", "period")
        constraints = [
            models.UniqueConstraint(
                fields=["scope", "subject", "period"],
                name="one_budget_a_period",
                violation_error_message="There is already a budget for this subject and period.",
            )
        ]

    def __str__(self) -> str:
        # Logs that outlive an erasure keep this, so it holds no end user's id.
        whose = "one end user" if self.scope == Scope.END_USER and self.subject else self.whose
        return f"{self.allowance} per {self.period} for {whose}"

    def clean(self) -> None:
        if (self.max_usd, self.max_tokens, self.max_requests) == (None, None, None):
            raise ValidationError({"max_usd": "Set a limit on dollars, tokens or calls."})
        if self.subject and self.scope == Scope.INSTALL:
            raise ValidationError({"subject": "A budget for the whole install has no subject."})
        if self.subject and self.scope in SUBJECT_MODELS:
            model = apps.get_model(SUBJECT_MODELS[Scope(self.scope)])
            try:
                row = model.objects.get(pk=self.subject)
                self.subject, self.subject_name = str(row.pk), f"“{row}”"
            except (model.DoesNotExist, ValidationError, ValueError):
                cause = f"No {self.scope} has this id.{_meant(model, self.subject)}"
                raise ValidationError({"subject": cause}) from None

    @property
    def is_metered(self) -> bool:
        """A limit on calls alone counts neither dollars nor tokens."""
        return self.max_usd is not None or self.max_tokens is not None

    @property
    def whose(self) -> str:
        kind = self.get_scope_display().lower()
        if self.scope == Scope.INSTALL:
            return kind
        return f"the {kind} {self.subject_name or self.subject}" if self.subject else f"each {kind}"

    @property
    def allowance(self) -> str:
        limits = (
            (self.max_usd, money.dollars(Decimal(self.max_usd or 0), 10).removesuffix(".00")),
            (self.max_tokens, f"{self.max_tokens or 0:,} tokens"),
            (self.max_requests, f"{self.max_requests or 0:,} calls"),
        )
        return " and ".join(text for limit, text in limits if limit is not None)


def _meant(model: Any, typed: str) -> str:
    """A hint for someone who gave a subject's name in place of its id."""
    rows = {
        name: row for row in model.objects.all() for name in (str(row), getattr(row, "slug", ""))
    }
    close = closest_match(typed, filter(None, rows))
    return f" Did you mean “{rows[close]}”, whose id is {rows[close].pk}?" if close else ""


def name_subjects(budgets: Sequence[Budget]) -> None:
    """Look up what people call each budget's subject, with one query for each scope."""
    for scope, model in SUBJECT_MODELS.items():
        if ours := [budget for budget in budgets if budget.scope == scope and budget.subject]:
            rows = apps.get_model(model).objects.in_bulk([budget.subject for budget in ours])
            names = {str(pk): f"“{row}”" for pk, row in rows.items()}
            for budget in ours:
                budget.subject_name = names.get(str(budget.subject), "that was deleted")


class AccountQuerySet(models.QuerySet["Account"]):
    def current(self) -> "AccountQuerySet":
        return self.filter(resets_at__gt=timezone.now()).order_by("-usd", "-tokens", "-requests")


class Account(models.Model):
    """What one subject has used of one budget, in the current period."""

    budget = models.ForeignKey(Budget, models.CASCADE, related_name="accounts", db_index=False)
    subject = models.CharField(max_length=200, blank=True)
    team_id = models.CharField(max_length=36, blank=True, default="")  # see `Subject`
    # The budget's scope and period when this was counted: editing either starts the count anew.
    terms = models.CharField(max_length=20)
    resets_at = models.DateTimeField(db_index=True)
    usd = dollars("spent", default=0)
    tokens = models.PositiveBigIntegerField(default=0)
    requests = models.PositiveBigIntegerField(default=0)

    ownership = Through("budget")
    objects = AccountQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["budget", "subject", "team_id"], name="one_account")
        ]

    def __str__(self) -> str:
        return self.subject


class Reservation(models.Model):
    """A running call's worst case. If its process dies, it lapses."""

    hold = models.UUIDField(db_index=True)
    account = models.ForeignKey(Account, models.CASCADE, related_name="reservations")
    usd = dollars("reserved")
    tokens = models.PositiveBigIntegerField()
    expires_at = models.DateTimeField()

    ownership = Internal()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.hold)


class EarlierUse(models.Model):
    """The sums of some of a subject's calls on one day, after their usage rows are deleted."""

    scope = models.CharField(max_length=10, choices=Scope)
    subject = models.CharField(max_length=200, blank=True)
    team_id = models.CharField(max_length=36, blank=True, default="")  # see `Subject`
    day = models.DateTimeField()
    usd = dollars("spent")
    tokens = models.PositiveBigIntegerField()
    requests = models.PositiveBigIntegerField()

    ownership = Internal()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["scope", "subject", "day"])]

    def __str__(self) -> str:
        return f"{self.scope} on {self.day:%Y-%m-%d}"
