"""Sums of any period, by any of `CHARGE_LABELS` and the day.

Whole months and days come from the tallies. Only the ends of a period that cut a day, and the
calls that the job has not reached, come from the ledger.
"""

import operator
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from llm_instances.usage.models import Tally, UsageRecord
from llm_instances.usage.tallies.counting import CHARGE_LABELS, Dimension, Key, start_on
from llm_instances.usage.tallies.keeping import last_call, tallied_through
from turing.core.problems import invalid
from turing.core.times import start_of

DAY = "day"
MOST_GROUPS = 200_000
# They stand for the open end of a period. Each starts a month.
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(9000, 1, 1)


class Sums(NamedTuple):
    calls: int = 0
    unpriced: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cost_usd: Decimal = Decimal(0)  # of the calls whose price is known

    def plus(self, other: "Sums") -> "Sums":
        return Sums._make(map(operator.add, self, other))


_OF_TALLIES = [Sum(name, default=0) for name in Sums._fields]
_OF_CALLS = [Count("pk"), Count("id", filter=Q(cost_usd=None)), *_OF_TALLIES[2:]]


def sums(
    by: Sequence[str], where: dict[str, Q], since: datetime | None, until: datetime | None
) -> dict[Key, Sums]:
    """Add up the calls that match. `where` has each condition under the column that it reads."""
    lowest, highest = start_of(FIRST_DAY), start_of(LAST_DAY)
    since, until = (min(max(end, lowest), highest) for end in (since or lowest, until or highest))
    first, end = timezone.localdate(since), timezone.localdate(until)
    first += timedelta(start_of(first) < since)
    reading = _Reading(by, Q(*where.values()))
    if first < end and where.keys() <= set(CHARGE_LABELS):
        for dimension, start, stop in _cover({*by, *where}, first, end):
            if start < stop:
                reading.add_days(dimension, start, stop)
        reading.add_calls(since, start_of(first))
        reading.add_calls(start_of(end), until)
    else:
        reading.add_calls(since, until)
    return reading.found


def _cover(labels: Collection[str], first: date, end: date) -> list[tuple[Dimension, date, date]]:
    """The tallies that cover these days with the fewest rows."""
    if all(name in (DAY, *Dimension.TEAM_CHARGES.labels) for name in labels):
        return [(Dimension.TEAM_CHARGES, first, end)]
    first_month = ((first - timedelta(1)).replace(day=1) + timedelta(32)).replace(day=1)
    end_month = end.replace(day=1)
    if DAY in labels or first_month >= end_month:
        return [(Dimension.CHARGES, first, end)]
    return [
        (Dimension.CHARGES, first, first_month),
        (Dimension.MONTH_CHARGES, first_month, end_month),
        (Dimension.CHARGES, end_month, end),
    ]


class _Reading:
    def __init__(self, by: Sequence[str], where: Q) -> None:
        self.by, self.where = by, where
        self.found: dict[Key, Sums] = {}

    def add_days(self, dimension: Dimension, first: date, end: date) -> None:
        through = tallied_through(dimension)
        tallies = Tally.objects.filter(
            dimension=dimension, start__gte=start_on(first), start__lt=start_on(end)
        )
        rows = list(self._groups(tallies.alias(day=F("start")), _OF_TALLIES))
        if (last := last_call()) > through:
            newer = _calls(start_of(first), start_of(end)).filter(pk__gt=through, pk__lte=last)
            rows += self._groups(newer, _OF_CALLS)
        if tallied_through(dimension) == through:
            self._add(rows)
        else:  # the job moved on while we read
            self.add_days(dimension, first, end)

    def add_calls(self, since: datetime, until: datetime) -> None:
        if since < until:
            _require_rows(since, until)
            self._add(list(self._groups(_calls(since, until), _OF_CALLS)))

    def _groups(self, rows: QuerySet[Any], measures: list[Any]) -> Iterator[tuple[Key, Sums]]:
        rows, size = rows.filter(self.where).order_by(), len(self.by)
        named = {f"sum_{name}": each for name, each in zip(Sums._fields, measures, strict=True)}
        if size:
            columns = [F(DAY) if name == DAY else name for name in self.by]
            groups = list(rows.values_list(*columns).annotate(**named)[: MOST_GROUPS + 1])
        else:
            groups = [tuple(rows.aggregate(**named).values())]
        for row in groups:
            key = tuple(each.date() if isinstance(each, datetime) else each for each in row[:size])
            yield key, Sums._make(row[size:])

    def _add(self, groups: list[tuple[Key, Sums]]) -> None:
        found = self.found
        for key, more in groups:
            if more.calls:
                found[key] = found[key].plus(more) if key in found else more
        if len(found) > MOST_GROUPS:
            cause = f"That makes over {MOST_GROUPS:,} groups. Group by less, or shorten the period."
            raise invalid({"groupBy": [cause]})


def _calls(since: datetime, until: datetime) -> QuerySet[UsageRecord]:
    calls = UsageRecord.objects.filter(created_at__gte=since, created_at__lt=until)
    return calls.alias(day=TruncDate("created_at"))


def _require_rows(since: datetime, until: datetime) -> None:
    """Refuse to count from the ledger a time whose rows retention has deleted."""
    oldest = UsageRecord.objects.order_by("created_at").values_list("created_at", flat=True).first()
    kept_from = timezone.localdate(oldest) if oldest else LAST_DAY
    days = Tally.objects.filter(
        dimension=Dimension.TEAM_CHARGES,
        start__gte=start_on(timezone.localdate(since)),
        start__lte=start_on(timezone.localdate(until - timedelta.resolution)),
        start__lt=start_on(kept_from),
    )
    if gone := days.order_by("start").values_list("start", flat=True).last():
        cause = (
            f"The calls of {gone.date()} and before are kept only as sums of whole days. Start "
            "after that day, or use whole days and no filter by end user, conversation, turn or "
            "estimate."
        )
        raise invalid({"since": [cause]})
