"""The operator's three ways to keep replies from being stored, and what a client is told."""

from contextlib import suppress

from django.conf import settings

from agents.chat.compiled import CompiledAgent
from llm_instances.models import InstanceCapability
from llm_instances.wires.openai_clients import STORE
from turing.core import config_cache
from turing.core.problems import Problem
from turing.gateway import routing
from turing.gateway.models.key import AGENT_PREFIX, Key

ON_INSTANCE = f"An operator has switched {STORE} off on the instance, so nothing is stored."


def on_key(key: Key) -> str:
    """Why none of this key's responses is stored, if that is so."""
    if not settings.RESPONSE_DAYS:
        return "An operator has set TURING_RESPONSE_DAYS to 0, so Turing stores no responses."
    if not key.stores_responses:
        return "An operator has switched off “Stores responses” on this key."
    return ""


async def instances() -> frozenset[str]:
    """The ids of the instances whose responses are not stored."""
    return await config_cache.cached("instances that store nothing", _closed)


async def on_model(key: Key, model: str) -> str:
    """Why what this key sends to this model may not be stored, if that is so."""
    if why := on_key(key):
        return why
    closed = await instances()
    is_closed = model and closed and not closed.isdisjoint(await _behind(key, model))
    return ON_INSTANCE if is_closed else ""


async def why_missing(key: Key, model: str = "") -> str:
    """Why something that a client names may not be stored. Nothing records which it was."""
    return await on_model(key, model) or (
        "Only the key that made a response can use it, unless it was made with store: false or "
        f"has been deleted, and for {settings.RESPONSE_DAYS} days."
    )


def _closed() -> frozenset[str]:
    gates = InstanceCapability.objects.filter(key=STORE, enabled=False)
    return frozenset(map(str, gates.values_list("instance_id", flat=True)))


async def _behind(key: Key, model: str) -> list[str]:
    with suppress(Problem):
        if model.startswith(AGENT_PREFIX):
            agent = await CompiledAgent.load(slug=model.removeprefix(AGENT_PREFIX))
            return [connection.id for connection in agent.connections]
        failover = await routing.failover_for(model, key)
        return [connection.id for connection in failover.connections]
    return []
