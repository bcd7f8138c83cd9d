"""The database from async code: reads on a bounded pool, writes committed in groups."""

import asyncio
import atexit
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from django.db import connection, transaction

logger = logging.getLogger(__name__)

T = TypeVar("T")
Outcome = tuple[Any, Exception | None]

POOL_SIZE = 8
LARGEST_GROUP = 500
# A connection that sat idle for longer is tested first: the server may have restarted.
IDLE_SECONDS = 1.0

_readers = ThreadPoolExecutor(POOL_SIZE, "db-read")
_writer = ThreadPoolExecutor(1, "db-write")
# A loop is in here from its first write until its last is done.
_waiting: WeakKeyDictionary[
    asyncio.AbstractEventLoop, list[tuple[Callable[[], Any], "asyncio.Future[Any]"]]
] = WeakKeyDictionary()
_thread = threading.local()
atexit.register(_writer.shutdown)


def submit(work: Callable[[], T]) -> "Future[T]":
    return _readers.submit(_on_live_connection, work)


async def run(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(submit(work))


def commit(work: Callable[[], T]) -> "asyncio.Future[T]":
    """Run `work` in a transaction that it shares with whatever else is waiting.

    A loop's writes happen in the order given, and even if the caller is cancelled. `work` is run
    again, alone, if its group fails, so it must touch nothing but the database.
    """
    loop = asyncio.get_running_loop()
    done: asyncio.Future[T] = loop.create_future()
    if loop not in _waiting:
        _waiting[loop] = []
        loop.call_soon(_next_group, loop)
    _waiting[loop].append((work, done))
    return done


async def drain() -> None:
    """Wait for the writes that nobody else is waiting for. Call it before a loop ends."""
    if asyncio.get_running_loop() in _waiting:
        await commit(lambda: None)


def _next_group(loop: asyncio.AbstractEventLoop) -> None:
    """One group is written at a time, so that the next one grows meanwhile."""
    group, _waiting[loop] = _waiting[loop][:LARGEST_GROUP], _waiting[loop][LARGEST_GROUP:]
    if not group:
        del _waiting[loop]
        return

    def write() -> None:
        outcomes = _write([work for work, _ in group])
        loop.call_soon_threadsafe(settle, outcomes)

    def settle(outcomes: list[Outcome]) -> None:
        for (_, done), (result, error) in zip(group, outcomes, strict=True):
            if done.cancelled():
                if error:
                    logger.error("A write that nobody waits for failed.", exc_info=error)
            elif error:
                done.set_exception(error)
            else:
                done.set_result(result)
        _next_group(loop)

    _writer.submit(write)


def _write(works: list[Callable[[], Any]]) -> list[Outcome]:
    def together() -> list[Outcome]:
        with transaction.atomic():
            return [(work(), None) for work in works]

    try:
        return _on_live_connection(together)
    except Exception as error:
        return [(None, error)] if len(works) == 1 else [_write([work])[0] for work in works]


def _on_live_connection(work: Callable[[], T]) -> T:
    idle = time.monotonic() - getattr(_thread, "used_at", 0) > IDLE_SECONDS
    if (idle or connection.errors_occurred) and connection.connection:
        if not connection.is_usable():
            connection.close()
        connection.errors_occurred = False
    try:
        return work()
    finally:
        _thread.used_at = time.monotonic()
