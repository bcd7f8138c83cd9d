"""A file changes an agent's draft. What clients get changes only by the agent's own rules."""

from collections.abc import Iterator, Mapping

from agents.models import Agent
from agents.revisions import publishing, running, uses
from turing.core.problems import Problem
from turing.manifest.errors import ConfigError
from turing.manifest.sections import AGENTS


def waiting(agents: Mapping[str, Agent], *, publish: bool) -> Iterator[str]:
    """A line for each draft of these agents that waits, or that `publish` has made live."""
    errors, drafted = [], set(uses.behind_drafts().values_list("agent", flat=True))
    for heading, agent in agents.items():
        # A change from a shell has no revision until one is looked for.
        if not (agent.is_manual if publish else agent.pk in drafted):
            continue
        if (draft := running.find(running.DRAFT, use=False, pk=agent.pk)).is_live:
            continue
        if not publish:
            yield f"{heading}: revision {draft.number} is a draft. --publish makes it live."
            continue
        try:
            yield f"{heading}: clients now get revision {publishing.publish(draft, None).number}."
        except Problem as refusal:
            cause = f"--publish cannot publish it. {refusal.detail} Apply without it first."
            errors.append(ConfigError((AGENTS.name, heading), cause))
    if errors:
        raise ExceptionGroup("not publishable", errors)
