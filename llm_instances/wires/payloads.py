"""Reading a provider's payload. A wrong type is refused at once, while it is being read."""

from decimal import Decimal
from typing import Any

from capabilities.messages import Json


def string(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError(f"expected text, not {type(value).__name__}")


def count(counts: Json, *names: str) -> int:
    """Under the first of the names that hosts give it."""
    for name in names:
        if found := counts.get(name):
            return int(found)
    return 0


def dollars(cost: Any) -> Decimal | None:
    """A cost that a host states, as a number or as the total of a breakdown."""
    amount = cost.get("total_cost") if isinstance(cost, dict) else cost
    return Decimal(str(amount)) if type(amount) in (int, float) else None
