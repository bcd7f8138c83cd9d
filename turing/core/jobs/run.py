"""What a job's function is given. Each write holds only while its worker has the lease."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Concat, Right
from django.utils import timezone

from turing.core.models import Job

LOG_CHARACTERS = 100_000


class JobFailed(Exception):
    """Ends the job with a message for people."""


# Not Exceptions, so that a job which catches one item's failure does not swallow them.
class Cancelled(BaseException):
    """Someone cancelled the job. Catch it to clean up, then raise it again."""


class LeaseLost(BaseException):
    """The job is no longer this worker's."""


class Later(BaseException):
    """Frees the worker. The function is called again, with its saved state, after `seconds`."""

    def __init__(self, seconds: float = 0) -> None:
        self.seconds = seconds


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def logged(line: str) -> Right:
    """The log with one more line, for an update."""
    line = f"{timezone.localtime():%Y-%m-%d %H:%M:%S} {storable(line)}\n"
    return Right(Concat("log", Value(line), output_field=TextField()), LOG_CHARACTERS)


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


class Run:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.params: dict[str, Any] = job.params
        self.state: dict[str, Any] = job.state
        self.cancelled = job.cancel_requested
        self.lost = False
        self.interrupted = False

    @property
    def leased(self) -> QuerySet[Job]:
        """The job's row, or no row once the lease has passed on."""
        return Job.objects.filter(pk=self.job.pk, lease=self.job.lease)

    def check(self) -> None:
        """Raise if the job should stop. It costs no query, so call it before each item."""
        if self.lost:
            raise LeaseLost
        if self.cancelled:
            raise Cancelled
        if self.interrupted:
            raise Later

    @contextmanager
    def step(self) -> Iterator[None]:
        """A transaction that commits only under the lease. Keep network calls out of it."""
        with transaction.atomic():
            # The update locks the row, so the lease cannot pass on before the commit.
            self._write(lease_until=lease_end())
            yield

    def save(self, *, done: int | None = None, total: int | None = None, **state: Any) -> None:
        """Record progress, and add to the `state` that a later attempt starts with."""
        counts = {"done": done, "total": total}
        counts = {name: count for name, count in counts.items() if count is not None}
        self._write(state=self.state | state, stalls=0, **counts)
        self.state |= state

    def log(self, line: str) -> None:
        self._write(log=logged(line))

    def delete_earlier_jobs(self, keep: timedelta = timedelta(0)) -> None:
        """Delete this kind's finished jobs, but for those that ended within `keep`.

        For a kind that runs every few minutes. Left to the daily housekeeping, its jobs would
        bury every other in the list.
        """
        Job.objects.filter(kind=self.job.kind, finished_at__lte=timezone.now() - keep).delete()

    def renew(self) -> None:
        self.lost = not self.leased.update(lease_until=lease_end())
        self.heed_cancellation()

    def heed_cancellation(self) -> None:
        """Notice a request to stop. Deactivating whoever started the job counts as one."""
        asked, active = self.leased.values_list(
            "cancel_requested", "started_by__is_active"
        ).first() or (False, None)
        if active is False and not asked:
            why = logged("Cancelled: the user who started it has been deactivated.")
            self.leased.update(cancel_requested=True, log=why)
        self.cancelled = asked or active is False

    def _write(self, **fields: Any) -> None:
        if not self.leased.update(updated_at=timezone.now(), **fields):
            self.lost = True
            raise LeaseLost
