"""Keep an agent's last revision equal to its row."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.models import Agent, AgentRevision
from agents.revisions import values
from turing.core.audit import actors

# An edit joins its author's last one if it comes this soon after.
QUICK = timedelta(minutes=5)


def locked(agent_id: object) -> Agent:
    """The agent as stored. Whoever writes to its revisions holds this lock."""
    return Agent.objects.select_for_update(no_key=True).get(pk=str(agent_id))


def before_save(agent: Agent) -> None:
    """When publishing gets stricter, what is live stays so, and can always be rolled back to."""
    if not agent.is_manual or agent._state.adding:
        return
    stored = locked(agent.pk)
    if not stored.is_manual or stored.publishing_rules != agent.publishing_rules:
        live = _record(stored).agent.revisions.get(is_live=True)
        live.clear(agent.publishing_rules)
        live.save()


def after_save(agent: Agent, restored_from: int | None = None) -> None:
    actor = actors.current()
    _record(locked(agent.pk), actor["actor"], actor["user_id"], restored_from)


def draft_of(agent_id: object) -> AgentRevision:
    """The last revision, made now if a change went round `save_agent`. The row stays locked."""
    with transaction.atomic(savepoint=False):
        return _record(locked(agent_id))


def go_live(revision: AgentRevision, by: str = "") -> None:
    revision.agent.revisions.filter(is_live=True).update(is_live=False)
    revision.is_live, revision.withdrawn = True, False
    revision.published_at, revision.published_by = timezone.now(), by
    revision.save()
    _follow_approvers(revision)


def _record(
    agent: Agent, author: str = "", author_id: str = "", restored_from: int | None = None
) -> AgentRevision:
    value, last = values.freeze(agent), agent.revisions.first()
    if last and not restored_from and not values.same(last.settings, value):
        quick = timezone.now() - last.created_at < QUICK
        if quick and not last.used and author and (author, author_id) == _author_of(last):
            last.delete()
            last = agent.revisions.first()
    if not (last and values.same(last.settings, value)):
        last = agent.revisions.create(
            number=last.number + 1 if last else 1,
            value=value,
            names=values.names_in(agent),
            author=author[:200],
            author_id=author_id,
            restored_from=restored_from,
            used=bool(restored_from),
        )
    live = agent.revisions.filter(is_live=True).first() if agent.is_manual else last
    if not live:
        last.clear(agent.publishing_rules)  # a new agent answers at once
        go_live(last, author)
    elif not (agent.is_manual or last.is_live):
        go_live(last)
    else:
        _follow_approvers(live)  # which the save of a stale row may have undone
    return last


def _follow_approvers(live: AgentRevision) -> None:
    agent, team_id = live.agent, live.value["approval_team"]
    if str(agent.deciding_team_id) != str(team_id):
        Agent.objects.filter(pk=agent.pk).update(deciding_team=team_id)
        agent.refresh_from_db(fields=["deciding_team"])


def _author_of(revision: AgentRevision) -> tuple[str, str]:
    return revision.author, revision.author_id
