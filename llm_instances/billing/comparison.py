"""A vendor's report beside Turing's ledger, by UTC day and model."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property

from django.db.models import TextChoices

from llm_instances.billing.models import ImportedDay, VendorAccount
from llm_instances.billing.periods import DateRange
from llm_instances.usage.models import UsageRecord
from llm_instances.usage.tallies import counting, reading
from llm_instances.usage.tallies.counting import Dimension, Totals
from llm_instances.wires.usage_reports.base import Amounts, midnight

# Calls that span midnight, and cut replies whose tokens were estimated, stay within this share.
TOLERANCE = Decimal("0.01")
CENT = Decimal("0.01")

# One side may name a model by its alias and the other by its snapshot.
_SNAPSHOT = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8}|latest)$")


class Discrepancy(TextChoices):
    MATCHES = "matches", "Matches"
    OUTSIDE = "outside", "Outside Turing"
    PRICE_UNKNOWN = "price_unknown", "Unknown price"
    UNATTRIBUTED = "unattributed", "May be Turing's"
    PRICE_DIFFERS = "price_differs", "Same tokens, other price"
    LEDGER_HIGHER = "ledger_higher", "More in the ledger"


@dataclass
class ComparisonLine:
    model: str
    vendor: Amounts = field(default_factory=Amounts)
    ledger: Amounts = field(default_factory=Amounts)  # its cost leaves out the unpriced calls
    unpriced_calls: int = 0
    # Whether anything that Turing did that day may have been billed under another name.
    loose_ends: bool = False

    @property
    def outside_tokens(self) -> int:
        extra = self.vendor.tokens - self.ledger.tokens
        return extra if extra > self.vendor.tokens * TOLERANCE else 0

    @cached_property
    def finding(self) -> Discrepancy:
        vendor, ledger = self.vendor, self.ledger
        if self.unpriced_calls:
            return Discrepancy.PRICE_UNKNOWN
        if self.outside_tokens:
            return Discrepancy.OUTSIDE
        if vendor.cost_usd > 0 and not (vendor.tokens or ledger.tokens):
            return Discrepancy.UNATTRIBUTED if self.loose_ends else Discrepancy.OUTSIDE
        if ledger.tokens - vendor.tokens > ledger.tokens * TOLERANCE:
            return Discrepancy.LEDGER_HIGHER
        if abs(vendor.cost_usd - ledger.cost_usd) > max(CENT, vendor.cost_usd * TOLERANCE):
            return Discrepancy.PRICE_DIFFERS
        return Discrepancy.MATCHES

    @property
    def outside_usd(self) -> Decimal | None:
        """What was spent outside Turing, or None if nobody can say."""
        if self.finding in (Discrepancy.PRICE_UNKNOWN, Discrepancy.UNATTRIBUTED):
            return None
        gap = self.vendor.cost_usd - self.ledger.cost_usd
        return gap if self.finding == Discrepancy.OUTSIDE and gap > 0 else Decimal(0)


@dataclass
class ComparisonTotals:
    vendor_usd: Decimal
    ledger_usd: Decimal
    outside_usd: Decimal
    # What the vendor charged on the lines that cannot be split between Turing and others.
    unknown_usd: Decimal
    unpriced_calls: int


@dataclass
class Day:
    day: date
    is_partial: bool
    lines: list[ComparisonLine]

    @cached_property
    def totals(self) -> ComparisonTotals:
        return _totals(self.lines)


@dataclass
class Comparison:
    since: date
    until: date
    days: list[Day]  # those that were imported, the newest first

    @cached_property
    def totals(self) -> ComparisonTotals:
        return _totals([line for day in self.days for line in day.lines])

    @property
    def days_not_imported(self) -> int:
        return DateRange(self.since, self.until).length - len(self.days)


def compare(account: VendorAccount, period: DateRange) -> Comparison:
    imported = list(account.days.filter(day__range=period).order_by("-day"))
    ids = account.covered_ids
    starts = {midnight(row.day) for row in imported}
    ledger: dict[date, list[tuple[str, Totals]]] = defaultdict(list)
    found = reading.totals(Dimension.BILLING, "start", "model", start=starts, llm_instance_id=ids)
    for (start, model), used in found.items():
        ledger[start.date()].append((model, used))
    days = []
    for row in imported:
        # Calls made since a day was imported would hide as much spend from outside.
        by_model = _until_import(row, ids) if row.is_partial else ledger[row.day]
        days.append(Day(row.day, row.is_partial, _lines(row, by_model)))
    return Comparison(*period, days)


def _until_import(imported: ImportedDay, instance_ids: list[str]) -> list[tuple[str, Totals]]:
    # By time alone, or the database would walk each instance's whole history.
    span = midnight(imported.day), imported.imported_at
    found = counting.count(UsageRecord.objects.filter(created_at__range=span), Dimension.BILLING)
    return [(model, used) for (_, pk, model), used in found.items() if pk in instance_ids]


def _lines(imported: ImportedDay, ledger: list[tuple[str, Totals]]) -> list[ComparisonLine]:
    lines: dict[str, ComparisonLine] = {}

    def line_for(name: str) -> ComparisonLine:
        model = _SNAPSHOT.sub("", name)
        return lines.setdefault(model, ComparisonLine(model))

    for name, amounts in imported.amounts.items():
        if amounts != Amounts():
            line_for(name).vendor += amounts
    for model, used in ledger:
        amounts = Amounts(*(getattr(used, name) for name in Amounts.__struct_fields__))
        if amounts != Amounts() or used.unpriced:
            line = line_for(model)
            line.ledger += amounts
            line.unpriced_calls += used.unpriced
    unbilled = any(line.ledger != Amounts() and not line.vendor.cost_usd for line in lines.values())
    loose_ends = unbilled or any(used.with_tools or used.unpriced for _, used in ledger)
    for line in lines.values():
        line.loose_ends = loose_ends
    return sorted(lines.values(), key=lambda line: (-line.vendor.cost_usd, line.model))


def _totals(lines: list[ComparisonLine]) -> ComparisonTotals:
    zero = Decimal(0)
    return ComparisonTotals(
        vendor_usd=sum((line.vendor.cost_usd for line in lines), zero),
        ledger_usd=sum((line.ledger.cost_usd for line in lines), zero),
        outside_usd=sum((line.outside_usd or zero for line in lines), zero),
        unknown_usd=sum((x.vendor.cost_usd for x in lines if x.outside_usd is None), zero),
        unpriced_calls=sum(line.unpriced_calls for line in lines),
    )
