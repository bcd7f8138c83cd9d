"""The batch price."""

from dataclasses import replace
from decimal import Decimal

from capabilities.events import Usage
from llm_instances.connection import Connection
from llm_instances.usage.list_prices import catch_up, listed
from llm_instances.usage.meter import Cost
from llm_instances.usage.purchases import ChatPurchase

TIER = "batch"
# What OpenAI, Anthropic and Google all charge for tokens in a batch.
USUAL_FACTOR = 0.5


def discount(connection: Connection) -> Decimal:
    return Decimal(str(connection.prices.get("serviceTiers", {}).get(TIER, USUAL_FACTOR)))


def with_batch_prices(connection: Connection) -> Connection:
    """Where the list has no batch prices, or the operator gave their own, the factor applies."""
    catch_up()  # a worker may read results that it did not submit
    own, model = connection.prices, connection.endpoint.model
    if not own and listed(connection.vendor.price_provider, (model,), TIER):
        return connection
    return replace(connection, prices=own | {"serviceTiers": {TIER: discount(connection)}})


class BatchPurchase(ChatPurchase):
    """One row of a provider's batch, at the batch tier's prices."""

    def worst_price(self, worst: Usage) -> Cost:
        worst.service_tier = TIER
        return super().worst_price(worst)
