"""Which way a batch goes, and why."""

from dataclasses import dataclass

from agents.batches.models import Batch, Way
from agents.batches.provider import APIS, cover
from agents.chat.blueprint import NO_INPUTS, Blueprint, Outfit
from agents.chat.lineup import Lineup
from capabilities.registry import registry
from llm_instances.budgets.periods import Period
from llm_instances.budgets.worst_case import worst_usage
from llm_instances.steps import prefix_guard, steps_for
from llm_instances.steps.structured_output import VALIDATE

STORING = "stored-completions"
# One only warns, and the other checks the answer when it comes.
HARMLESS_STEPS = (prefix_guard.WATCH, VALIDATE)


@dataclass(frozen=True)
class Choice:
    blueprint: Blueprint
    outfit: Outfit
    way: Way
    why: str


def blueprint_for(batch: Batch) -> Blueprint:
    return Blueprint(Blueprint.agents().get(pk=batch.agent_id))


def choose(batch: Batch, user_id: int | None) -> Choice:
    """Raises a `Problem` if the agent cannot answer at all."""
    blueprint = blueprint_for(batch).refreshed()
    lineup = Lineup(blueprint, batch.instance_id)
    outfit = lineup.current(NO_INPUTS)
    if obstacle := _obstacle(batch, blueprint, outfit, user_id):
        return Choice(blueprint, outfit, Way.LOOP, obstacle)
    why = (
        f"{outfit.connection.vendor.label} has a batch API, and nothing in this agent needs the "
        "loop. It is cheaper, and may take up to 24 hours."
    )
    if len(lineup.connections) > 1:
        why += f" Only “{outfit.connection.title}” is asked: the agent's fallbacks are not."
    return Choice(blueprint, outfit, Way.PROVIDER, why)


def _obstacle(batch: Batch, blueprint: Blueprint, outfit: Outfit, user_id: int | None) -> str:
    connection, plan, agent = outfit.connection, outfit.plan, blueprint.agent
    if batch.force_loop:
        return "You chose the full loop."
    if connection.vendor.id not in APIS:
        return f"{connection.vendor.label} has no batch API that Turing can use."
    if (gate := connection.gates.get(STORING)) and not gate.enabled:
        return f"An operator forbids storing on “{connection.title}”, and a batch is stored there."
    if offers := outfit.toolbox.offers:
        names = ", ".join(sorted({offer.tool.spec.name for offer in offers})[:5])
        return f"The agent has tools that Turing must run: {names}."
    if any(attachment.latest for attachment in blueprint.attachments):
        return "The agent has an MCP server, whose tools Turing must run."
    if agent.redact:
        return "The agent redacts personal data, which Turing does around each call."
    if agent.approval_tools:
        return "The agent has tools that need approval."
    if steps := [step for step in steps_for(plan) if step not in HARMLESS_STEPS]:
        return f"{registry()[steps[0].key].label} needs a call of its own for each row."
    if worst_usage(blueprint.request(outfit, [], "")).service_tier or "service-tier" in plan.active:
        return "The agent asks for a service tier, which a batch would not honour."
    claims = cover.claims(batch.payer(user_id), connection)
    if rates := [budget for budget, _ in claims if budget.period == Period.MINUTE]:
        return f"A provider's batch cannot be held to the limit of {rates[0]}."
    return ""
