from datetime import timedelta

from agents.review import index
from turing.core.jobs import Run, job


@job(
    "review.index",
    title="Index conversations for review",
    every=timedelta(minutes=1),
    only_if=lambda: index.stale().exists(),
    keep=timedelta(minutes=10),
)
def index_turns(run: Run) -> dict[str, int]:
    """A search does this too. The job sees to it that little is left for one."""
    run.delete_earlier_jobs()
    return {"turns": index.catch_up()}
