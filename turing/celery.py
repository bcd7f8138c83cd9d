"""The Celery app, for a deployment with Redis. Its tasks only point at Job rows."""

import logging
import os
from uuid import UUID

from celery import Celery, signals
from django.conf import settings
from kombu.exceptions import OperationalError

from turing.core import tracing

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "turing.settings")
logger = logging.getLogger(__name__)

app = Celery("turing", broker=settings.REDIS_URL)
app.conf.update(
    beat_schedule={
        "sweep": {
            "task": "turing.sweep",
            "schedule": settings.JOB_SWEEP_SECONDS,
            "options": {"expires": 60},
        }
    },
    # What has run is in the database, so the scheduler needs no file.
    beat_scheduler="celery.beat:Scheduler",
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5},
    task_default_queue="turing",
    task_ignore_result=True,
    task_publish_retry=False,
    worker_concurrency=settings.JOB_CONCURRENCY,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)
# A pool's process ends without running `atexit`.
signals.worker_process_shutdown.connect(tracing.stop)


# The tasks import on use, because `celery -A turing.celery` loads this before Django's apps.
@app.task(name="turing.run_job")
def run_job(job_id: str) -> None:
    from turing.core.jobs.runner import claim, perform

    if run := claim(UUID(job_id)):
        perform(run)


@app.task(name="turing.sweep")
def sweep() -> None:
    from turing.core.jobs import sweeper

    sweeper.sweep()
    if settings.S3_BUCKET:
        from turing import deferred

        deferred.record_leftovers()  # sweeps reach every worker's machine in turn


def dispatch(job_id: UUID) -> bool:
    """Tell a worker about a saved job. Returns False if Redis cannot be reached."""
    try:
        # One try: a request may be waiting, and a later sweep sends what was not sent.
        with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
            app.send_task(run_job.name, [str(job_id)], connection=connection)
    except OperationalError as error:
        logger.warning("Job %s is saved, and waits for Redis: %s", job_id, error)
        return False
    return True
