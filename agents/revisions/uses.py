"""What clients get must not lose its instances and tools, though the draft has let them go."""

from django.db.models import Model, QuerySet

from agents.models import Agent, AgentRevision


def published() -> QuerySet[AgentRevision]:
    """The live revisions that an agent's own row may not stand for."""
    return AgentRevision.objects.filter(is_live=True, agent__publishing=Agent.Publishing.MANUAL)


def agents_using(row: Model) -> QuerySet[Agent]:
    naming = published().filter(names__has_key=str(row.pk))
    return Agent.objects.filter(pk__in=naming.values("agent"))
