"""Record what killed processes left in a server's data folder, which no worker may see."""

from contextlib import AbstractContextManager, nullcontext

from django.conf import settings

from turing import deferred
from turing.management.repeating import repeating

EVERY_SECONDS = 10.0


def recording_leftovers() -> AbstractContextManager[None]:
    if not settings.S3_BUCKET:
        return nullcontext()
    failure = "What waits in the data folder cannot be recorded yet"
    return repeating("leftovers", deferred.record_leftovers, EVERY_SECONDS, failure)
