"""Perform a replay: answer each case, then judge. An answer is saved before it is judged."""

from collections.abc import Awaitable, Callable
from functools import partial

import msgspec
from django.db.models import QuerySet

from agents import bulk, files
from agents.bulk.evals import judge
from agents.bulk.evals.stages import cut_off
from agents.bulk.replays import preference, runs, sides
from agents.bulk.replays.models import Case, Replay
from agents.bulk.replays.sealed import HARMLESS, Record, SealedAgent, VariablesThen
from agents.bulk.turns import JobTurns
from agents.chat import history
from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatReply
from agents.chat.transcript import inputs_of
from agents.models import Turn
from agents.revisions.running import agent_at
from capabilities.messages import Message
from capabilities.verdicts import Verdict
from llm_instances.usage.ledger import Payer
from turing.core import db
from turing.core.jobs import JobFailed, Run, Topic, job
from turing.core.jobs.run import storable
from turing.core.jobs.topics import failed
from turing.core.money import total_cost
from turing.core.problems import Problem
from turing.core.visibility import visible

CONCURRENCY = 4
Outcome = Case.Outcome
_WRITTEN = (
    *("outcome", "why", "answer_json", "preference", "reason", "judge_cost_usd"),
    *("old_cost_usd", "new_cost_usd", "old_latency_ms", "new_latency_ms"),
)
TOPIC = Topic(Replay, shortfall=lambda result: failed(result.get("failed", 0)))


@job(runs.JOB, title="Replay real turns", topic=TOPIC)
def perform(run: Run) -> dict[str, int]:
    run.check()
    if not (replay := Replay.objects.select_related("agent").filter(pk=run.params["id"]).first()):
        raise JobFailed("The replay was deleted.")
    Replayer(run, replay).perform()
    return {"failed": replay.cases.filter(outcome=Outcome.FAILED).count()}


class Replayer:
    def __init__(self, run: Run, replay: Replay) -> None:
        self.run, self.replay = run, replay
        self.done = 0

    def perform(self) -> None:
        replay = self.replay
        # Whoever resumes it may read fewer turns, and a review may have been switched off.
        cases = visible(replay.cases.all(), self.run.job.started_by)
        self._each("Answering", cases.filter(outcome=Outcome.PENDING), self._answer)
        if replay.judge:
            agent = agent_at(replay.revision, pk=replay.agent_id)
            self.judge = judge.compiled(replay.judge, agent, preference.INSTRUCTION)
            unjudged = cases.filter(outcome=Outcome.CHANGED, preference="")
            self._each("Judging", unjudged, self._judge)

    def _each(
        self, verb: str, cases: QuerySet[Case], work: Callable[[Case, JobTurns], Awaitable[Case]]
    ) -> None:
        if waiting := list(cases.select_related("turn__conversation")):
            self.done = 0
            self.run.save(done=0, total=len(waiting))
            self.run.log(f"{verb} {len(waiting):,} turns.")
            bulk.each(self.run, waiting, work, self._keep, concurrency=CONCURRENCY)

    def _keep(self, cases: list[Case]) -> None:
        if not Replay.objects.filter(pk=self.replay.pk).exists():
            raise JobFailed("The replay was deleted.")
        # An update, so that a case whose turn was erased meanwhile stays gone.
        Case.objects.bulk_update(cases, _WRITTEN)
        self.done += len(cases)
        self.run.save(done=self.done)

    def _payer(self, case: Case) -> Payer:
        return Payer(
            source="replay",
            team_id=str(self.replay.agent.team_id),
            agent_id=str(self.replay.agent_id),
            revision=self.replay.revision,
            job_id=str(self.run.job.pk),
            user_id=str(self.run.job.started_by_id or ""),
            end_user_id=self.replay.end_user_id,
            turn_id=str(case.pk),
        )

    async def _answer(self, case: Case, turns: JobTurns) -> Case:
        payer, old = self._payer(case), sides.old(case.turn)
        case.old_cost_usd, case.old_latency_ms = old.cost_usd, old.latency_ms
        # From the cache for each case, so that a gate which an operator closes binds at once.
        compiled = await CompiledAgent.load(self.replay.revision, pk=str(self.replay.agent_id))
        await compiled.refresh()
        try:
            past, messages, missing = await db.run(partial(_read, case.turn))
        except Problem as problem:
            case.outcome, case.why = Outcome.FAILED, problem.detail
            return case
        record, own = Record(messages), await compiled.for_payer(payer)
        if why := _unrepeatable(record, own):
            case.outcome, case.why = Outcome.DIVERGED, why
            return case
        agent, asked = SealedAgent(own, record), [*past, messages[0]]
        agent.variables = VariablesThen(compiled, case.turn)
        said = await turns.answer(agent, asked, payer)

        reply = said.reply
        reply.revision, reply.degraded = compiled.revision, [*missing, *reply.degraded]
        error = said.error or cut_off(reply.finish_reason, reply.text)
        ms, active = round(said.seconds * 1000), _active(agent, reply, asked)
        new = sides.of(reply, active, ms, error, record.answered, record.refused)
        case.answer_json = msgspec.json.encode(new).decode()
        case.new_cost_usd, case.new_latency_ms = new.cost_usd, new.latency_ms
        case.why = storable(record.divergence or error)
        if case.why:
            case.outcome = Outcome.DIVERGED if record.divergence else Outcome.FAILED
        else:
            case.outcome = Outcome.SAME if new.text.strip() == old.text.strip() else Outcome.CHANGED
        return case

    async def _judge(self, case: Case, turns: JobTurns) -> Case:
        try:
            past, messages, _ = await db.run(partial(_read, case.turn))
        except Problem as problem:
            case.preference, case.reason = Case.Preference.ERROR, problem.detail
            return case
        texts = {"old": sides.old(case.turn).text, "new": sides.decode(case.answer_json).text}
        replies = []
        for order in preference.ORDERS:
            shown = (texts[name] for name in order)
            question = preference.question(past, messages, self.replay.criteria, *shown)
            replies.append(await turns.answer(self.judge, question, self._payer(case)))
        case.preference, reason = preference.settle(replies, "\n".join(texts.values()))
        costs = [said.reply.usage.cost_usd for said in replies if said.reply.usage.input_tokens]
        case.reason, case.judge_cost_usd = storable(reason), total_cost(costs)
        return case


def _read(turn: Turn) -> tuple[list[Message], list[Message], list[Verdict]]:
    """The history that a turn had, its own messages, and verdicts on the files that are gone."""
    if not Turn.objects.filter(pk=turn.pk).exists():
        raise Problem(404, "not_found", "The turn was deleted.")
    messages = turn.messages
    missing = files.load(messages)
    before = history.before(turn, messages[0])
    # A provider's own state can name a container or a stored reply that the conversation uses.
    past = [Message(message.role, message.parts) for message in before.messages]
    return past, messages, [*missing, *before.verdicts]


def _unrepeatable(record: Record, compiled: CompiledAgent) -> str:
    """Why the agent could not do what the turn did, through no fault of its own."""
    offered = {name for found in compiled.attachments for name in found.attached.tool_names}
    is_shut_out = any(found.personal and found.attached.obstacle for found in compiled.attachments)
    for call in record.calls:
        if call.by_provider and call.function not in HARMLESS:
            return f"The provider ran {call.name} in the turn, and would run it again for real."
        if is_shut_out and not (call.by_provider or call.function or call.name in offered):
            return f"The turn called {call.name}, and a replay cannot log in as its person."
    return ""


def _active(agent: SealedAgent, reply: ChatReply, asked: list[Message]) -> list[str]:
    if not reply.llm_instance_id:
        return []
    return list(agent.bind(agent.connection(reply.llm_instance_id), inputs_of(asked)).plan.active)
