"""Record what killed processes left in a server's data folder, which no worker may see."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from turing import deferred

logger = logging.getLogger(__name__)

EVERY_SECONDS = 10.0


@contextmanager
def recording_leftovers() -> Iterator[None]:
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(EVERY_SECONDS):
            try:
                deferred.record_leftovers()
            except Exception as error:
                logger.warning("What waits in the data folder cannot be recorded yet: %r", error)
            finally:
                connection.close()

    if settings.S3_BUCKET:
        threading.Thread(target=watch, name="leftovers", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
