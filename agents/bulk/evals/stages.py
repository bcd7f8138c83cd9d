"""The two stages of a run: ask every case, then judge. An answer is saved before it is judged."""

import asyncio
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from agents import bulk
from agents.bulk.datasets.models import Row
from agents.bulk.datasets.rows import expected_for, messages_for
from agents.bulk.evals import evidence, judge
from agents.bulk.evals.graders import Case, Grade
from agents.bulk.evals.models import EvalRun, Result
from agents.bulk.evals.variants import compiled_for, current_compiled
from agents.bulk.turns import JobTurns
from capabilities.events import Usage
from llm_instances.usage.ledger import Payer
from llm_instances.usage.prices import cost
from turing.core.jobs import JobFailed, Run
from turing.core.jobs.run import storable

PAGE = 500
# Any other finish is a limit that stopped the loop, or a failure.
ANSWERED = ("stop", "length", "refusal", "content_filter")


class Attempt(NamedTuple):
    row: Row
    variant: int
    repeat: int


class Stage:
    def __init__(self, job: Run, run: EvalRun) -> None:
        self.job = job
        self.run = run
        self.dataset = run.cases
        self.graders = run.applied
        self.done = 0

    def case(self, row: Row) -> Case:
        return Case(row.values, expected_for(self.dataset, row.values))

    def payer(self) -> Payer:
        turn = str(uuid.uuid4())
        return Payer(
            source="eval",
            team_id=str(self.run.eval.team_id),
            job_id=str(self.job.job.pk),
            user_id=str(self.job.job.started_by_id or ""),
            agent_id=str(self.run.agent_id),
            revision=self.run.revision,
            end_user_id=f"eval:{self.run.pk}",
            turn_id=turn,
        )

    def advance(self, count: int) -> None:
        if not EvalRun.objects.filter(pk=self.run.pk).exists():
            raise JobFailed("The run was deleted.")
        self.job.save(done=self.done + count)
        self.done += count


class AnswerStage(Stage):
    def __init__(self, job: Run, run: EvalRun) -> None:
        super().__init__(job, run)
        self.variants = run.compared

    def perform(self) -> None:
        total, self.done = self.run.answer_count, self.run.results.count()
        if self.done < total:
            self.job.save(done=self.done, total=total)
            self.job.log(f"Asking for {total - self.done:,} answers.")
            for variant in self.variants:
                for connection in compiled_for(
                    self.run.agent_id, variant, self.run.base
                ).connections:
                    # Load the price list now, or the first answers would seem slow.
                    cost(connection, connection.endpoint.model, Usage())
            concurrency = self.run.concurrency
            bulk.each(self.job, self._remaining(), self._ask, self._keep, concurrency=concurrency)

    def _remaining(self) -> Iterator[Attempt]:
        for first in range(1, self.dataset.last_number + 1, PAGE):
            span = (first, first + PAGE - 1)
            saved = self.run.results.filter(case__range=span)
            had = set(saved.values_list("case", "variant", "repeat"))
            for row in list(self.dataset.rows.filter(number__range=span)):
                # Variants take turns, so that a slow minute at the provider falls on them all.
                for repeat in range(1, self.run.repeats + 1):
                    for variant in range(len(self.variants)):
                        if (row.number, variant, repeat) not in had:
                            yield Attempt(row, variant, repeat)

    async def _ask(self, attempt: Attempt, turns: JobTurns) -> Result:
        row, variant, payer = attempt.row, self.variants[attempt.variant], self.payer()
        compiled = await current_compiled(self.run.agent_id, variant, self.run.base)
        payer.revision = compiled.revision if variant.prompt is None else None
        if any("anthropic-memory" in compiled.bind(c).plan.active for c in compiled.connections):
            payer.end_user_id = f"eval:{payer.turn_id}"  # or one answer could learn from another
        messages = messages_for(self.dataset, row.values)
        said = await turns.answer(compiled, messages, payer, instance_id=variant.llm_instance_id)
        reply = said.reply
        result = Result(
            run_id=self.run.pk,
            row_id=row.pk,
            case=row.number,
            variant=attempt.variant,
            repeat=attempt.repeat,
            answer=storable(reply.text),
            error=storable(said.error or cut_off(reply.finish_reason, reply.text)),
            finish_reason=reply.finish_reason,
            tools=list(dict.fromkeys(storable(call.name) for call in reply.tool_calls)),
            fired=evidence.fired(compiled, reply) if reply.llm_instance_id else [],
            degraded=[_storable(msgspec.to_builtins(verdict)) for verdict in reply.degraded],
            llm_instance_id=reply.llm_instance_id,
            turn_id=payer.turn_id,
            latency_ms=round(said.seconds * 1000),
            cost_usd=reply.usage.cost_usd,
        )
        if not result.error:
            # On a thread, so that a slow grader adds nothing to the other answers' latency.
            result.grades = await asyncio.to_thread(self._grades, result, self.case(row))
        result.settle(pending=bool(self.run.rubrics))
        return result

    def _grades(self, result: Result, case: Case) -> list[Grade]:
        return [_storable(grader.grade(result, case)) for grader in self.graders]

    def _keep(self, results: list[Result]) -> None:
        self.advance(len(results))
        Result.objects.bulk_create(results)


class JudgeStage(Stage):
    def perform(self) -> None:
        self.pending = self.run.results.filter(outcome=Result.Outcome.PENDING)
        if self.run.judge and (total := self.pending.count()):
            self.compiled = judge.compiled(self.run.judge, self.run.agent)
            self.job.save(done=0, total=total)
            self.job.log(f"Judging {total:,} answers with “{self.run.judge}”.")
            concurrency = self.run.concurrency
            bulk.each(self.job, self._remaining(), self._judge, self._keep, concurrency=concurrency)

    def _remaining(self) -> Iterator[Result]:
        ordered, last = self.pending.select_related("row").order_by("pk"), 0
        while page := list(ordered.filter(pk__gt=last)[:PAGE]):
            yield from page
            last = page[-1].pk

    async def _judge(self, result: Result, turns: JobTurns) -> Result:
        asked, case = messages_for(self.dataset, result.row.values), self.case(result.row)
        for position in self.run.rubrics:
            if result.grades[position]["passed"] is None:
                question = judge.question(self.graders[position], asked, case, result.answer)
                said = await turns.answer(self.compiled, question, self.payer())
                result.grades[position] = _storable(judge.grade(said, result.answer))
                before, now = result.judge_cost_usd, said.reply.usage.cost_usd
                if now is not None or not said.error:
                    result.judge_cost_usd = None if before is None or now is None else before + now
        result.settle(pending=False)
        return result

    def _keep(self, results: list[Result]) -> None:
        self.advance(len(results))
        for result in results:
            result.save(update_fields=["grades", "outcome", "judge_cost_usd"])


def cut_off(finish: str, text: str) -> str:
    if finish not in ANSWERED or (finish == "length" and not text.strip()):
        return f"The turn ended with “{finish}” before it had an answer."
    return ""


def _storable(fields: Any) -> Any:
    return {name: storable(v) if isinstance(v, str) else v for name, v in fields.items()}
