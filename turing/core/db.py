"""The database from async code: reads on a bounded pool, writes committed in groups."""

import asyncio
import atexit
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from django.db import connection, transaction

T = TypeVar("T")

POOL_SIZE = 8
LARGEST_GROUP = 500
# A connection that sat idle for longer is tested first: the server may have restarted.
IDLE_SECONDS = 1.0

_readers = ThreadPoolExecutor(POOL_SIZE, "db-read")
_writer = ThreadPoolExecutor(1, "db-write")
_writes: SimpleQueue[tuple[Callable[[], Any], "asyncio.Future[Any]"]] = SimpleQueue()
_thread = threading.local()
atexit.register(_writer.shutdown)


def submit(work: Callable[[], T]) -> "Future[T]":
    return _readers.submit(_on_live_connection, work)


async def run(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(submit(work))


def commit(work: Callable[[], T]) -> "asyncio.Future[T]":
    """Run `work` in a transaction that it shares with whatever else is waiting.

    Writes happen in the order given, and even if the caller is cancelled. `work` is run again,
    alone, if its group fails, so it must touch nothing but the database.
    """
    done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    _writes.put((work, done))
    _writer.submit(_write_group)
    return done


def _write_group() -> None:
    group = []
    try:
        while len(group) < LARGEST_GROUP:
            group.append(_writes.get_nowait())
    except Empty:
        if not group:
            return
    _write(group)


def _write(group: list[tuple[Callable[[], Any], "asyncio.Future[Any]"]]) -> None:
    def together() -> list[Any]:
        with transaction.atomic():
            return [work() for work, _ in group]

    try:
        results = _on_live_connection(together)
    except Exception as error:
        if len(group) == 1:
            _tell(group[0][1], None, error)
        else:
            for write in group:
                _write([write])
    else:
        for (_, done), result in zip(group, results, strict=True):
            _tell(done, result, None)


def _tell(done: "asyncio.Future[Any]", result: Any, error: Exception | None) -> None:
    def settle() -> None:
        if done.cancelled():
            if error:
                raise error  # nobody is waiting, so the loop logs it
        elif error:
            done.set_exception(error)
        else:
            done.set_result(result)

    if not done.get_loop().is_closed():
        done.get_loop().call_soon_threadsafe(settle)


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
