"""Which budgets cover a call, and what its worst case costs them."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

from capabilities.events import Usage
from capabilities.plan import Plan
from llm_instances.budgets.models import LEDGER_FIELDS, Budget, Scope, name_subjects
from llm_instances.budgets.worst_case import worst_price
from llm_instances.connection import Connection
from turing.core.problems import Problem

Budgets = dict[tuple[str, str], list[Budget]]  # by scope and subject
Claims = list[tuple[Budget, str]]  # each with the subject that it is charged to


def all_budgets() -> Budgets:
    found = defaultdict(list)
    name_subjects(budgets := list(Budget.objects.all()))
    for budget in budgets:
        found[budget.scope, budget.subject].append(budget)
    return dict(found)


def claims_on(budgets: Budgets, ids: Mapping[str, str]) -> Claims:
    """`ids` are those of the call's usage row."""
    if not budgets:
        return []
    subjects = [(scope, ids[name]) for scope, name in LEDGER_FIELDS.items() if ids.get(name)]
    return [(budget, "") for budget in budgets.get((Scope.INSTALL, ""), ())] + [
        (budget, subject)
        for scope, subject in subjects
        for budget in (*budgets.get((scope, subject), ()), *budgets.get((scope, ""), ()))
    ]


def price_to_hold(claims: Claims, connection: Connection, worst: Usage, plan: Plan) -> Decimal:
    in_dollars = [budget for budget, _ in claims if budget.max_usd is not None]
    price = worst_price(connection, worst, plan) if in_dollars else None
    if price is None and (strict := [b for b in in_dollars if not b.allow_unpriced]):
        raise Problem(
            403,
            "price_unknown",
            f"The price of this call on “{connection.title}” is unknown, so it cannot be held to "
            f"the limit of {strict[0]}. An operator can give the instance prices, or let that "
            "budget allow unpriced calls.",
        )
    return price or Decimal(0)
