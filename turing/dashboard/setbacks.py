"""What has gone wrong in the background: jobs, evals and probes."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

import msgspec
from django.db.models import Max, OuterRef, Subquery
from django.utils import timezone

from agents.bulk.evals.models import Eval, EvalRun
from agents.bulk.evals.summary import Summary, regressions
from llm_instances.connection import Connection
from llm_instances.probes.models import FAILURES, ProbeResult
from llm_instances.probes.planning import enabled_on
from llm_instances.probes.results import results_for
from turing.core.jobs import Topic
from turing.core.jobs.topics import topic_of
from turing.core.models import Job

FAILED_JOBS_SHOWN_FOR = timedelta(days=7)


def failed_jobs() -> dict[str, Job]:
    """The latest failure of each piece of work that has not succeeded since, newest first."""
    since = timezone.now() - FAILED_JOBS_SHOWN_FOR
    ended = Job.objects.filter(finished_at__gte=since).only(
        "kind", "params", "error", "finished_at"
    )
    failures: dict[str, Job] = {}
    for job in ended.filter(status=Job.Status.FAILED).order_by("-finished_at"):
        failures.setdefault(_work(job), job)
    kinds = {job.kind for job in failures.values()}
    succeeded = ended.filter(status=Job.Status.SUCCEEDED, kind__in=kinds).order_by()
    for latest in succeeded.values("kind", "params").annotate(at=Max("finished_at")):
        job = Job(kind=latest["kind"], params=latest["params"], finished_at=latest["at"])
        if (failure := failures.get(_work(job))) and ended_at(failure) < ended_at(job):
            del failures[_work(job)]
    gone = set(_deleted(failures))
    return {work: job for work, job in failures.items() if work not in gone}


def ended_at(job: Job) -> datetime:
    assert job.finished_at
    return job.finished_at


def _work(job: Job) -> str:
    """The same for jobs that do the same thing."""
    if topic := topic_of(job):
        return f"{job.kind}:{job.params.get(topic.parameter, job.pk)}"
    return f"{job.kind}:{job.pk}" if job.params else job.kind


def _deleted(jobs: dict[str, Job]) -> Iterator[str]:
    """The work whose subject is gone, so that nothing is left to fix."""
    by_topic: dict[Topic, dict[str, str]] = defaultdict(dict)
    for work, job in jobs.items():
        if (topic := topic_of(job)) and topic.parameter in job.params:
            by_topic[topic][work] = job.params[topic.parameter]
    for topic, ids in by_topic.items():
        rows = topic.model._default_manager.filter(pk__in=ids.values())
        there = set(map(str, rows.values_list("pk", flat=True)))
        yield from (work for work, pk in ids.items() if pk not in there)


def regressed_runs() -> Iterator[tuple[EvalRun, list[str]]]:
    """Each eval's latest run, if it did worse than what is still the baseline, and how."""
    finished = EvalRun.objects.filter(eval=OuterRef("pk"), passed__isnull=False)
    # To fix is the same for all who see it, so it leaves out what is private to one of them.
    compared = Eval.objects.exclude(baseline=None).filter(dataset__private=False)
    latest = compared.values_list(Subquery(finished.values("pk")[:1]))
    for run in EvalRun.objects.filter(pk__in=latest, passed=False).select_related("eval"):
        if run.baseline_id == run.eval.baseline_id:
            variants = enumerate(msgspec.convert(run.summary, Summary).variants)
            judged = [figures for position, figures in variants if position not in run.controls]
            if lines := [line for figures in judged for line in regressions(figures)]:
                yield run, lines


def stopped_probes(connections: list[Connection]) -> Iterator[tuple[Connection, ProbeResult]]:
    """Probes that once fired, and that fail under the instance's present settings."""
    stopped = ProbeResult.objects.filter(outcome__in=FAILURES).exclude(last_fired_at=None)
    ids = {str(pk) for pk in stopped.values_list("instance", flat=True)}
    results = results_for(concerned := [each for each in connections if each.id in ids])
    for connection in concerned:
        for capability in enabled_on(connection.target):
            result = results[connection.id].get(capability.key)
            if result and result.failed and result.last_fired_at and not result.stale:
                yield connection, result
