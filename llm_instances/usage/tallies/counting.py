"""Add up some of the ledger's calls, by time and labels."""

import operator
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, Self

from django.db.models import Case, Count, DateField, Expression, Q, QuerySet, Sum, Value, When
from django.db.models.functions import TruncDate, TruncMonth
from django.utils import timezone

from capabilities import newer_tools
from capabilities.messages import Json
from capabilities.registry import registry
from capabilities.verdicts import Reason
from llm_instances.usage.models import PlanRecord, UsageRecord
from turing.core import times

DAYS_KEPT = 30
MOST_NEWER_TOOLS = 200  # tallies from one count, since clients choose the names
# Negated, or the database would walk the index of agents instead of the few calls asked about.
BY_CLIENTS = ~Q(key_id="") & ~Q(agent_id__gt="")


LATENCIES_MS = (100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 120_000, 300_000)
BUCKETS = tuple(f"within_{ms}" for ms in LATENCIES_MS)  # columns of `Tally`
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# The same in the ledger and in `Tally`, so that one filter fits both.
CHARGE_LABELS = (
    *("team_id", "key_id", "user_id", "agent_id", "tags"),
    *("route", "llm_instance_id", "source", "vendor", "model", "status"),
)

Key = tuple[Any, ...]


class Span(Enum):
    """The time that one tally covers."""

    HOUR = auto()  # of today
    DAY = auto()  # of the last `DAYS_KEPT`
    UTC_DAY = auto()  # kept for ever
    # Kept for ever, by their dates in the time zone of when they were counted.
    DATE = auto()
    MONTH = auto()
    EVER = auto()

    @property
    def is_local(self) -> bool:
        return self in (Span.HOUR, Span.DAY)


class Dimension(StrEnum):
    """A way to group calls: by a span of time, and by some of `Tally`'s labels.

    Each has a mark of its own, so the job fills in a new one from the ledger.
    """

    span: Span
    labels: tuple[str, ...]

    def __new__(cls, value: str, span: Span = Span.DAY, *labels: str) -> Self:
        member = str.__new__(cls, value)
        member._value_, member.span, member.labels = value, span, labels
        return member

    HOUR = "hour", Span.HOUR
    DAY = "day", Span.DAY
    INSTANCE = "instance", Span.DAY, "llm_instance_id"
    AGENT = "agent", Span.DAY, "agent_id"
    KEY = "key", Span.DAY, "key_id"
    CAPABILITY = "capability", Span.DAY, "capability"
    # Only what gateway clients asked for themselves.
    CLIENT_USE = "client_use", Span.DAY, "llm_instance_id", "capability"
    # The providers' tools that Turing does not know, which clients asked for at a closed gate.
    NEWER_TOOLS = "newer_tools", Span.DAY, "llm_instance_id", "capability"
    BILLING = "billing", Span.UTC_DAY, "llm_instance_id", "model"
    METRICS = "metrics", Span.EVER, "source", "llm_instance_id", "vendor", "status"
    # Only streamed calls, whose latency here is the time to their first token.
    FIRST_TOKEN = "first_token", Span.EVER, "source", "llm_instance_id", "vendor"
    DROPS = "drops", Span.EVER, "llm_instance_id", "capability", "reason"
    # A summary reads whichever of these has the fewest rows, and can answer it.
    CHARGES = "charges", Span.DATE, *CHARGE_LABELS
    MONTH_CHARGES = "month_charges", Span.MONTH, *CHARGE_LABELS
    TEAM_CHARGES = "team_charges", Span.DATE, "team_id", "model"


# The dimensions that have a histogram, and the ledger's column that it is of.
TIMED = {Dimension.METRICS: "latency_ms", Dimension.FIRST_TOKEN: "first_token_ms"}


class Totals(NamedTuple):
    calls: int = 0
    errors: int = 0
    unpriced: int = 0
    with_tools: int = 0  # calls that used a tool of the provider's
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    web_searches: int = 0
    latency_ms: int = 0
    cost_usd: Decimal = Decimal(0)  # of the calls whose price is known

    def plus(self, other: "Totals") -> "Totals":
        return Totals._make(map(operator.add, self, other))


_MEASURES = {
    "sum_calls": Count("pk"),
    "sum_errors": Count("pk", filter=Q(status=UsageRecord.Status.ERROR)),
    "sum_unpriced": Count("pk", filter=Q(cost_usd=None)),
    "sum_with_tools": Count("pk", filter=Q(web_searches__gt=0) | ~Q(native_calls={})),
    **{f"sum_{name}": Sum(name, default=0) for name in Totals._fields[4:]},
}


def midnight(days_ago: int = 0) -> datetime:
    day = timezone.localdate() - timedelta(days_ago)
    return times.start_of(day).astimezone(UTC)


def start_on(day: date) -> datetime:
    """How `Tally.start` holds a date."""
    return datetime.combine(day, time.min, UTC)


def edges(dimension: Dimension, days: int = DAYS_KEPT) -> list[datetime]:
    """Where each day or hour starts, and last where today ends."""
    if dimension.span is not Span.HOUR:
        return [midnight(days_ago) for days_ago in range(days - 1, -2, -1)]
    start, end, hour = midnight(), midnight(-1), timedelta(hours=1)
    return [*(start + number * hour for number in range((end - start) // hour)), end]


def count(
    calls: QuerySet[UsageRecord], dimension: Dimension, days: int = DAYS_KEPT
) -> dict[Key, Totals]:
    """Add up calls by start and labels. A local span leaves out those before its first edge."""
    slot, start_of = _slots(dimension, days)
    if dimension in (Dimension.CLIENT_USE, Dimension.NEWER_TOOLS):
        calls = calls.filter(BY_CLIENTS)
    measures = _MEASURES
    if dimension is Dimension.FIRST_TOKEN:
        calls = calls.filter(first_token_ms__isnull=False)
        measures = measures | {"sum_latency_ms": Sum("first_token_ms")}
    columns = [{"capability": "plan_id"}.get(n, n) for n in dimension.labels if n != "reason"]
    rows = calls.order_by().annotate(slot=slot).values("slot", *columns).annotate(**measures)
    groups = [row for row in rows.values_list("slot", *columns, *_MEASURES) if row[0] is not None]
    size = 1 + len(columns)
    # A plan is always the last column. Its calls count once for each of its sets of labels.
    digests = (row[size - 1] for row in groups)
    plans = _labels_by_plan(digests, dimension) if "plan_id" in columns else None

    counted: dict[Key, Totals] = {}
    for row in groups:
        key, totals = (start_of(row[0]), *row[1:size]), Totals._make(row[size:])
        for each in [key] if plans is None else [key[:-1] + own for own in plans.get(key[-1], ())]:
            add(counted, each, totals)
    if dimension is Dimension.NEWER_TOOLS:
        return dict(sorted(counted.items(), key=lambda pair: -pair[1].calls)[:MOST_NEWER_TOOLS])
    return counted


def count_buckets(calls: QuerySet[UsageRecord], dimension: Dimension) -> dict[Key, tuple[int, ...]]:
    """By the labels of one of `TIMED`, how many calls kept to each of `LATENCIES_MS`."""
    labels, at_most = dimension.labels, f"{TIMED[dimension]}__lte"
    within = {f"within_{ms}": Count("pk", filter=Q((at_most, ms))) for ms in LATENCIES_MS}
    rows = calls.order_by().values_list(*labels).annotate(**within)
    return {row[: len(labels)]: row[len(labels) :] for row in rows}


def add(groups: dict[Key, Totals], key: Key, totals: Totals) -> None:
    groups[key] = groups[key].plus(totals) if key in groups else totals


def _slots(dimension: Dimension, days: int) -> tuple[Expression, Callable[[Any], datetime]]:
    """An expression that tells the spans apart, and the way from its value to a span's start."""
    if dimension.span is Span.EVER:
        return Value(0), lambda _: EPOCH
    if dimension.span is Span.UTC_DAY:
        return TruncDate("created_at", tzinfo=UTC), start_on
    if dimension.span is Span.DATE:
        return TruncDate("created_at"), start_on
    if dimension.span is Span.MONTH:
        return TruncMonth("created_at", output_field=DateField()), start_on
    starts = edges(dimension, days)
    # Comparisons and not `Trunc`, for which SQLite would call Python on every row.
    newest_first = reversed(list(enumerate(starts)))
    slot = Case(*(When(created_at__gte=start, then=number) for number, start in newest_first))
    return slot, starts.__getitem__


def sent_keys(verdicts: Sequence[Json]) -> set[str]:
    """The capabilities that a call went out with, whether or not the model then used them."""
    keys = {v["key"] if v["status"] == "active" else v.get("replacedBy", "") for v in verdicts}
    return keys & registry().keys()


def _drops(verdicts: Sequence[Json]) -> set[Key]:
    """What `Plan.dropped` gives, with the reasons. No client can make up a key of the registry."""
    dropped = (v for v in verdicts if v["status"] == "dropped" and not v.get("byDesign"))
    return {(v["key"], v.get("reason") or "") for v in dropped if v["key"] in registry()}


def _newer_tools(verdicts: Sequence[Json]) -> set[Key]:
    closed = (v["key"] for v in verdicts if v.get("reason") == Reason.INSTANCE_GATE_OFF)
    return {(key,) for key in closed if key.startswith(newer_tools.PREFIX)}


def _labels_by_plan(digests: Iterable[str], dimension: Dimension) -> dict[str, set[Key]]:
    plans = PlanRecord.objects.in_bulk(set(filter(None, digests)))
    if dimension is Dimension.NEWER_TOOLS:
        return {digest: _newer_tools(plan.verdicts) for digest, plan in plans.items()}
    if dimension is Dimension.DROPS:
        return {digest: _drops(plan.verdicts) for digest, plan in plans.items()}
    return {digest: {(key,) for key in sent_keys(plan.verdicts)} for digest, plan in plans.items()}
