"""Amounts of money: their sums, and how people read them."""

from collections.abc import Iterable
from decimal import Decimal


def dollars(amount: float | Decimal | None, places: int = 2) -> str:
    """Format as "$0.30", with 2 to `places` decimals. Less than a cent is not rounded away."""
    if amount is None:
        return "Unknown"
    if 0 < amount * 100 < 1:
        places = max(places, 6, 2 - Decimal(str(amount)).adjusted())
    whole, _, decimals = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{decimals.rstrip('0'):0<2}"


def total_cost(costs: Iterable[Decimal | None]) -> Decimal | None:
    """Add costs up. If one of them is unknown, so is the total."""
    total = Decimal(0)
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total
