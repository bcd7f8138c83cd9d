"""What clients get, where that is not the agent's row: its instances and tools are still in use."""

from collections.abc import Iterable

from django.db.models import Exists, Model, OuterRef, QuerySet

from agents.models import Agent, AgentRevision
from agents.revisions import values


def published() -> QuerySet[AgentRevision]:
    """The live revisions that an agent's own row may not stand for."""
    return AgentRevision.objects.filter(is_live=True, agent__publishing=Agent.Publishing.MANUAL)


def behind_drafts() -> QuerySet[AgentRevision]:
    """The live revisions of the agents that have a draft waiting."""
    later = AgentRevision.objects.filter(agent=OuterRef("agent"), number__gt=OuterRef("number"))
    return published().filter(Exists(later))


def as_published(agents: Iterable[Agent]) -> list[Agent]:
    """The agents as clients get them, to be looked at. Only a waiting draft costs a thaw."""
    found = {agent.pk: agent for agent in agents}
    if manual := [pk for pk, agent in found.items() if agent.is_manual]:
        for live in behind_drafts().filter(agent__in=manual).select_related("agent"):
            found[live.agent_id] = values.thaw(live)
    return [*found.values()]


def agents_using(row: Model) -> QuerySet[Agent]:
    naming = published().filter(names__has_key=str(row.pk))
    return Agent.objects.filter(pk__in=naming.values("agent"))
