import time
from datetime import timedelta

from django.conf import settings

from llm_instances.usage import price_refresh, retention, running
from llm_instances.usage.models import PriceList
from llm_instances.usage.tallies import keeping
from llm_instances.usage.tallies.counting import Dimension
from turing.core.jobs import JobFailed, Later, Run, job
from turing.core.problems import Problem

EVERY = timedelta(minutes=5)
WAIT_SECONDS = 5
# Between two steps of deleting, so that model calls get their turn to write.
REST_SECONDS = 0.1


@job("usage.tally", title="Add up usage", every=EVERY)
def tally(run: Run) -> dict[str, int]:
    """Add the ledger's new calls to the tallies, once none before them can still commit."""
    if "last" not in run.state:
        last = keeping.last_call()
        run.save(last=last, writers=keeping.open_writers())
    if set(keeping.open_writers()).intersection(run.state.get("writers", ())):
        raise Later(WAIT_SECONDS)
    while keeping.advance(run.state["last"]):
        run.save(done=min(map(keeping.tallied_through, Dimension)), total=run.state["last"])
        run.check()
    keeping.forget_old()
    run.delete_earlier_jobs(keep=2 * EVERY)
    return {"through": run.state["last"]}


@job(
    "usage.killed",
    title="Record calls that were killed",
    every=timedelta(seconds=10),
    only_if=lambda: bool(running.abandoned()),
    keep=timedelta(days=7),
)
def record_killed(run: Run) -> dict[str, int]:
    return {"calls": running.record_abandoned()}


@job(
    "usage.retention",
    every=timedelta(days=1) if settings.USAGE_RETENTION_DAYS else None,
    keep=timedelta(days=7),
)
def delete_old_rows(run: Run) -> dict[str, int]:
    days, deleted = settings.USAGE_RETENTION_DAYS, 0
    while days and (step := retention.delete_some(days)):
        run.save(done=(deleted := deleted + step))
        run.check()
        time.sleep(REST_SECONDS)
    return {"rows": deleted}


@job(
    "usage.prices",
    title="Refresh prices",
    every=timedelta(days=1),
    only_if=lambda: PriceList.objects.filter(daily=True).exists(),
    keep=timedelta(days=30),
)
def refresh_prices(run: Run) -> dict[str, int]:
    scheduled = PriceList.objects.filter(daily=True)
    if not (last := scheduled.first()):
        return {}
    try:
        row = price_refresh.download(last.url, daily=True)
    except Problem as problem:
        raise JobFailed(problem.detail) from None
    with run.step():
        # An operator may have chosen otherwise during the download.
        if scheduled.select_for_update().filter(url=last.url).first():
            row.save()
    return {"models": row.model_count}
