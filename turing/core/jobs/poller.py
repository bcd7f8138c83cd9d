"""Run jobs and schedules without a broker, by asking the database."""

import logging
import threading
import time

from django.conf import settings
from django.db import Error, connection

from turing.core.jobs.queue import due
from turing.core.jobs.run import Run
from turing.core.jobs.runner import claim, perform, release
from turing.core.jobs.sweeper import sweep
from turing.core.models import Job

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
GRACE_SECONDS = 3.0


class Poller:
    def __init__(self) -> None:
        self.running: dict[Run, threading.Thread] = {}
        self.stopping = False
        self.slot_freed = threading.Event()

    def poll(self) -> None:
        """Work until `stop` is called, then hand back whatever is unfinished."""
        next_sweep = 0.0
        while not self.stopping:
            self.slot_freed.clear()
            try:
                if time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + settings.JOB_SWEEP_SECONDS
                    sweep()
                if _any_queued():
                    self._fill_slots()
            except Error as error:
                logger.warning("Jobs are waiting for the database: %s", error)
                connection.close()
                time.sleep(settings.JOB_SWEEP_SECONDS)
            self.slot_freed.wait(POLL_SECONDS)
        self._hand_back()

    def stop(self) -> None:
        self.stopping = True

    def _fill_slots(self) -> None:
        free = settings.JOB_CONCURRENCY - len(self.running)
        for job_id in list(due().values_list("pk", flat=True)[:free]):
            if run := claim(job_id):
                thread = threading.Thread(target=self._perform, args=[run], daemon=True)
                self.running[run] = thread
                thread.start()

    def _perform(self, run: Run) -> None:
        try:
            perform(run)
        finally:
            del self.running[run]
            self.slot_freed.set()
            connection.close()

    def _hand_back(self) -> None:
        running, deadline = self.running.copy(), time.monotonic() + GRACE_SECONDS
        for run in running:
            run.interrupted = True
        for run, thread in running.items():
            thread.join(max(0, deadline - time.monotonic()))
            release(run)


def _any_queued() -> bool:
    """Most polls find nothing, and the ORM would take several times as long to say so."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM core_job WHERE status = %s LIMIT 1", [Job.Status.QUEUED.value]
        )
        return cursor.fetchone() is not None
