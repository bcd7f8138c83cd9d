"""Summarise the Plans of all agents for the home page, resolving only those that changed."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db import connections as databases
from django.db.models import QuerySet

from agents.chat.compiled import CompiledAgent
from agents.dependants import compile_agents, plans
from agents.knowledge.models import KnowledgeBase, KnowledgeBaseUse
from agents.models import Agent, Binding, CustomTool, CustomToolUse
from agents.revisions.uses import behind_drafts
from agents.tools.mcp_servers import pool
from agents.tools.mcp_servers.models import McpServer, McpServerUse
from agents.tools.registry import executor_statuses
from agents.tools.services.models import Service
from capabilities.registry import registry
from capabilities.verdicts import Obstacle, Verdict
from llm_instances.connection import Connection
from llm_instances.models import CONNECTION, InstanceCapability, LlmInstance

T = TypeVar("T")
# The stored rows behind each Plan, by id, in title order. While they are equal, so is the Plan.
Fingerprints = dict[str, Any]

# One gate can stand behind every agent. The page then shows what it has, and asks for more.
AGENTS_PER_STEP = 125


class PlanSummary(NamedTuple):
    id: str
    title: str
    fired: set[tuple[str, str]]  # an instance's id, and a key
    # Asked for, and dropped on every enabled instance of the agent.
    unmet: list[Verdict]
    has_instance: bool  # an enabled one


@dataclass
class Survey:
    connections: list[Connection]  # the enabled ones
    summaries: list[PlanSummary]
    waiting: int  # agents that the next survey will come to

    def idle(self) -> Iterator[tuple[Connection, str]]:
        """Open gates of provider tools that fire for no agent, with their keys."""
        fired = {use for summary in self.summaries for use in summary.fired}
        native = {key for key, capability in registry().items() if capability.is_native_tool}
        for connection in self.connections:
            for key, gate in connection.gates.items():
                if gate.enabled and key in native and (connection.id, key) not in fired:
                    yield connection, key


class _ResultCache(Generic[T]):
    """Results by id, each for as long as its fingerprint stays equal."""

    def __init__(self, work: Callable[[list[str]], dict[str, T]]) -> None:
        self.work, self.lock = work, threading.Lock()
        self.kept: dict[str, tuple[Any, T]] = {}

    def results(self, now: Fingerprints, most: int | None = None) -> list[T]:
        with self.lock:
            kept = {pk: pair for pk, pair in self.kept.items() if pair[0] == now.get(pk)}
            if due := [pk for pk in now if pk not in kept][:most]:
                kept |= {pk: (now[pk], result) for pk, result in self.work(due).items()}
            self.kept = kept
        return [kept[pk][1] for pk in now if pk in kept]


def survey(*, whole: bool = False) -> Survey:
    """Unless `whole`, it takes one step, and may leave agents `waiting`."""
    instances = _instance_fingerprints()
    agents = _agent_fingerprints(instances)
    connections = [found for found in _connections.results(instances) if found.enabled]
    summaries = _summaries.results(agents, None if whole else AGENTS_PER_STEP)
    return Survey(connections, summaries, len(agents) - len(summaries))


def _load_connections(ids: list[str]) -> dict[str, Connection]:
    instances = LlmInstance.objects.filter(pk__in=ids).prefetch_related(*CONNECTION)
    return {str(instance.pk): instance.connection() for instance in instances}


def _load_summaries(ids: list[str]) -> dict[str, PlanSummary]:
    return {each.id: _summarise(each) for each in compile_agents(Agent.objects.filter(pk__in=ids))}


def _summarise(compiled: CompiledAgent) -> PlanSummary:
    fired: set[tuple[str, str]] = set()
    dropped = []
    for connection in (c for c in compiled.connections if c.enabled):
        chat, *calls = plans(compiled, connection.target)
        fired.update((connection.id, key) for plan in (chat, *calls) for key in plan.active)
        dropped.append({verdict.key: verdict for verdict in chat.dropped})
    first = dropped[0] if dropped else {}
    unmet = [verdict for key, verdict in first.items() if all(key in each for each in dropped)]
    return PlanSummary(compiled.id, compiled.agent.title, fired, unmet, has_instance=bool(dropped))


_connections, _summaries = _ResultCache(_load_connections), _ResultCache(_load_summaries)


def _instance_fingerprints() -> Fingerprints:
    gates = defaultdict(list)
    for gate in _raw_rows(InstanceCapability.objects.order_by("pk")):
        gates[gate[1]].append(gate)
    return {_id(row[0]): (row, gates[row[0]]) for row in _raw_rows(LlmInstance.objects.all())}


def _agent_fingerprints(instances: Fingerprints) -> Fingerprints:
    listings = {str(server.pk): pool.known(server) for server in McpServer.objects.all()}
    servers = {pk: (row, listings.get(pk)) for pk, row in _by_id(McpServer.objects.all()).items()}
    links: list[tuple[QuerySet[Any, Any], Fingerprints]] = [
        (Binding.objects.values_list("agent", "instance"), instances),
        (McpServerUse.objects.values_list("agent", "server", "tools"), servers),
        (CustomToolUse.objects.values_list("agent", "tool"), _by_id(CustomTool.objects.all())),
        (
            KnowledgeBaseUse.objects.values_list("agent", "base"),
            _by_id(KnowledgeBase.objects.all()),
        ),
    ]
    attached = defaultdict(list)
    for uses, things in links:
        for agent, thing, *terms in _raw_rows(uses):
            attached[agent].append((things.get(_id(thing)), terms))
    known = {pk: thing for _, things in links for pk, thing in things.items()}
    live = behind_drafts().values_list("agent", "pk", "renamed", "names")
    published = {str(agent): (*row, [*map(known.get, names)]) for agent, *row, names in live}
    # What this machine can run, such as the sandbox, changes without an edit.
    obstacles = [
        found.message for found in executor_statuses().values() if isinstance(found, Obstacle)
    ]
    served = [
        _raw_rows(kind.teams.through.objects.all()) for kind in (CustomTool, McpServer, Service)
    ]
    shared = obstacles, served, _raw_rows(Service.objects.all())
    agents = _raw_rows(Agent.objects.defer("system_prompt", "description"))
    return {
        _id(row[0]): (row, attached[row[0]], published.get(_id(row[0])), shared) for row in agents
    }


def _by_id(rows: QuerySet[Any]) -> Fingerprints:
    return {_id(row[0]): row for row in _raw_rows(rows)}


def _raw_rows(rows: QuerySet[Any, Any]) -> list[tuple[Any, ...]]:
    """A queryset's raw tuples. Decoding and decrypting them would take ten times as long."""
    with databases[rows.db].cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        return list(cursor.fetchall())


def _id(stored: UUID | str) -> str:
    """A raw UUID column as text, with the hyphens that SQLite leaves out."""
    if isinstance(stored, UUID):
        return str(stored)
    return f"{stored[:8]}-{stored[8:12]}-{stored[12:16]}-{stored[16:20]}-{stored[20:]}"
