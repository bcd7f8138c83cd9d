"""Bar charts that start at zero, for `core/charts.html`, and the words for their figures."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from turing.core import money

Mark = tuple[str, float | None, tuple[float, float] | None]  # label, value, whisker


@dataclass(frozen=True)
class Bar:
    label: str
    text: str
    # As percentages of the axis, and as text so that no locale can reformat them.
    width: str
    whisker: tuple[str, str] | None


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    bars: list[Bar]


def bars(marks: list[Mark], text: Callable[[float], str], top: float = 0) -> list[Bar]:
    top = top or max(whisker[1] if whisker else value or 0 for _, value, whisker in marks) or 1

    def at(value: float) -> str:
        return f"{value / top * 100:.1f}%"

    return [
        Bar(label, "unknown", at(0), None)
        if value is None
        else Bar(label, text(value), at(value), whisker and (at(whisker[0]), at(whisker[1])))
        for label, value, whisker in marks
    ]


def percent(share: float) -> str:
    """Format a share as a percentage, never rounding it to all or nothing."""
    text = f"{share * 100:.1f}".removesuffix(".0")
    return {"100": ">99.9%", "0": "<0.1%"}.get(text, f"{text}%") if 0 < share < 1 else f"{text}%"


def dollars(amount: float | Decimal | None) -> str:
    if amount is None:
        return "unknown"
    return money.dollars(amount, 2 if amount >= 1 else 4) if amount else "$0"


def duration(ms: float | None) -> str:
    return "unknown" if ms is None else f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"
