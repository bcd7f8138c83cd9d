"""Send alerts from the server while Redis is down, since no worker then hears of a job."""

from contextlib import AbstractContextManager

from django.conf import settings

from turing import health
from turing.alerts import outbox
from turing.core.jobs import queue, runner, sweeper
from turing.management.repeating import repeating

SWEEPS_APART = 5


def standing_in() -> AbstractContextManager[None]:
    seconds = SWEEPS_APART * settings.JOB_SWEEP_SECONDS
    return repeating("alerts", _run_alert_jobs, seconds, "Alerts cannot be sent for now")


def _run_alert_jobs() -> None:
    if not outbox.has_channels() or health.redis_answers():
        return
    sweeper.sweep()
    for kind in ("alerts.watch", "alerts.schedule", outbox.DELIVER):
        for job_id in list(queue.due().filter(kind=kind).values_list("pk", flat=True)):
            if run := runner.claim(job_id):
                runner.perform(run)
