"""Totals up to this moment: the tallies, plus the calls since."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from django.db.models import QuerySet, Sum

from llm_instances.usage.models import Tally, UsageRecord
from llm_instances.usage.tallies.counting import Dimension, Totals, count, midnight
from llm_instances.usage.tallies.keeping import last_call, tallied_through

Subjects = Collection[str] | None


def by_subject(dimension: Dimension, days: int, among: Subjects = None) -> dict[str, Totals]:
    """For today and the days before it, `days` in all."""
    return _read(dimension, days, "subject", among)


def over_time(dimension: Dimension, days: int, subject: str = "") -> dict[datetime, Totals]:
    return _read(dimension, days, "start", [subject])


def subjects(dimension: Dimension, days: int) -> set[str]:
    """Those with any call. The index alone answers this."""
    newer = {subject for _, subject, _ in _since(tallied_through(), dimension, days)}
    return newer.union(_tallies(dimension, days).values_list("subject", flat=True).distinct())


def _read(dimension: Dimension, days: int, by: str, among: Subjects) -> dict[Any, Totals]:
    through = tallied_through()
    found: dict[Any, Totals] = defaultdict(Totals)
    if through:
        tallies = _tallies(dimension, days)
        if among is not None:
            tallies = tallies.filter(subject__in=among)
        for group, *sums in tallies.values_list(by).annotate(*map(Sum, Totals._fields)):
            found[group] = Totals(*sums)
        if tallied_through() != through:  # the job moved on while we read
            return _read(dimension, days, by, among)
    for start, subject, totals in _since(through, dimension, days):
        if among is None or subject in among:
            group = start if by == "start" else subject
            found[group] = found[group].plus(totals)
    return dict(found)


def _tallies(dimension: Dimension, days: int) -> QuerySet[Tally]:
    period = {"start__gte": midnight(days - 1), "start__lt": midnight(-1)}
    return Tally.objects.filter(dimension=dimension, **period)


def _since(through: int, dimension: Dimension, days: int) -> Iterator[tuple[datetime, str, Totals]]:
    until = midnight(-1)
    # Without an upper bound, SQLite would scan the whole index of the column that it groups by.
    newer = UsageRecord.objects.filter(pk__gt=through, pk__lte=last_call())
    for (start, subject), totals in count(newer, dimension, days).items():
        if start < until:
            yield start, subject, totals
