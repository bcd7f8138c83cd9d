"""A batch's jobs: the run, the end of a cancelled one, and the nightly start."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agents.bulk.batches import actions, progress, results
from agents.bulk.batches.models import Batch, Result, next_time
from turing.core.jobs import Cancelled, JobFailed, Later, Run, Topic, enqueue, job
from turing.core.jobs.schedules import Schedule
from turing.core.jobs.topics import failed

BATCH = Topic(Batch, "id", actions.retry, lambda result: failed(result.get("failed", 0)))


@job(actions.RUN, title="Run a batch", topic=BATCH)
def run_batch(run: Run) -> dict[str, int]:
    batch = _load(run)
    try:
        run.check()
        results.save_progress(run, batch)
        progress.advance(run, batch)
    except Cancelled:
        with run.step():
            if batch.submissions.filter(closed=False).update(stopping=True):
                enqueue("batches.wind_up", run.params)  # in no user's name, so that it ends
                run.log("The provider is being told to stop. What it has answered will be kept.")
        raise
    if batch.succeeded + batch.failed < batch.cases.row_count:
        raise Later  # a cancelled submission has just handed its rows back
    if not batch.succeeded and (first := batch.results.filter(status=Result.Status.FAILED).first()):
        raise JobFailed(f"Every row failed. Row {first.number}: {first.error}")
    run.log(f"{batch.succeeded:,} rows succeeded and {batch.failed:,} failed.")
    return {"succeeded": batch.succeeded, "failed": batch.failed}


@job(
    "batches.wind_up",
    title="Stop a batch at its provider",
    topic=Topic(Batch),
    keep=timedelta(days=30),
)
def wind_up(run: Run) -> None:
    """Cancel at the provider, which takes minutes, and keep the answers that it charges for."""
    batch = _load(run)
    stopping = batch.submissions.filter(closed=False, stopping=True)
    progress.follow(run, batch, stopping)
    progress.wait_for(run, batch, stopping)


class NightlyBatches(Schedule[Batch]):
    permissions = actions.NEEDED
    title = "Nightly batches"
    off = {"nightly_at": None, "next_run_at": None}

    def due(self) -> QuerySet[Batch]:
        return Batch.objects.filter(next_run_at__lte=timezone.now(), nightly_at__isnull=False)

    def key(self, batch: Batch) -> str:
        return f"{actions.RUN}:{batch.pk}@{batch.next_run_at}"

    def is_running(self, batch: Batch) -> bool:
        return batch.nights.filter(job__finished_at=None).exists()

    def start(self, batch: Batch, key: str) -> None:
        actions.repeat(batch, key)

    def advance(self, batch: Batch) -> None:
        batch.next_run_at = next_time(batch.nightly_at) if batch.nightly_at else None
        batch.save(update_fields=["next_run_at"])


job(
    "batches.nightly",
    title="Start nightly batches",
    every=timedelta(minutes=5),
    keep=timedelta(days=1),
)(NightlyBatches())


def _load(run: Run) -> Batch:
    if not (batch := Batch.objects.select_related("dataset").filter(pk=run.params["id"]).first()):
        raise JobFailed("The batch has been deleted.")
    return batch
