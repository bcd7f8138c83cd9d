"""What has been used since a moment: the ledger's calls, and the sums of those it has dropped."""

import operator
from collections import defaultdict
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from llm_instances.budgets.models import LEDGER_FIELDS, EarlierUse, Scope, Subject
from llm_instances.usage.models import UsageRecord
from llm_instances.usage.tallies import periods
from turing.core.times import start_of

# Rows commit in nearly the order of their times, so a period's lowest id is among its first.
FIRST_ROWS = 2000

_USD, _TOKENS = Coalesce("cost_usd", "budgeted_usd"), F("input_tokens") + F("output_tokens")
_WHOSE = Coalesce(NullIf("end_user_scope", Value("")), "team_id")
_SUMS = {"usd": Sum(_USD, default=0), "tokens": Sum(_TOKENS, default=0), "requests": Count("id")}


class Use(NamedTuple):
    usd: Decimal = Decimal(0)
    tokens: int = 0
    requests: int = 0

    def plus(self, other: "Use") -> "Use":
        return Use._make(map(operator.add, self, other))


_EARLIER_SUMS = [Sum(name, default=0) for name in Use._fields]


def since(start: datetime, scope: Scope, subject: Subject) -> Use:
    if scope == Scope.END_USER:
        return of_busiest(scope, start, None, only=subject.id)[subject]
    earlier = EarlierUse.objects.filter(scope=scope, subject=subject.id, day__gte=start)
    whole_days = start == start_of(timezone.localdate(start))
    # The ledger has no index by team, so the tallies stand in. They do not know what an unpriced
    # call counts for, and may lack rows that were deleted before they were first counted.
    if scope == Scope.TEAM and whole_days and not earlier.exists():
        found = periods.sums([], {"team_id": Q(team_id=subject.id)}, start, None)
        if not (used := found.get((), periods.Sums())).unpriced:
            return Use(round(used.cost_usd, 10), used.input_tokens + used.output_tokens, used.calls)
    calls = _calls(start)
    if scope != Scope.INSTALL:
        calls = calls.filter(**{LEDGER_FIELDS[scope]: subject.id})
    dropped = Use._make(earlier.aggregate(*_EARLIER_SUMS).values())
    return Use(**calls.aggregate(**_SUMS)).plus(dropped)


def of_busiest(
    scope: Scope, start: datetime, most: int | None, only: str = ""
) -> dict[Subject, Use]:
    """What the `most` busiest subjects have used, of all or of those whose id is `only`."""
    field = LEDGER_FIELDS[scope]
    calls = _calls(start).exclude(**{field: ""})
    earlier = EarlierUse.objects.filter(scope=scope, day__gte=start)
    if only:
        calls, earlier = calls.filter(**{field: only}), earlier.filter(subject=only)
    team = _WHOSE if scope == Scope.END_USER else Value("")
    kept = calls.values_list(field, team).annotate(**_SUMS)
    dropped = earlier.values_list("subject", "team_id").annotate(*_EARLIER_SUMS)
    found: dict[Subject, Use] = defaultdict(Use)
    for pk, team_id, *use in (
        *kept.order_by("-usd", "-tokens")[:most],
        *dropped.order_by("-usd__sum", "-tokens__sum")[:most],
    ):
        subject = Subject(pk, team_id)
        found[subject] = found[subject].plus(Use._make(use))
    return found


def keep_sums(calls: QuerySet[UsageRecord]) -> None:
    """Note what these calls used, in the transaction that deletes them."""
    found: dict[tuple[Scope, Subject, datetime], Use] = defaultdict(Use)
    rows = calls.values_list("created_at", _USD, _TOKENS, "end_user_scope", *LEDGER_FIELDS.values())
    for moment, usd, tokens, whose, *subjects in rows:
        day = start_of(timezone.localdate(moment))
        use = Use(usd or Decimal(0), tokens, 1)
        ids = dict(zip(LEDGER_FIELDS, subjects, strict=True))
        named = [
            (scope, Subject.of(scope, pk, ids[Scope.TEAM], whose))
            for scope, pk in ids.items()
            if pk
        ]
        for scope, subject in ((Scope.INSTALL, Subject()), *named):
            found[scope, subject, day] = found[scope, subject, day].plus(use)
    EarlierUse.objects.bulk_create(
        EarlierUse(scope=scope, subject=pk, team_id=team_id, day=day, **use._asdict())
        for (scope, (pk, team_id), day), use in found.items()
    )


def _calls(start: datetime) -> QuerySet[UsageRecord]:
    calls = UsageRecord.objects.filter(created_at__gte=start).order_by()
    first = min(calls.order_by("created_at").values_list("pk", flat=True)[:FIRST_ROWS], default=0)
    # Without the id, the database would walk a subject's index from its first call ever.
    return calls.filter(pk__gte=first) if first else calls.none()
