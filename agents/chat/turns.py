"""One stored turn, from its request to its saved reply."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

import msgspec
from django.db import IntegrityError

from agents import files
from agents.chat import approvers, history, leases
from agents.chat.attachments import read_attachments, user_message
from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatReply, ChatRequest
from agents.chat.fallback import FallbackChain
from agents.chat.loop import Loop
from agents.chat.opening import Busy, TurnOpener
from agents.chat.reply import Listener, ReplyBuilder
from agents.chat.store import StoredTranscript, saved_reply
from agents.chat.transcript import inputs_of
from agents.models import Turn
from capabilities.messages import Citation, Json, Message
from capabilities.verdicts import Status, Verdict
from llm_instances.problems import provider_problem
from llm_instances.team_limits import TeamLimits
from llm_instances.usage import guests, tags
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import ProviderError
from turing.core import config_cache, db
from turing.core.problems import Problem, invalid
from turing.core.web.router import as_problem

# How long a new message waits for a turn that has been told to stop.
STOPPING_SECONDS = 3.0
_STATUS = {"approval": Turn.Status.WAITING, "cancelled": Turn.Status.CANCELLED}


class Chat:
    """One chat request. Call `open`, then `run` unless `open` returned an earlier reply."""

    turn: Turn

    def __init__(
        self, compiled: CompiledAgent, user_id: int, request: ChatRequest, idempotency_key: str = ""
    ) -> None:
        _check(request)
        self.request = request
        agent = compiled.agent
        self.opening = TurnOpener(
            compiled.id,
            user_id,
            request,
            idempotency_key,
            agent.deciding_team,
            agent.review_id,
            compiled.revision,
        )
        self.chain = FallbackChain(compiled, request.llm_instance_id)
        self.message: Message | None = None
        self.losses: list[Verdict] = []
        self.end_user_scope = ""

    async def open(self, agent_limit: list[str] | None) -> ChatReply | None:
        """Start or resume the turn. The token's `agent_limit` bounds the files it may attach."""
        await self._personalise()
        repeated = await db.run(self.opening.repeated) if self.opening.idempotency_key else None
        if repeated and repeated.status in (Turn.Status.DONE, Turn.Status.WAITING):
            return saved_reply(repeated)
        compiled, limits = self.chain.compiled, await TeamLimits.load()
        self.chain.keep_to(limits.on(compiled.team_id, user_id=self.opening.user_id))
        if repeated or self.request.resumes:
            self.turn = await _when_free(partial(self.opening.resume, repeated))
            return None
        attached = []
        if self.request.attachments:
            attached = await read_attachments(self.request, self.opening.user_id, agent_limit)
        self.message = user_message(self.request, attached)
        if any(file.id for file in attached):
            self.losses = await files.aload([self.message])
        self.chain.current(inputs_of([self.message]))  # a strict agent refuses before storing
        self.turn = await _when_free(partial(self.opening.begin, self.message))
        return None

    async def take_up(self, turn: Turn) -> None:
        """In place of `open`: resume this very turn, with what its approving team has decided."""
        await self._personalise()
        self.turn = await _when_free(partial(self.opening.resume, turn))

    async def run(self, listener: Listener | None = None) -> ChatReply:
        """Run the turn, and save it however it ends. Raises a `Problem`."""
        turn, request = self.turn, self.request
        payer = self._payer()
        payer.conversation_id, payer.turn_id = str(turn.conversation_id), str(turn.pk)
        messages = [self.message] if self.message else _resumable(turn.messages)
        transcript = StoredTranscript(turn, payer, messages, ())
        notes = _notes(turn, request)
        earlier = [cited for run in notes.get("earlier", ()) for cited in run["citations"]]
        cited = msgspec.convert(earlier, list[Citation])
        report = ReplyBuilder(transcript, _carried_over(turn), listener, cited)
        report.reply.reviewed = self.opening.reviewed
        with leases.hold(turn.pk) as lease, config_cache.under_way():
            problem = None
            finish = "cancelled"
            try:
                await self._fill(transcript)
                await self._report_losses(report)
                loop = Loop(self.chain, report, payer, stream=request.stream)
                finish = await loop.run(self.opening.decisions)
                if finish == "approval" and self.opening.approval_team:
                    ask = partial(approvers.ask, loop.agent, turn, transcript.messages, request)
                    await db.run(ask)
            except asyncio.CancelledError:
                if not lease.revoked:
                    raise
                lease.task.uncancel()
            except Exception as error:
                finish, problem = "error", _problem(error, report.reply)
                if len(transcript.messages) == 1 and history.is_refusal(problem.document):
                    report.record([history.left_out(turn.number)])
                raise problem from None
            finally:
                lease.ending = True
                report.reply.finish_reason = finish
                status = Turn.Status.FAILED if problem else _STATUS.get(finish, Turn.Status.DONE)
                await transcript.close(status, report.reply, problem, notes)
        return report.reply

    async def _personalise(self) -> None:
        if self.request.end_user_id:
            team_id = self.chain.compiled.team_id
            self.end_user_scope = await guests.end_user_scope(self.opening.user_id, team_id)
        if self.chain.compiled.is_personal:
            compiled = await self.chain.compiled.for_payer(self._payer())
            self.chain = FallbackChain(compiled, self.request.llm_instance_id)

    def _payer(self) -> Payer:
        return Payer(
            source="chat",
            team_id=self.chain.compiled.team_id,
            agent_id=self.opening.agent_id,
            revision=self.opening.revision,
            user_id=str(self.opening.user_id),
            end_user_id=self.request.end_user_id or "",
            end_user_scope=self.end_user_scope,
            tags=tags.stored(self.request.tags),
        )

    async def _fill(self, transcript: StoredTranscript) -> None:
        if self.message is None:
            self.losses = await files.aload(transcript.messages)
        for file in files.files_in(transcript.messages):
            await transcript.keep(file)
        if self.turn.number > 1:
            past = await history.abefore(self.turn, transcript.messages[0])
            transcript.past = past.messages
            self.losses += past.verdicts
        prompt, supplied = self.chain.compiled.variables, self.request.supplied
        if supplied:
            self.losses += prompt.unused(supplied)
        if prompt.takes:
            used = {name: supplied[name] for name in supplied.keys() & prompt.takes}
            if used or self.turn.number > 1 or not self.message:
                keep = partial(history.keep_variables, self.turn, used)
                transcript.variables = await (db.commit if used else db.run)(keep)

    async def _report_losses(self, report: ReplyBuilder) -> None:
        if not self.losses:
            return
        report.reply.llm_instance_id = self.chain.connections[0].id
        await report.degrade(self.losses)
        dropped = [verdict for verdict in self.losses if verdict.status is Status.DROPPED]
        if dropped and self.chain.compiled.agent.strict:
            detail = " ".join(f"{verdict.message} {verdict.fix}" for verdict in dropped)
            raise Problem(400, "capability_dropped", f"The agent is strict. {detail}")


def _check(request: ChatRequest) -> None:
    says = request.message.strip() or request.attachments
    if not request.resumes and not says:
        raise invalid({"message": ["It is empty."]})
    if request.resumes and says:
        raise invalid({"message": ["Leave it out when you send approvals or retry."]})
    if request.resumes and not request.conversation_id:
        raise invalid({"conversationId": ["Approvals and retries need it."]})


async def _when_free(open_turn: Callable[[], Turn]) -> Turn:
    """Wait briefly for the last turn to end: a client's resend can beat its last write."""
    started, stopping = time.monotonic(), True
    while True:
        try:
            return await db.commit(open_turn)
        except IntegrityError:
            detail = "The same request is already being answered, or the agent was just deleted."
            raise Problem(409, "turn_running", detail) from None
        except Busy as busy:
            if not stopping or time.monotonic() - started > STOPPING_SECONDS:
                raise
            stopping = busy.turn.cancel_requested or leases.is_ending(busy.turn.pk)
        await asyncio.sleep(0.05)


def _resumable(messages: list[Message]) -> list[Message]:
    """Drop a last answer that failed, which the model has to give again."""
    last = messages[-1]
    return messages[:-1] if last.role == "assistant" and not last.calls else messages


def _carried_over(turn: Turn) -> ChatReply:
    """Start a resumed turn's reply with what it has already done and spent."""
    saved = saved_reply(turn)
    return ChatReply(
        str(turn.conversation_id),
        str(turn.pk),
        tool_calls=[
            call for call in saved.tool_calls if call.result is not None or saved.approvals
        ],
        llm_instance_id=saved.llm_instance_id,
        model=saved.model,
        revision=turn.revision,
        files=saved.files,
        usage=saved.usage,
    )


def _notes(turn: Turn, request: ChatRequest) -> Json:
    """What `Turn.notes` is to hold once this run's reply has replaced the last one."""
    notes: Json = {"chosenInstanceId": request.llm_instance_id} if request.llm_instance_id else {}
    if saved := turn.reply:
        run = {"text": saved.get("text", ""), "citations": saved.get("citations", [])}
        notes["earlier"] = [*turn.notes.get("earlier", ()), run]
    return notes


def _problem(error: Exception, reply: ChatReply) -> Problem:
    problem = provider_problem(error) if isinstance(error, ProviderError) else as_problem(error)
    about = {
        "conversationId": reply.conversation_id,
        "turnId": reply.turn_id,
        "llmInstanceId": reply.llm_instance_id,
        "degraded": reply.degraded,
        "fallbacks": reply.fallbacks,
    }
    problem.members = about | problem.members
    return problem
