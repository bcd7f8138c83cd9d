"""What running an agent over a dataset should cost. It calls no model."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.rows import expected_for, messages_for
from agents.chat.compiled import CompiledAgent
from capabilities.events import Usage
from llm_instances.connection import Connection
from llm_instances.usage import list_prices
from llm_instances.usage.estimates import CHARACTERS_PER_TOKEN, prompt_tokens
from llm_instances.usage.prices import cost
from turing.core.money import dollars

SAMPLE_ROWS = 500
# A guess at an answer's length, unless the expected answer is longer or the agent's cap lower.
USUAL_OUTPUT_TOKENS = 300


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: Decimal | None  # None if the price is unknown
    notes: list[str]

    @property
    def cost_text(self) -> str:
        if self.cost_usd is None:
            return "unknown"
        return "under $0.01" if 0 < self.cost_usd < 0.01 else f"about {dollars(self.cost_usd)}"


def estimate(
    dataset: Dataset, compiled: CompiledAgent, connection: Connection, repeats: int = 1
) -> Estimate:
    """Estimate one call for each row and repeat, at full price, from a sample of the rows."""
    bound = compiled.bind(connection)
    cap = bound.plan.sampling.max_output_tokens
    usages = []
    for values in _sample(dataset):
        request = compiled.request(bound, messages_for(dataset, values), "")
        expected = len(expected_for(dataset, values)) // CHARACTERS_PER_TOKEN
        output = max(USUAL_OUTPUT_TOKENS, expected)
        usages.append(Usage(prompt_tokens(request), min(output, cap or output)))
    calls = dataset.row_count * repeats
    scale = Decimal(calls) / (len(usages) or 1)
    list_prices.catch_up()
    prices = [cost(connection, connection.endpoint.model, usage) for usage in usages]
    known = [price for price in prices if price is not None]
    is_priced = len(known) == len(prices)

    answer = min(USUAL_OUTPUT_TOKENS, cap or USUAL_OUTPUT_TOKENS)
    notes = [f"It assumes one call a row and answers of about {answer} tokens, without reasoning."]
    if bound.toolbox.specs or bound.plan.fragment.names:
        notes.append("The agent has tools. Each use of one costs more than is counted here.")
    if not is_priced:
        notes.append(f"The price of “{connection.title}” is unknown. An operator can enter it.")
    return Estimate(
        calls=calls,
        input_tokens=round(scale * sum(usage.input_tokens for usage in usages)),
        output_tokens=round(scale * sum(usage.output_tokens for usage in usages)),
        cost_usd=round(scale * sum(known), 6) if is_priced else None,
        notes=notes,
    )


def _sample(dataset: Dataset) -> list[dict[str, str]]:
    # Seeded, so that the figure holds still; not evenly spaced, as rows often repeat a pattern.
    every: Sequence[int] = range(1, dataset.row_count + 1)
    if dataset.rows_removed:
        every = list(dataset.rows.values_list("number", flat=True))
    numbers = random.Random(0).sample(every, min(len(every), SAMPLE_ROWS))
    return list(dataset.rows.filter(number__in=numbers).values_list("values", flat=True))
