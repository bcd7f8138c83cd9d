"""What is left of a client's limits, in the headers that each vendor's clients read."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple


class Allowance(NamedTuple):
    left: int
    most: int
    resets_at: datetime


Allowances = Mapping[str, Allowance]  # by unit: "requests" or "tokens"


def openai_headers(allowances: Allowances) -> dict[str, str]:
    return {
        f"x-ratelimit-{name}-{unit}": str(value)
        for unit, (left, most, end) in allowances.items()
        for name, value in (("limit", most), ("remaining", left), ("reset", _time_until(end)))
    }


def anthropic_headers(allowances: Allowances) -> dict[str, str]:
    return {
        f"anthropic-ratelimit-{unit}-{name}": str(value)
        for unit, (left, most, end) in allowances.items()
        for name, value in (
            ("limit", most),
            ("remaining", left),
            ("reset", f"{end.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"),
        )
    }


def _time_until(end: datetime) -> str:
    """As Go writes a duration: 20s, 6m0s, 3h0m5s."""
    minutes, seconds = divmod(max(math.ceil((end - datetime.now(UTC)).total_seconds()), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h" * bool(hours) + f"{minutes}m" * bool(hours or minutes) + f"{seconds}s"
