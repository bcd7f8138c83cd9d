"""Which revision a request gets. Only an agent's authors reach one that was never published."""

import re
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatRequest
from agents.chat.guards import approval
from agents.models import Agent, AgentRevision, Turn
from agents.relations import relations
from agents.revisions import running, values
from agents.revisions.running import DRAFT, Which
from turing.core import config_cache, db, teams
from turing.core.models import Token
from turing.core.problems import Problem, invalid

HEADER = "x-turing-revision"


def is_author(user: User, agent: Agent, token: object = None) -> bool:
    """A token that is limited to chatting is a client's, whoever made it."""
    if isinstance(token, Token) and token.chat_only:
        return False
    return user.has_perm("agents.change_agent") and teams.reaches(user, agent.team_id)


def asked_for(draft: object, revision: int | None) -> Which:
    if draft and revision:
        raise invalid({"revision": ["Send it or `draft`, not both."]})
    return DRAFT if draft else revision


async def chosen(live: CompiledAgent, which: Which, *, author: bool = False) -> CompiledAgent:
    """The revision that was asked for, if this caller may have it. Raises a `Problem`."""
    if which is None or which == live.revision:
        return live
    if which == DRAFT and not author:
        raise Problem(403, "permission_denied", "Only the agent's authors can try its draft.")
    if author:
        return await CompiledAgent.load(which, pk=live.id)
    revision = await _stored(live, which)
    if not revision.published_at:
        raise running.no_such(which)
    pinned = await CompiledAgent.load(which, pk=live.id)
    # Whoever publishes by hand expects pins, and can withdraw one. Others just took a tool away.
    if why := _why_closed(revision, pinned, live, tools=revision.cleared is None):
        detail = f"Revision {which} cannot be pinned: {why}. Clients get revision {live.revision}."
        raise Problem(409, "revision_closed", detail)
    return pinned


async def by_header(live: CompiledAgent, pin: str) -> CompiledAgent:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", pin.strip()):
        raise invalid({HEADER: ["Expected the number of a published revision."]})
    return await chosen(live, int(pin))


async def for_chat(
    live: CompiledAgent, request: ChatRequest, user: User, token: Token | None = None
) -> CompiledAgent:
    """A turn that waited for approval keeps its revision, unless the agent was tightened since."""
    author = is_author(user, live.agent, token)
    asked = await chosen(live, asked_for(request.draft, request.revision or None), author=author)
    if not request.resumes:
        return asked
    number = await db.run(partial(_waiting_on, live.agent, user, request.conversation_id))
    if not number or number == asked.revision:
        return asked
    revision = await _stored(live, number)
    if not revision.published_at:
        if not author:
            return asked
        asked = await CompiledAgent.load(DRAFT, pk=live.id)
    kept = await CompiledAgent.load(number, pk=live.id)
    return asked if _why_closed(revision, kept, asked, tools=True) else kept


async def _stored(live: CompiledAgent, which: Which) -> AgentRevision:
    read = partial(running.find, which, use=False, pk=live.id)
    return await config_cache.cached(("revision", live.id, which), read)


def _waiting_on(agent: Agent, user: User, conversation_id: Any) -> int | None:
    turns = Turn.objects.filter(conversation__agent=agent.pk, conversation__user=user)
    try:
        last = turns.filter(conversation=conversation_id).only("status", "revision").last()
    except ValidationError:
        return None
    return last.revision if last and last.status == Turn.Status.WAITING else None


def _why_closed(
    revision: AgentRevision, old: CompiledAgent, now: CompiledAgent, *, tools: bool
) -> str:
    """Why going back to it would get round what the agent's authors have decided since."""
    if revision.withdrawn:
        return "it was withdrawn"
    if _lacks_a_guard(old, now) or (
        revision.value["approval_team"] and not now.agent.deciding_team
    ):
        return "the agent's guards have changed since"
    if tools and not _reach(old.agent) <= _reach(now.agent):
        return "it has tools that the agent has since lost"
    return ""


def _lacks_a_guard(old: CompiledAgent, now: CompiledAgent) -> bool:
    was, wanted = old.agent, now.agent
    if wanted.redact > was.redact or not set(wanted.redact_terms) <= set(was.redact_terms):
        return True
    if not (added := set(wanted.approval_tools) - set(was.approval_tools)):
        return False
    # A guard on a tool that it does not have is no loss. One that matches nothing guards all.
    everywhere = (now.bind(c).guarded != wanted.approval_tools for c in now.connections)
    unlisted = (found.latest and not found.tools for found in old.attachments)
    plans = (old.bind(connection).plan for connection in old.connections)
    matched = (added - set(approval.unmatched(added, plan, old.attachments)) for plan in plans)
    return any(everywhere) or any(unlisted) or any(matched)


def _reach(agent: Agent) -> set[str]:
    """Each tool that it has, with its settings."""
    value, configs = values.freeze(agent), agent.capability_config_json
    ids = {pk: pk for pk in values.names_in(agent)}
    attached = {line for relation in relations() for line in relation.describe(value, ids)}
    if agent.native_capabilities is None:
        return attached | {f"all {configs}"}
    return attached | {f"{key} {configs.get(key)}" for key in agent.native_capabilities}
