"""The jobs that run an agent in bulk: datasets, batches, evals, replays and distillation."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from asgiref.sync import async_to_sync

if TYPE_CHECKING:
    from agents.bulk.turns import JobTurns
    from turing.core.jobs import Run

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(
    run: "Run",
    items: Iterable[Item],
    work: Callable[[Item, "JobTurns"], Awaitable[Result]],
    keep: Callable[[list[Result]], None],
    *,
    concurrency: int,
) -> None:
    """Await `work` for each item, and hand the results to `keep`, in groups and in any order.

    `items` is read lazily and `keep` is called inside `run.step()`, both on the job's own thread,
    so both may use the ORM. `items` should leave out what an earlier attempt kept, and `keep`
    should call `run.save`. However the job stops, what has finished is kept first.
    """
    # Django imports this package for the apps in it, before any model can be imported.
    from agents.bulk.pool import WorkerPool

    async_to_sync(WorkerPool(run, iter(items), work, keep, concurrency).run_all)()
