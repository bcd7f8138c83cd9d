"""Perform a run, and start those that are due."""

from datetime import timedelta

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from agents.bulk.evals import runs
from agents.bulk.evals.models import PERIODS, Eval, EvalRun
from agents.bulk.evals.stages import AnswerStage, JudgeStage
from agents.bulk.evals.summary import summarise
from turing.core.jobs import JobFailed, Run, Topic, job
from turing.core.jobs.schedules import Schedule


def _shortfall(result: dict[str, bool]) -> str:
    return "" if result.get("passed", True) else "did not pass"


@job(runs.JOB, title="Run an eval", topic=Topic(EvalRun, "run", runs.retry, _shortfall))
def perform(work: Run) -> dict[str, bool]:
    work.check()
    if not (run := EvalRun.objects.select_related("eval").filter(pk=work.params["run"]).first()):
        raise JobFailed("The run was deleted.")
    if run.passed is None:
        run.require_ready()
        AnswerStage(work, run).perform()
        JudgeStage(work, run).perform()
        summary = summarise(run)
        run.passed = not summary.failures
        with work.step():
            EvalRun.objects.filter(pk=run.pk).update(
                passed=run.passed, summary=msgspec.to_builtins(summary)
            )
            work.save(done=run.answer_count, total=run.answer_count)
    return {"passed": run.passed}


class ScheduledEvals(Schedule[Eval]):
    permissions = ("evals.add_evalrun",)
    title = "Scheduled evals"
    off = {"schedule": "", "next_run_at": None}

    def due(self) -> QuerySet[Eval]:
        return Eval.objects.exclude(schedule="").filter(next_run_at__lte=timezone.now())

    def key(self, evaluation: Eval) -> str:
        assert evaluation.next_run_at
        return f"{runs.JOB}:{evaluation.pk}@{evaluation.next_run_at.timestamp():.0f}"

    def is_running(self, evaluation: Eval) -> bool:
        return evaluation.runs.filter(job__finished_at=None).exists()

    def start(self, evaluation: Eval, key: str) -> None:
        # Unchecked: a run that cannot start fails as a job, where people will see why.
        # It watches what clients get, and not a draft.
        runs.enqueue(runs.draft(evaluation), evaluation.scheduled_by, key, revision=None)

    def advance(self, evaluation: Eval) -> None:
        now, period = timezone.now(), PERIODS[evaluation.schedule]
        due = evaluation.next_run_at or now
        following = due + period * ((now - due) // period + 1)
        Eval.objects.filter(pk=evaluation.pk).update(next_run_at=following)


job(
    "evals.schedule",
    title="Start scheduled evals",
    every=timedelta(minutes=10),
    keep=timedelta(hours=1),
)(ScheduledEvals())
