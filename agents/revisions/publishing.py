"""Publish, approve, withdraw and restore revisions. Every door comes through here."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from agents.models import AgentRevision
from agents.relations import relations
from agents.revisions import recording, running, values
from agents.saving import save_agent
from capabilities.messages import Json
from llm_instances.team_limits import check_instances
from turing.core import audit, config_cache
from turing.core.audit import actors
from turing.core.problems import Problem


class Trial(NamedTuple):
    """An eval's last finished run of one revision."""

    title: str
    url: str
    passed: bool
    eval_id: object


# The evals add theirs, since the runtime cannot import them.
trial_finders: list[Callable[[AgentRevision], Iterable[Trial]]] = []


def trials(revision: AgentRevision) -> list[Trial]:
    return [trial for find in trial_finders for trial in find(revision)]


def obstacles(revision: AgentRevision, user: User | None) -> list[str]:
    """Why this person cannot publish it now. A rule that it met once is not asked again."""
    found = [*_unusable(revision)]
    rules = set(revision.agent.publishing_rules) - set(revision.cleared or ())
    if "require_passing_eval" in rules:
        found += _untested(revision)
    if "require_second_person" in rules:
        found += sorted(
            f"It needs a second person to publish or approve the changes by {name}."
            if pk
            else "It needs two people to approve or publish it, since either could have written "
            "the changes that came from a file or a shell."
            for pk, name in _unreviewed(revision, user).items()
        )
    return found


def awaits(revision: AgentRevision, user: User) -> bool:
    """Whether this person's approval would count."""
    if not revision.agent.require_second_person or str(user.pk) in revision.approvers:
        return False
    return any(pk != str(user.pk) for pk in _unreviewed(revision, None)) or goes_back(revision)


@transaction.atomic
def publish(revision: AgentRevision, user: User | None) -> AgentRevision:
    """Make it what clients get. Where the draft is always live, that takes a restore."""
    revision = _locked(revision)
    agent = revision.agent
    if revision.is_live:
        return revision
    if not agent.is_manual:
        return restore(revision)
    if found := obstacles(revision, user):
        raise Problem(409, "not_publishable", " ".join(found), obstacles=found)
    before = agent.revisions.get(is_live=True).number
    revision.clear(agent.publishing_rules)
    recording.go_live(revision, actors.current()["actor"][:200])
    _audit(revision, {"publishedRevision": before}, {"publishedRevision": revision.number})
    config_cache.changed()
    return revision


@transaction.atomic
def approve(revision: AgentRevision, user: User) -> AgentRevision:
    """Be the second person for everyone else's changes in it."""
    revision = _locked(revision)
    if str(user.pk) not in revision.approvers:
        revision.used = True
        revision.approvers[str(user.pk)] = str(user)
        revision.save(update_fields=["used", "approvers"])
        _audit(revision, {"approvedRevision": None}, {"approvedRevision": revision.number})
    return revision


@transaction.atomic
def withdraw(revision: AgentRevision) -> AgentRevision:
    """Keep clients from pinning it, until it is published again."""
    revision = _locked(revision)
    if revision.is_live:
        raise Problem(409, "in_use", "Clients get this revision. Publish another first.")
    if not revision.withdrawn:
        revision.withdrawn = True
        revision.save(update_fields=["withdrawn"])
        _audit(revision, {"withdrawnRevision": None}, {"withdrawnRevision": revision.number})
        config_cache.changed()
    return revision


@transaction.atomic
def restore(revision: AgentRevision) -> AgentRevision:
    """Make the draft what this revision was, as a new revision."""
    revision = _locked(revision)
    if found := [*_unusable(revision)]:
        raise Problem(409, "not_restorable", " ".join(found), obstacles=found)
    agent, old = recording.locked(revision.agent_id), values.thaw(revision)
    fields = [*values.FROZEN, "approval_team"]
    for name in fields:
        setattr(agent, name, getattr(old, name))
    save_agent(
        agent,
        update_fields=fields,
        instances=old.bound_instances(),
        related={relation.name: relation.read(old) for relation in relations()},
        restored_from=revision.number,
    )
    return recording.draft_of(agent.pk)


def shown_to(draft: AgentRevision, user: User) -> None:
    """Keep edits out of a draft that a second person is reading, who may go on to publish it."""
    if not (draft.used or draft.published_at or draft.author_id == str(user.pk)):
        running.find(running.DRAFT, pk=draft.agent_id)


def stale() -> Problem:
    return Problem(409, "stale", "The draft has just changed. Read it again.")


def _locked(revision: AgentRevision) -> AgentRevision:
    agent = recording.draft_of(revision.agent_id).agent
    if not (fresh := agent.revisions.filter(pk=revision.pk).first()):
        raise stale()
    return fresh


def _unusable(revision: AgentRevision) -> Iterator[str]:
    """What a form would refuse, since things and limits may have changed after it was saved."""
    agent = values.thaw(revision)
    yield from (gone.obstacle.message for gone in agent.gone if gone.obstacle)
    if (team_id := revision.value["approval_team"]) and not agent.approval_team:
        yield f"Its approving team “{revision.names[team_id]}” was deleted."
    for relation in relations():
        limited = (row for row in relation.rows(agent) if not row.serves(agent.team_id))
        yield from (f"“{row}” is now limited to other teams." for row in limited)
    try:
        check_instances(agent.team_id, instances=agent.bound_instances())
        agent.clean()
    except ValidationError as error:
        yield from error.messages


def _untested(revision: AgentRevision) -> Iterator[str]:
    tried = {each.eval_id: each for each in trials(revision)}
    if not tried:
        yield (
            f"It needs a passing eval, and none has run revision {revision.number} with a pass "
            "mark above 0."
        )
    yield from (f"It did not pass the eval “{t.title}”." for t in tried.values() if not t.passed)
    # Or an easy new eval could stand in for the real ones.
    live = revision.agent.revisions.get(is_live=True)
    for each in trials(live):
        if each.passed and each.eval_id not in tried:
            yield f"It must also pass the eval “{each.title}”, as revision {live.number} did."


def _unreviewed(revision: AgentRevision, user: User | None) -> dict[str, str]:
    """By id, those whose changes in it nobody else would have agreed to."""
    revisions = revision.agent.revisions.filter(number__lte=revision.number)
    released = revisions.filter(published_at__isnull=False, number__lt=revision.number).first()
    changes = revisions.filter(number__gt=released.number if released else 0)
    authors = dict(changes.values_list("author_id", "author"))
    if user and goes_back(revision):  # which is a change too
        authors[str(user.pk)] = str(user)
    agreed = {*revision.approvers, *([str(user.pk)] if user else [])}
    # A change with no user behind it may be anyone's, so it takes two to have one other.
    return {pk: name for pk, name in authors.items() if len(agreed - {pk}) < (1 if pk else 2)}


def goes_back(revision: AgentRevision) -> bool:
    return revision.agent.revisions.filter(is_live=True, number__gt=revision.number).exists()


def _audit(revision: AgentRevision, before: Json, after: Json) -> None:
    agent = revision.agent
    audit.record_change("agent", agent.pk, agent.title, agent.team_id, before, after)
