"""Add up some of the ledger's calls, by time and subject."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Case, Count, Q, QuerySet, Sum, When
from django.utils import timezone

from capabilities.messages import Json
from capabilities.registry import registry
from llm_instances.usage.models import PlanRecord, UsageRecord

DAYS_KEPT = 30
# Negated, or the database would walk the index of agents instead of the few calls asked about.
BY_CLIENTS = ~Q(key_id="") & ~Q(agent_id__gt="")


class Dimension(StrEnum):
    """All are counted by the day, except `HOUR`, which covers today."""

    HOUR = "hour"
    DAY = "day"
    INSTANCE = "instance"
    AGENT = "agent"
    KEY = "key"
    CAPABILITY = "capability"
    # What gateway clients asked for themselves. The subject is an instance's id, a space and a key.
    CLIENT_USE = "client_use"


_COLUMNS = {
    Dimension.INSTANCE: ("llm_instance_id",),
    Dimension.AGENT: ("agent_id",),
    Dimension.KEY: ("key_id",),
    Dimension.CAPABILITY: ("plan_id",),
    Dimension.CLIENT_USE: ("llm_instance_id", "plan_id"),
}


class Totals(NamedTuple):
    calls: int = 0
    errors: int = 0
    unpriced: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    latency_ms: int = 0
    cost_usd: Decimal = Decimal(0)  # of the calls whose price is known

    def plus(self, other: "Totals") -> "Totals":
        return Totals(*map(operator.add, self, other))


_MEASURES = (
    Count("pk"),
    Count("pk", filter=Q(status=UsageRecord.Status.ERROR)),
    Count("pk", filter=Q(cost_usd=None)),
    *(Sum(name, default=0) for name in Totals._fields[3:]),
)


def midnight(days_ago: int = 0) -> datetime:
    day = timezone.localdate() - timedelta(days_ago)
    return timezone.make_aware(datetime.combine(day, time.min)).astimezone(UTC)


def edges(dimension: Dimension, days: int = DAYS_KEPT) -> list[datetime]:
    """Where each day or hour starts, and last where today ends."""
    if dimension is not Dimension.HOUR:
        return [midnight(days_ago) for days_ago in range(days - 1, -2, -1)]
    start, end, hour = midnight(), midnight(-1), timedelta(hours=1)
    return [*(start + number * hour for number in range((end - start) // hour)), end]


def count(
    calls: QuerySet[UsageRecord], dimension: Dimension, days: int = DAYS_KEPT
) -> dict[tuple[datetime, str], Totals]:
    """By start and subject. Calls from before the first edge are left out."""
    starts, columns = edges(dimension, days), _COLUMNS.get(dimension, ())
    # Comparisons and not `Trunc`, for which SQLite would call Python on every row.
    newest_first = reversed(list(enumerate(starts)))
    slot = Case(*(When(created_at__gte=start, then=number) for number, start in newest_first))
    if dimension is Dimension.CLIENT_USE:
        calls = calls.filter(BY_CLIENTS)
    measures = {f"sum_{number}": measure for number, measure in enumerate(_MEASURES)}
    groups = calls.order_by().annotate(slot=slot).values("slot", *columns).annotate(**measures)
    rows = [row for row in groups if row["slot"] is not None]
    sent = _sent_by_plan(row["plan_id"] for row in rows) if "plan_id" in columns else {}

    counted: dict[tuple[datetime, str], Totals] = defaultdict(Totals)
    for row in rows:
        totals = Totals(*(row[name] for name in measures))
        ids = [row[column] for column in columns if column != "plan_id"]
        keys = [[key] for key in sent.get(row["plan_id"], ())] if "plan_id" in row else [[]]
        for key in keys:
            place = starts[row["slot"]], " ".join(ids + key)
            counted[place] = counted[place].plus(totals)
    return counted


def sent_keys(verdicts: Sequence[Json]) -> set[str]:
    """The capabilities that a call went out with, whether or not the model then used them."""
    keys = {v["key"] if v["status"] == "active" else v.get("replacedBy", "") for v in verdicts}
    return keys & registry().keys()


def _sent_by_plan(digests: Iterable[str]) -> dict[str, set[str]]:
    plans = PlanRecord.objects.in_bulk(set(digests))
    return {digest: sent_keys(plan.verdicts) for digest, plan in plans.items()}
