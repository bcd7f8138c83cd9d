"""Take a turn up again once its approving team has decided."""

from datetime import timedelta
from functools import partial

import msgspec

from agents import bulk
from agents.chat import approvers, pins
from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatRequest
from agents.chat.opening import Busy
from agents.chat.store import encode
from agents.chat.turns import Chat
from agents.models import Agent, ApprovalRequest, SearchEntry, Turn
from turing.core import db, teams
from turing.core.jobs import JobFailed, Later, Run, job
from turing.core.problems import Problem
from turing.core.visibility import usable


@job(approvers.RESUME, title="Go on after an approval", keep=timedelta(days=7))
def resume(run: Run) -> None:
    """How the turn ends is saved with the turn, for its caller alone."""
    found = ApprovalRequest.objects.select_related("turn__conversation__user")
    if not (asked := found.filter(pk=run.params["id"]).first()):
        return
    turn, conversation = asked.turn, asked.turn.conversation
    if turn.is_running:
        raise Later(1)
    if turn.status in (Turn.Status.DONE, Turn.Status.FAILED) or turn.cancel_requested:
        return  # its caller has taken it up already
    user, agent = conversation.user, Agent.objects.filter(conversations=conversation)
    if not (user and user.has_perm("agents.chat_with_agent") and usable(agent, user).exists()):
        raise JobFailed("The caller may no longer chat with the agent, so no call was run.")
    teams.team_ids(user)  # kept on the user, so that the event loop needs no query
    request = msgspec.json.decode(asked.resumption_json, type=ChatRequest)

    async def go_on(turn: Turn, _: object) -> None:
        try:
            compiled = await CompiledAgent.load(pk=str(conversation.agent_id))
            compiled = await pins.for_chat(compiled, request, user)
            await compiled.refresh()
            chat = Chat(compiled, user.pk, request)
            await chat.take_up(turn)
            await chat.run()
        except Busy:
            pass  # the caller has gone on meanwhile
        except Problem as problem:
            await db.commit(partial(_fail, turn, problem))

    bulk.each(run, [turn], go_on, lambda _: None, concurrency=1)


def _fail(turn: Turn, problem: Problem) -> None:
    """Tell the caller why a turn could not even start again. One that did has saved its error."""
    if problem.code != "turn_over":
        reply = encode((turn.reply or {}) | {"error": problem.document}).decode()
        waiting = Turn.objects.filter(pk=turn.pk, status=Turn.Status.WAITING)
        waiting.update(status=Turn.Status.FAILED, reply_json=reply)
        SearchEntry.outdate(turn)
