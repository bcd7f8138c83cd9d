"""The database from async code: reads on a bounded pool, writes committed in groups."""

import asyncio
import atexit
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import zip_longest
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

logger = logging.getLogger(__name__)

T = TypeVar("T")
Item = TypeVar("Item")
Outcome = tuple[Any, Exception | None]
# Writes some items, and gives a result for each or none at all.
Writer = Callable[[list[Item]], Sequence[T] | None]
# The last is when it stops waiting for a lock.
Write = tuple[Writer[Any, Any], Any, "asyncio.Future[Any]", float]

OUTAGE = (OperationalError, InterfaceError)
POOL_SIZE = 8
LARGEST_GROUP = 500
# A connection that sat idle for longer is tested first: the server may have restarted. So is one
# that has not been used since another failed.
IDLE_SECONDS = 1.0
# How long a group waits for a lock, before those of its writes that can go elsewhere do.
LOCK_SECONDS = 1.0
# A lost connection that took this long to fail would hold up everything in line behind it.
SILENT_SECONDS = 1.0

_thread = threading.local()
_readers = ThreadPoolExecutor(POOL_SIZE, "db-read")
_writer = ThreadPoolExecutor(1, "db-write", lambda: setattr(_thread, "writes", True))
# A loop is in here from its first write until its last is done.
_waiting: WeakKeyDictionary[asyncio.AbstractEventLoop, list[Write]] = WeakKeyDictionary()
_failed_at = _silent_at = 0.0
atexit.register(_writer.shutdown)


def submit(work: Callable[[], T]) -> "Future[T]":
    return _readers.submit(_on_live_connection, work, time.monotonic())


async def run(work: Callable[[], T]) -> T:
    """Run `work` on the pool of read threads, and return its result."""
    return await asyncio.wrap_future(submit(work))


def commit(work: Callable[[], T]) -> "asyncio.Future[T]":
    """Run `work` in a transaction that it shares with whatever else is waiting.

    A loop's writes happen in the order given, and even if the caller is cancelled. `work` is run
    again, alone, if its group fails, so it must touch nothing but the database. It waits
    `DATABASE_WAIT_SECONDS` for a lock.
    """
    return commit_item(lambda _: [work()], None)


def commit_item(
    writer: Writer[Item, T], item: Item, *, patient: bool = True
) -> "asyncio.Future[T]":
    """As `commit`, but a group's items for one writer go to it together, where the first stood."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[T] = loop.create_future()
    if (waiting := _waiting.get(loop)) is None:
        waiting = _waiting[loop] = []
        loop.call_soon(_next_group, loop)
    until = time.monotonic() + settings.DATABASE_WAIT_SECONDS if patient else 0
    waiting.append((writer, item, done, until))
    return done


async def drain() -> None:
    """Wait for the writes that nobody else is waiting for. Call it before a loop ends."""
    if asyncio.get_running_loop() in _waiting:
        with suppress(*OUTAGE):  # those before it have then failed too
            await commit(lambda: None)


def limit_lock_waits(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    """Have the writer's new connection come back from a lock, to see who can still wait."""
    if getattr(_thread, "writes", False):
        name = "PRAGMA busy_timeout" if connection.vendor == "sqlite" else "SET lock_timeout"
        with connection.cursor() as cursor:
            cursor.execute(f"{name} = {round(LOCK_SECONDS * 1000)}")


def _next_group(loop: asyncio.AbstractEventLoop) -> None:
    """Write the next group. Only one is written at a time, so the one after grows meanwhile."""
    group, _waiting[loop] = _waiting[loop][:LARGEST_GROUP], _waiting[loop][LARGEST_GROUP:]
    if not group:
        del _waiting[loop]
        return

    def write() -> None:
        loop.call_soon_threadsafe(settle, _write(group, time.monotonic()))

    def settle(outcomes: dict["asyncio.Future[Any]", Outcome]) -> None:
        again = []
        for one in group:
            _, _, done, until = one
            result, error = outcomes[done]
            if error and _is_lock(error) and time.monotonic() < until:
                again.append(one)
            elif done.cancelled():
                if error:
                    logger.error("A write that nobody waits for failed.", exc_info=error)
            elif error:
                done.set_exception(error)
            else:
                done.set_result(result)
        _waiting[loop][:0] = again
        _next_group(loop)

    _writer.submit(write)


def _write(group: list[Write], asked_at: float) -> dict["asyncio.Future[Any]", Outcome]:
    batches: dict[Writer[Any, Any], dict[asyncio.Future[Any], Any]] = {}
    for writer, item, done, _ in group:
        batches.setdefault(writer, {})[done] = item

    def together() -> dict["asyncio.Future[Any]", Outcome]:
        with transaction.atomic():
            return {
                done: (result, None)
                for writer, items in batches.items()
                for done, result in zip_longest(items, writer([*items.values()]) or ())
            }

    try:
        return _on_live_connection(together, asked_at)
    except Exception as error:
        if len(group) == 1 or _is_lock(error):
            return {done: (None, error) for _, _, done, _ in group}
        return {done: outcome for one in group for done, outcome in _write([one], asked_at).items()}


def _is_lock(error: Exception) -> bool:
    """Whether someone else held a lock for too long."""
    cause = error.__cause__
    is_busy = getattr(cause, "sqlite_errorname", "").startswith("SQLITE_BUSY")
    return is_busy or getattr(cause, "sqlstate", "") == "55P03"


def _on_live_connection(work: Callable[[], T], asked_at: float) -> T:
    global _failed_at, _silent_at
    if asked_at < _silent_at:
        raise OperationalError("The database did not answer whoever was ahead in line.")
    began = time.monotonic()
    doubtful = getattr(_thread, "used_at", 0) < max(began - IDLE_SECONDS, _failed_at)
    if (doubtful or connection.errors_occurred) and connection.connection:
        if not connection.is_usable():
            connection.close()
        connection.errors_occurred = False
    try:
        return work()
    except OUTAGE:
        _failed_at = time.monotonic()
        if _failed_at - began > SILENT_SECONDS and not connection.is_usable():
            _silent_at = time.monotonic()
        raise
    finally:
        _thread.used_at = time.monotonic()
