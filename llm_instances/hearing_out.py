"""Let a call outlive its caller, so that what the provider charges for it becomes known."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_calls: set["asyncio.Task[Any]"] = set()


async def hear_out(call: Coroutine[Any, Any, T], on_leaving: Callable[[], None]) -> T:
    """Await a call that goes on, in the background, if the caller is cancelled."""
    task = asyncio.create_task(call)
    ended = task.get_loop().create_future()  # all that is needed of `asyncio.wait`
    task.add_done_callback(lambda _: None if ended.done() else ended.set_result(None))
    try:
        await ended
    except asyncio.CancelledError:
        on_leaving()
        _calls.add(task)
        task.add_done_callback(_forget)
        raise
    return task.result()


def is_idle() -> bool:
    return not _calls


async def finish() -> None:
    """Cut this loop's calls, which then settle to an estimate."""
    loop = asyncio.get_running_loop()
    if ours := [task for task in list(_calls) if task.get_loop() is loop]:
        for task in ours:
            task.cancel()
        await asyncio.wait(ours)


def _forget(task: "asyncio.Task[Any]") -> None:
    _calls.discard(task)
    if not task.cancelled():
        task.exception()  # it is on the usage row
