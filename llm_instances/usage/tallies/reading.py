"""Totals up to this moment: the tallies, plus the calls since."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db.models import Sum

from llm_instances.usage.models import Tally, UsageRecord
from llm_instances.usage.tallies.counting import Dimension, Totals, count, midnight
from llm_instances.usage.tallies.keeping import tallied_through


def by_subject(dimension: Dimension, days: int) -> dict[str, Totals]:
    """For today and the days before it, `days` in all."""
    return _read(dimension, days, "subject", None)


def over_time(dimension: Dimension, days: int, subject: str = "") -> dict[datetime, Totals]:
    return _read(dimension, days, "start", subject)


def _read(dimension: Dimension, days: int, by: str, subject: str | None) -> dict[Any, Totals]:
    since, until, through = midnight(days - 1), midnight(-1), tallied_through()
    found: dict[Any, Totals] = defaultdict(Totals)
    if through:
        tallies = Tally.objects.filter(dimension=dimension, start__gte=since, start__lt=until)
        if subject is not None:
            tallies = tallies.filter(subject=subject)
        for group, *sums in tallies.values_list(by).annotate(*map(Sum, Totals._fields)):
            found[group] = Totals(*sums)
        if tallied_through() != through:  # the job moved on while we read
            return _read(dimension, days, by, subject)
    newer = UsageRecord.objects.filter(pk__gt=through)
    for (start, whose), totals in count(newer, dimension).items():
        if subject in (None, whose) and since <= start < until:
            group = start if by == "start" else whose
            found[group] = found[group].plus(totals)
    return dict(found)
