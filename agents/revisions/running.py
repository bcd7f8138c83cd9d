"""Find the revision that something is to run with."""

from typing import Literal

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import OuterRef, Subquery

from agents.models import Agent, AgentRevision
from agents.revisions import recording, values
from turing.core.problems import Problem, not_found

# A revision's number, the draft, or None for the one that clients get.
Which = int | Literal["draft"] | None
DRAFT: Literal["draft"] = "draft"


def find(which: Which = None, *, use: bool = True, **lookup: object) -> AgentRevision:
    """The revision, marked as used unless it is only to be looked at. Raises a `Problem`."""
    try:
        agent = Agent.objects.get(**lookup)
        found = _stored(agent, which)
        # Most reads end here, and lock nothing.
        if found and (found.used or not use) and _is_current(found, which):
            return found
        with transaction.atomic():
            if not (found := _stored(recording.draft_of(agent.pk).agent, which)):
                raise no_such(which)
            if use:
                found.mark_used()
            return found
    except (Agent.DoesNotExist, ValidationError):
        raise not_found("agent") from None


def agent_at(which: Which = None, *, use: bool = True, **lookup: object) -> Agent:
    """The agent as that revision has it, for `CompiledAgent`. Raises a `Problem`."""
    return values.thaw(find(which, use=use, **lookup))


def numbers() -> dict[str, Subquery]:
    """Annotations for agents: the numbers of the draft and of the live revision."""
    own = AgentRevision.objects.filter(agent=OuterRef("pk")).values("number")
    return {"last_number": Subquery(own[:1]), "live_number": Subquery(own.filter(is_live=True)[:1])}


def no_such(which: Which) -> Problem:
    return Problem(404, "not_found", f"The agent has no revision {which} that you can use.")


def _stored(agent: Agent, which: Which) -> AgentRevision | None:
    if isinstance(which, int):
        return agent.revisions.filter(number=which).first()
    return (agent.revisions.all() if which else agent.revisions.filter(is_live=True)).first()


def _is_current(revision: AgentRevision, which: Which) -> bool:
    """Whether it has every change that it should. One from a shell leaves no revision."""
    if isinstance(which, int) or (which is None and revision.agent.is_manual):
        return True
    return values.same(revision.settings, values.freeze(revision.agent))
