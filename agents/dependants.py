"""What agents get from their instances, and what a closed gate would take from them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from django.db.models import Q, QuerySet

from agents.chat.compiled import CompiledAgent
from agents.models import Agent, Binding
from agents.revisions import uses
from agents.tools.registry import executor_statuses
from capabilities.plan import Plan
from capabilities.registry import registry
from capabilities.resolver import resolve
from capabilities.target import Target
from llm_instances.dependants import (
    GateClosure,
    Loss,
    finder,
    labels,
    other_enabled,
    sole_users,
    stopped,
)
from llm_instances.models import LlmInstance


def compile_agents(agents: QuerySet[Agent]) -> Iterator[CompiledAgent]:
    """Compile many agents at once, as clients get them."""
    known_statuses = executor_statuses()
    connect = cache(LlmInstance.connection)  # agents share instances
    rows = CompiledAgent.agents().filter(pk__in=agents).defer("description")
    for agent in uses.as_published(rows):
        yield CompiledAgent(agent, known_statuses, connect=connect)


def plans(compiled: CompiledAgent, target: Target) -> list[Plan]:
    """Resolve the Plan for a chat, and for a voice call if the agent can take one."""
    ask, known = compiled.ask, registry()
    takes_calls = any(known[key].voice_only for key in ask.picks or () if key in known)
    asks = [ask, replace(ask, voice_call=True)] if takes_calls else [ask]
    return [resolve(each, target) for each in asks]


@sole_users.append
def agents_only_on(instance: LlmInstance) -> QuerySet[Agent]:
    others = other_enabled(instance)
    bound = Agent.objects.filter(instances=instance).exclude(instances__in=others)
    ids = [str(row.pk) for row in others.only("pk")]
    live = uses.published().filter(names__has_key=str(instance.pk))
    alone = [each.agent_id for each in live if set(each.value["instances"]).isdisjoint(ids)]
    return Agent.objects.filter(Q(pk__in=bound.values("pk")) | Q(pk__in=alone)).only("title")


@finder
def agents_losses(closings: Mapping[str, GateClosure]) -> Iterator[Loss]:
    bound = Binding.objects.filter(instance__in=closings).values("agent")
    live = uses.published().filter(names__has_any_keys=[*closings]).values("agent")
    for compiled in compile_agents(Agent.objects.filter(Q(pk__in=bound) | Q(pk__in=live))):
        for connection in compiled.connections:
            if connection.id in closings and (loss := _loss(compiled, closings[connection.id])):
                yield loss


def _loss(compiled: CompiledAgent, closing: GateClosure) -> Loss | None:
    agent, connection = compiled.agent, closing.connection
    pairs = zip(plans(compiled, connection.target), plans(compiled, closing.after), strict=True)
    for before, after in pairs:
        # A fallback that only stands by fires in neither, and yet a strict agent insists on it.
        dropped = {v.key for v in after.dropped} - {v.key for v in before.dropped}
        if not (lost := stopped(before, after) or sorted(dropped)):
            continue
        if agent.strict and after.dropped:
            then = "It is strict, so it will refuse to answer on this instance."
        elif instead := stopped(after, before):
            then = f"It will use {', '.join(instead)} instead."
        else:
            then = "It will answer without."
        url = agent.get_absolute_url()
        return Loss("Agent", agent.title, url, connection.title, labels(lost), then, agent.team_id)
    return None
