"""Start, schedule, retry and delete a batch. Pages and REST both come through here."""

from datetime import time

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents.bulk.batches.models import Batch, Result, next_time
from agents.revisions import running
from turing.core.jobs import enqueue, queue
from turing.core.models import Job
from turing.core.problems import Problem

RUN = "batches.run"
# Running an agent in bulk is chatting with it.
NEEDED = ("batches.change_batch", "agents.chat_with_agent")
COPIED = ("agent_id", "dataset_id", "llm_instance_id", "force_loop", "concurrency")


@transaction.atomic
def start(batch: Batch, user: User) -> None:
    _lock(batch, user)
    if batch.job:
        raise Problem(409, "already_started", "This batch has already been started.")
    batch.compile_agent().candidates(batch.instance_id)
    _enqueue(batch, user)


@transaction.atomic
def schedule(batch: Batch, at: time | None, user: User) -> None:
    _lock(batch, user)
    batch.nightly_at, batch.scheduled_by = at, user
    batch.next_run_at = None if at is None else next_time(at)
    batch.save(update_fields=["nightly_at", "scheduled_by", "next_run_at"])


def changes_work(batch: Batch) -> bool:
    """Whether saving it would change what is running, or is to run at night."""
    same = Batch.objects.filter(pk=batch.pk, **{name: getattr(batch, name) for name in COPIED})
    return bool(batch.nightly_at or batch.is_live) and not same.exists()


@transaction.atomic
def take_over(batch: Batch, user: User) -> None:
    """Call it before saving. Whoever changes what a batch runs pays for what it has yet to run."""
    if not changes_work(batch):
        return
    _require_rights(user)
    if batch.nightly_at:
        batch.scheduled_by = user
        batch.save(update_fields=["scheduled_by"])
    if batch.job_id:
        Job.objects.filter(pk=batch.job_id, finished_at=None).update(started_by=user)


def repeat(batch: Batch, key: str) -> None:
    """Start tonight's copy, for whoever scheduled it."""
    title = f"{batch.title[:180]}, {timezone.localdate()}"
    copy = Batch.objects.create(
        title=title, repeats=batch, **{name: getattr(batch, name) for name in COPIED}
    )
    _enqueue(copy, batch.scheduled_by, key)


def job_of(batch: Batch) -> Job:
    if not batch.job:
        raise Problem(409, "not_started", "This batch has not been started.")
    return batch.job


@transaction.atomic
def retry(batch: Batch, user: User) -> Job:
    """Run the rows that failed, and those that never ran. Answers are kept."""
    _lock(batch, user)
    job = job_of(batch)
    if job.can_cancel:
        raise Problem(409, "job_not_stopped", "This batch is still running.")
    if not (job.can_retry or batch.failed):
        raise Problem(409, "nothing_to_retry", "Every row has succeeded.")
    batch.results.filter(status=Result.Status.FAILED).delete()
    Batch.objects.filter(pk=batch.pk).update(failed=0)
    if job.can_retry:
        queue.retry(job, user)
    else:
        _enqueue(batch, user)
    batch.refresh_from_db()
    return job_of(batch)


def obstacle_to_deleting(batch: Batch) -> str:
    if batch.is_live:
        return "It is still running. Cancel it first."
    if batch.submissions.filter(closed=False).exists():
        return "A provider still has some of its rows. Wait for them, or resume the batch."
    return ""


@transaction.atomic
def _enqueue(batch: Batch, user: User | None, key: str = "") -> None:
    if not batch.job_id:
        batch.dataset.lock()
        batch.dataset_version = batch.dataset.version
    batch.input_template = batch.input_template or batch.dataset.input_template
    batch.revision = batch.revision or running.find(pk=batch.agent_id).number
    batch.job = enqueue(RUN, {"id": str(batch.pk)}, user=user, key=key)
    batch.save(update_fields=["job", "dataset_version", "input_template", "revision"])


def _require_rights(user: User) -> None:
    if not user.has_perms(NEEDED):
        raise Problem(403, "forbidden", "You may not run agents over datasets.")


def _lock(batch: Batch, user: User) -> None:
    _require_rights(user)
    batch.refresh_from_db(from_queryset=Batch.objects.select_for_update())
