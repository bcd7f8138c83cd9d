"""What a call cost."""

from decimal import Decimal

from capabilities.descriptor import schema
from capabilities.events import Usage
from llm_instances.connection import Connection

PRICES_SCHEMA = schema()


def cost(connection: Connection, model: str, usage: Usage) -> Decimal | None:
    """In US dollars, or None if the price is unknown. `model` is the one that the reply names."""
    return usage.cost_usd
