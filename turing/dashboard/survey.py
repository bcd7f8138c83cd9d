"""What the resolver says of every agent and instance, kept until the configuration changes."""

import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from agents.chat.blueprint import Blueprint
from agents.dependants import blueprints, plans
from capabilities.registry import registry
from capabilities.verdicts import Verdict
from llm_instances.connection import Connection
from llm_instances.models import LlmInstance
from turing.core.models import Revision

# What this machine can run, such as the sandbox, changes without an edit.
KEPT_SECONDS = 3600


class Unmet(NamedTuple):
    agent: str
    url: str
    verdict: Verdict


@dataclass
class Survey:
    connections: list[Connection]  # the enabled ones
    # Asked for, and dropped on every enabled instance of the agent.
    unmet: list[Unmet] = field(default_factory=list)
    # Open gates of provider tools that fire for no agent, with their keys.
    idle: list[tuple[Connection, str]] = field(default_factory=list)


def survey() -> Survey:
    stamp = Revision.objects.values_list("stamp", flat=True).first()
    return _survey(stamp, time.time() // KEPT_SECONDS)


@lru_cache(maxsize=1)
def _survey(*version: object) -> Survey:
    instances = LlmInstance.objects.filter(enabled=True).prefetch_related("gates")
    found = Survey([instance.connection() for instance in instances])
    fired: set[tuple[str, str]] = set()
    for blueprint in blueprints(Blueprint.agents()):
        dropped = []
        for connection in (c for c in blueprint.connections if c.enabled):
            chat, *calls = plans(blueprint, connection.target)
            fired.update((connection.id, key) for plan in (chat, *calls) for key in plan.active)
            dropped.append({verdict.key: verdict for verdict in chat.dropped})
        agent = blueprint.agent
        for key, verdict in dropped[0].items() if dropped else ():
            if all(key in others for others in dropped):
                found.unmet.append(Unmet(agent.title, agent.get_absolute_url(), verdict))
    native = {key for key, capability in registry().items() if capability.is_native_tool}
    found.idle = [
        (connection, key)
        for connection in found.connections
        for key, gate in connection.gates.items()
        if gate.enabled and key in native and (connection.id, key) not in fired
    ]
    return found
