"""Upkeep that a server does itself, on a thread beside its requests."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection

logger = logging.getLogger(__name__)


@contextmanager
def repeating(name: str, work: Callable[[], None], seconds: float, failure: str) -> Iterator[None]:
    """Call `work` every so often while the block runs. An error is logged after `failure`."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            try:
                work()
            except Exception as error:
                logger.warning("%s: %r", failure, error)
            finally:
                connection.close()

    threading.Thread(target=repeat, name=name, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
