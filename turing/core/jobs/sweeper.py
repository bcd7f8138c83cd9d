"""Keep jobs moving: expired leases, schedules and lost messages. Any number may sweep at once."""

from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q
from django.utils import timezone

from turing.core.jobs.kinds import kinds
from turing.core.jobs.queue import dispatch, due, enqueue
from turing.core.jobs.run import logged
from turing.core.models import Job

MOST_STALLS = 3
# Only the head of a backlog is announced again, or copies would pile up in the broker.
HEAD_OF_QUEUE = 50


def sweep() -> None:
    _expire_leases()
    _start_scheduled()
    if settings.JOB_DISPATCHER:
        _dispatch_again()


def _expire_leases() -> None:
    now = timezone.now()
    expired = Job.objects.filter(status=Job.Status.RUNNING, lease_until__lt=now)
    if not expired.exists():
        return
    freed = {"lease": None, "lease_until": None, "stalls": F("stalls") + 1, "updated_at": now}
    expired.filter(stalls__gte=MOST_STALLS - 1).update(
        status=Job.Status.FAILED,
        error=f"Its worker was lost {MOST_STALLS} times with no progress in between. "
        "Check the worker's log and memory, then retry.",
        finished_at=now,
        **freed,
    )
    expired.update(
        status=Job.Status.QUEUED,
        dispatched_at=None,
        log=logged("Its worker was lost. It will resume from its saved progress."),
        **freed,
    )


def _start_scheduled() -> None:
    now = timezone.now().timestamp()
    by_key = {
        f"{kind.name}@{now - now % kind.every.total_seconds():.0f}": kind
        for kind in kinds().values()
        if kind.every
    }
    started = set(Job.objects.filter(key__in=by_key).order_by().values_list("key", flat=True))
    for key, kind in by_key.items():
        if key in started or (kind.only_if and not kind.only_if()):
            continue
        if not Job.objects.filter(kind=kind.name, finished_at=None).exists():
            enqueue(kind.name, key=key)


def _dispatch_again() -> None:
    overdue = timezone.now() - timedelta(seconds=settings.JOB_LEASE_SECONDS)
    head = list(due().values_list("pk", flat=True)[:HEAD_OF_QUEUE])
    unheard = due().filter(Q(dispatched_at=None) | Q(dispatched_at__lt=overdue, pk__in=head))
    for job_id in list(unheard.values_list("pk", flat=True)):
        if not dispatch(job_id):
            return
