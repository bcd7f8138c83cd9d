from datetime import timedelta

from llm_instances.usage.tallies import keeping
from turing.core.jobs import Later, Run, job

# On PostgreSQL, a call can commit after one with a higher id. This gives it time to.
SETTLING_SECONDS = 30


@job("usage.tally", every=timedelta(minutes=5), keep=timedelta(minutes=15))
def tally(run: Run) -> dict[str, int]:
    if "last" not in run.state:
        run.save(last=keeping.last_call())
        if run.state["last"] > keeping.tallied_through():
            raise Later(SETTLING_SECONDS)
    while keeping.advance(run.state["last"]):
        run.save(done=keeping.tallied_through(), total=run.state["last"])
        run.check()
    keeping.forget_old()
    return {"through": run.state["last"]}
