from datetime import timedelta

from django.utils import timezone

from llm_instances.usage.tallies import keeping, lasting
from turing.core.jobs import Later, Run, job
from turing.core.models import Job

EVERY = timedelta(minutes=5)
# On PostgreSQL, a call can commit after one with a higher id. This gives it time to.
SETTLING_SECONDS = 30


@job("usage.tally", every=EVERY)
def tally(run: Run) -> dict[str, int]:
    if "last" not in run.state:
        run.save(last=keeping.last_call())
        if run.state["last"] > keeping.tallied_through():
            raise Later(SETTLING_SECONDS)
    while keeping.advance(run.state["last"]):
        run.save(done=keeping.tallied_through(), total=run.state["last"])
        run.check()
    while lasting.advance(run.state["last"]):
        run.check()
    keeping.forget_old()
    # Left to the daily housekeeping, these would bury every other job in the list.
    Job.objects.filter(kind=run.job.kind, finished_at__lt=timezone.now() - 2 * EVERY).delete()
    return {"through": run.state["last"]}
