"""Start an eval's runs, and retry what went wrong in one."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from agents.bulk.evals.models import Eval, EvalRun, Result, Setup
from agents.bulk.evals.variants import LIVE
from agents.models import AgentRevision
from agents.revisions import running
from agents.revisions.publishing import Trial
from turing.core import jobs
from turing.core.models import Job
from turing.core.problems import Problem

JOB = "evals.run"


def start(
    evaluation: Eval,
    *,
    user: User | None = None,
    variants: Sequence[dict[str, Any]] | None = None,
    key: str = "",
) -> EvalRun:
    """Start a run, or raise `Problem`. A repeated `key` returns the first run.

    `variants` stand in for the eval's own: `[{"label": "Student", "llmInstanceId": "…"}, …]`.
    The instance need not be bound to the agent. The others are compared with the first.
    A finished run has `passed`, and a `summary` in the shape of `summary.Summary`.
    """
    run = draft(evaluation)
    run.variants = list(variants or run.variants)
    run.require_ready()
    return enqueue(run, user, key)


def draft(evaluation: Eval) -> EvalRun:
    setup = {field.name: getattr(evaluation, field.name) for field in Setup._meta.fields}
    dataset = evaluation.dataset
    return EvalRun(
        eval=evaluation,
        input_template=dataset.input_template,
        expected_column=dataset.expected_column,
        dataset_version=dataset.version,
        **setup,
    )


@transaction.atomic
def enqueue(
    run: EvalRun, user: User | None, key: str, revision: running.Which = running.DRAFT
) -> EvalRun:
    run.dataset.lock()
    run.dataset_version = run.dataset.version
    run.revision = running.find(revision, pk=run.agent_id).number
    run.variants = [_pinned(variant, run) for variant in run.variants]
    run.job = jobs.enqueue(JOB, {"run": str(run.pk)}, user=user, key=key)
    if (first := uuid.UUID(run.job.params["run"])) != run.pk:
        return EvalRun.objects.get(pk=first)
    run.save()
    return run


def _pinned(variant: dict[str, Any], run: EvalRun) -> dict[str, Any]:
    """The variant with the number of the revision that it names, which can then never change."""
    if named := variant.get("revision"):
        with suppress(Problem):  # a scheduled run fails as a job
            found = running.find(None if named == LIVE else named, pk=run.agent_id)
            return variant | {"revision": found.number}
    return variant


@transaction.atomic
def retry(run: EvalRun, user: User) -> Job:
    """Resume a run that stopped. In one that finished, repeat only the calls that failed."""
    run.refresh_from_db(from_queryset=EvalRun.objects.select_for_update())
    if run.job.can_cancel or run.job.can_retry:
        jobs.retry(run.job, user)
        return run.job
    if not run.has_failed_calls:
        raise Problem(409, "nothing_to_retry", "No call failed in this run. Start a new one.")
    if users := Eval.objects.filter(baseline=run):
        raise Problem(409, "in_use", f"It is the baseline of “{users[0]}”, so it must not change.")
    run.require_ready()
    run.results.filter(outcome=Result.Outcome.CALL_ERROR).delete()
    if run.rubrics:
        unjudged = run.results.filter(outcome=Result.Outcome.GRADER_ERROR)
        unjudged.update(outcome=Result.Outcome.PENDING)
    run.job = jobs.enqueue(JOB, {"run": str(run.pk)}, user=user)
    run.passed = run.summary = None
    run.save()
    return run.job


def finished_on(revision: AgentRevision) -> list[Trial]:
    """For each eval, the last finished run of that very revision which could have failed."""
    finished = EvalRun.objects.filter(
        agent=revision.agent_id,
        eval__agent=revision.agent_id,
        passed__isnull=False,
        min_pass_rate__gt=0,
        created_at__gte=revision.created_at,
    )
    in_order = finished.select_related("eval").defer("summary").order_by("created_at")
    last = {run.eval_id: run for run in in_order if run.tests(revision.number)}
    return [
        Trial(run.eval.title, run.get_absolute_url(), bool(run.passed), run.eval_id)
        for run in last.values()
    ]
