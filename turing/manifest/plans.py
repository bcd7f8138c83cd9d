"""Plans, in words for a terminal."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from agents.revisions.differences import status_label, verdict_changes
from agents.tools.registry import executor_statuses
from llm_instances.connection import Connection


def explanation(compiled: CompiledAgent, connection: Connection) -> Iterator[str]:
    agent, plan = compiled.agent, compiled.bind(connection).plan
    preview = compiled.preview(connection.id)
    model = connection.endpoint.model
    yield f"{agent.title} on {connection.slug} ({connection.vendor.label}, {model})"
    if not connection.enabled:
        yield "This instance is disabled, so it answers nothing. An operator can enable it."
    if connection.fault:
        yield connection.fault
    yield ""
    for verdict in plan.verdicts:
        yield f"{status_label(verdict):<14}{verdict.key}"
        if verdict.reason:
            yield f"{'':<14}{verdict.message}"
        if verdict.fix and not verdict.by_design:
            yield f"{'':<14}Fix: {verdict.fix}"
    if not plan.verdicts:
        yield "It asks for no capability."
    yield ""
    if agent.strict and plan.dropped:
        yield "It is strict, so it does not answer on this instance."
    yield f"Tools: {', '.join(preview['tools']) or 'none'}"
    yield f"Calls: {preview['request']['url']}"
    if others := [other.slug for other in compiled.connections if other.id != connection.id]:
        yield f"Its other instances, for --instance: {', '.join(others)}"


def effects(
    before: Iterable[Agent], after: Iterable[Agent], changed: Collection[str]
) -> Iterator[str]:
    """What agents gain and lose by changes to these ids. No MCP server is contacted."""
    if not changed:
        return
    earlier = {agent.pk: agent for agent in before}
    known = None
    for agent in after:
        if _dependency_ids(agent).isdisjoint(changed):
            continue
        known = known or executor_statuses()
        old = CompiledAgent(earlier[agent.pk], known) if agent.pk in earlier else None
        new = CompiledAgent(agent, known)
        if old and _answers(old) and not _answers(new):
            yield f"{agent.slug} has no enabled instance left, so it stops answering."
        for slug, changes in groupby(verdict_changes(old, new), lambda c: c.connection.slug):
            yield f"{agent.slug} on {slug}"
            yield from (f"    {c.change} {c.key}{c.why and f': {c.why}'}" for c in changes)


def _answers(compiled: CompiledAgent) -> bool:
    return any(connection.enabled for connection in compiled.connections)


def _dependency_ids(agent: Agent) -> set[str]:
    bases = agent.knowledge_bases.all()
    rows = agent, *agent.bound_instances(), *agent.custom_tools.all(), *bases
    servers = (use.server_id for use in agent.mcp_uses.all())
    models = (pk for b in bases for pk in (b.embedding_instance_id, b.rerank_instance_id))
    return set(map(str, [*(r.pk for r in rows), *servers, *models]))
