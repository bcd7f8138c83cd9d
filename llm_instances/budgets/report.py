"""How much of a budget is used, as pages show it."""

from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from llm_instances.budgets.accounts import share_used
from llm_instances.budgets.models import LEDGER_FIELDS, Account, Budget, Scope, name_subjects
from llm_instances.budgets.periods import Period, bounds
from llm_instances.usage import guests
from llm_instances.usage.links import ledger
from turing.core import teams
from turing.core.admin.cells import badge
from turing.core.models import Team
from turing.core.money import dollars

BUSIEST_SHOWN = 10


@dataclass
class BudgetUse:
    account: Account
    name: str = ""

    @property
    def percent(self) -> int:
        return int(100 * share_used(self.account))

    @property
    def share(self) -> str:
        percent, warning = self.percent, self.account.budget.warn_at_percent
        tone = "t-dropped" if percent >= 100 else "t-caution" if percent >= warning else "t-active"
        return badge(f"{percent}%", tone)

    @property
    def spent(self) -> str:
        return dollars(self.account.usd)

    @property
    def url(self) -> str:
        """The ledger's page of the calls that it counts."""
        account, budget = self.account, self.account.budget
        start = bounds(budget.period, timezone.now())[0]
        if budget.period == Period.MINUTE:
            start = account.resets_at - timedelta(minutes=1)
        field = LEDGER_FIELDS.get(Scope(budget.scope))
        whose = {field: account.subject} if field else {}
        if account.team_id.startswith(guests.PREFIX):
            whose["user_id"] = account.team_id.removeprefix(guests.PREFIX)
        elif account.team_id:
            whose["team_id"] = account.team_id
        return ledger(whose | {"created_at__gte": timezone.localtime(start).isoformat()})


def is_for_each(budget: Budget) -> bool:
    if budget.scope == Scope.END_USER and budget.subject:
        return teams.several()  # each team's person of that id has an account
    return not budget.subject and budget.scope != Scope.INSTALL


def busiest(budget: Budget) -> list[BudgetUse]:
    accounts = list(budget.accounts.current()[:BUSIEST_SHOWN])
    name_subjects(own := [Budget(scope=budget.scope, subject=a.subject) for a in accounts])
    scopes = {account.team_id for account in accounts} - {""}
    ids = {scope for scope in scopes if not scope.startswith(guests.PREFIX)}
    rows = Team.objects.filter(pk__in=ids) if ids and teams.several() else ()
    within = {str(team.pk): f" in “{team}”" for team in rows}
    users = User.objects.filter(pk__in=[each.removeprefix(guests.PREFIX) for each in scopes - ids])
    within |= {f"{guests.PREFIX}{user.pk}": f" of the guest “{user}”" for user in users}
    return [
        BudgetUse(a, (each.subject_name or a.subject) + within.get(a.team_id, ""))
        for a, each in zip(accounts, own, strict=True)
    ]
