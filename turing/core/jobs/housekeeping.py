"""Clear away what has expired."""

from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone

from turing.core.jobs.kinds import job, kinds
from turing.core.jobs.run import Later, Run
from turing.core.models import DiscardedFile, Job
from turing.core.storage import Unavailable, discarding


@job(
    "housekeeping",
    title="Clear expired sessions and jobs",
    every=timedelta(days=1),
    keep=timedelta(days=7),
)
def clear_expired(run: Run) -> dict[str, int]:
    now = timezone.now()
    sessions, _ = Session.objects.filter(expire_date__lt=now).delete()
    jobs = sum(
        Job.objects.filter(kind=kind.name, finished_at__lt=now - kind.keep).delete()[0]
        for kind in kinds().values()
        if kind.keep is not None
    )
    return {"sessions": sessions, "jobs": jobs}


@job(
    "discarded-files",
    title="Delete files from the bucket",
    every=timedelta(minutes=1) if settings.S3_BUCKET else None,
    only_if=lambda: DiscardedFile.objects.exists(),
    keep=timedelta(days=1),
)
def delete_discarded(run: Run) -> None:
    """Finish the deletions that the bucket missed, or that a killed process left."""
    while some := list(DiscardedFile.objects.order_by("pk")[:100]):
        for owed in some:
            run.check()
            try:
                discarding.delete(owed)
            except Unavailable as error:
                run.log(error.detail)
                raise Later(60) from None
