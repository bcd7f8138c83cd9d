"""Choose between a provider's batch API and the loop, and estimate the cost. It calls no model."""

from dataclasses import dataclass, replace

from agents.bulk.batches.models import Batch, Way
from agents.bulk.batches.provider import APIS, reservations
from agents.bulk.batches.provider.pricing import discount
from agents.bulk.datasets.estimate import Estimate, estimate
from agents.chat.compiled import NO_INPUTS, BoundAgent, CompiledAgent
from agents.chat.fallback import FallbackChain
from capabilities.registry import STORING, registry
from capabilities.verdicts import Verdict
from llm_instances.budgets.periods import Period
from llm_instances.budgets.worst_case import worst_usage
from llm_instances.steps import prefix_guard, steps_for
from llm_instances.steps.structured_output import VALIDATE

# One only warns, and the other checks the answer when it comes.
HARMLESS_STEPS = (prefix_guard.WATCH, VALIDATE)


@dataclass(frozen=True)
class BatchMethod:
    compiled: CompiledAgent
    bound: BoundAgent
    way: Way
    why: str


def choose(batch: Batch, user_id: int | None) -> BatchMethod:
    """Choose the batch's way. Raises a `Problem` if the agent cannot answer at all."""
    compiled = batch.compile_agent().refreshed()
    chain = FallbackChain(compiled, batch.instance_id)
    chain.keep_to(batch.limits(user_id))
    bound = chain.current(NO_INPUTS)
    if obstacle := _obstacle(batch, compiled, bound, user_id):
        return BatchMethod(compiled, bound, Way.LOOP, obstacle)
    why = (
        f"{bound.connection.vendor.label} has a batch API, and nothing in this agent needs the "
        "loop. It is cheaper, and may take up to 24 hours."
    )
    if len(chain.connections) > 1:
        why += f" Only “{bound.connection.title}” is asked: the agent's fallbacks are not."
    return BatchMethod(compiled, bound, Way.PROVIDER, why)


def _obstacle(batch: Batch, compiled: CompiledAgent, bound: BoundAgent, user_id: int | None) -> str:
    connection, plan, agent = bound.connection, bound.plan, compiled.agent
    if batch.force_loop:
        return "You chose the full loop."
    if connection.vendor.id not in APIS:
        return f"{connection.vendor.label} has no batch API that Turing can use."
    if (gate := connection.gates.get(STORING)) and not gate.enabled:
        return f"An operator forbids storing on “{connection.title}”, and a batch is stored there."
    if entries := bound.toolbox.entries:
        names = ", ".join(sorted({entry.tool.spec.name for entry in entries})[:5])
        return f"The agent has tools that Turing must run: {names}."
    if any(attachment.latest for attachment in compiled.attachments):
        return "The agent has an MCP server, whose tools Turing must run."
    if compiled.variables.names:
        return "The agent's prompt has variables, which Turing fills for each call."
    if agent.redact:
        return "The agent redacts personal data, which Turing does around each call."
    if agent.approval_tools:
        return "The agent has tools that need approval."
    if steps := [step for step in steps_for(plan) if step not in HARMLESS_STEPS]:
        return f"{registry()[steps[0].key].label} needs a call of its own for each row."
    if worst_usage(compiled.request(bound, [], "")).service_tier or "service-tier" in plan.active:
        return "The agent asks for a service tier, which a batch would not honour."
    claims = reservations.claims(batch.payer(user_id), connection)
    if rates := [budget for budget, _ in claims if budget.period == Period.MINUTE]:
        return f"A provider's batch cannot be held to the limit of {rates[0]}."
    return ""


@dataclass(frozen=True)
class BatchForecast:
    way: Way
    why: str
    instance: str
    estimate: Estimate
    in_loop: Estimate
    degraded: list[Verdict]


def forecast(batch: Batch, user_id: int | None) -> BatchForecast:
    choice = choose(batch, user_id)
    connection = choice.bound.connection
    ours = full = estimate(batch.cases, choice.compiled, connection)
    if choice.way == Way.PROVIDER:
        cost = None if full.cost_usd is None else round(full.cost_usd * discount(connection), 6)
        ours = replace(full, cost_usd=cost, notes=[*full.notes])
        if connection.endpoint.url:
            ours.notes.append("If the instance's own URL has no batch API, the full loop is used.")
    return BatchForecast(
        choice.way, choice.why, connection.title, ours, full, choice.bound.plan.degraded
    )
