"""What a batch should cost, and the way that it would go. It calls no model."""

from dataclasses import dataclass, replace

from agents.batches.choice import choose
from agents.batches.models import Batch, Way
from agents.batches.provider.pricing import discount
from agents.datasets.estimate import Estimate, estimate
from capabilities.verdicts import Verdict


@dataclass(frozen=True)
class Quote:
    way: Way
    why: str
    instance: str
    estimate: Estimate
    in_loop: Estimate
    degraded: list[Verdict]


def quote(batch: Batch, user_id: int | None) -> Quote:
    choice = choose(batch, user_id)
    connection = choice.outfit.connection
    ours = full = estimate(batch.dataset, choice.blueprint, connection)
    if choice.way == Way.PROVIDER:
        cost = None if full.cost_usd is None else round(full.cost_usd * discount(connection), 6)
        ours = replace(full, cost_usd=cost, notes=[*full.notes])
        if connection.site.url:
            ours.notes.append("If the instance's own URL has no batch API, the full loop is used.")
    return Quote(choice.way, choice.why, connection.title, ours, full, choice.outfit.plan.degraded)
