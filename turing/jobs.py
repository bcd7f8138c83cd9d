"""Upkeep of the install: old conversations, what waits for the database, and alerts."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from agents.bulk.datasets.models import RowSource
from agents.bulk.forgetting import forget
from agents.models import Conversation
from agents.models.conversation import Turn
from turing import deferred
from turing.alerts import outbox
from turing.core.jobs import Run, job
from turing.dashboard import to_fix

BATCH = 200


@job(
    "retention",
    title="Delete what is past retention",
    every=timedelta(hours=1) if settings.RETENTION_DAYS else None,
    keep=timedelta(days=7),
)
def delete_old_conversations(run: Run) -> dict[str, int]:
    if not settings.RETENTION_DAYS:
        return {"conversations": 0}
    cutoff = timezone.now() - timedelta(days=settings.RETENTION_DAYS)
    turns = Turn.objects.filter(conversation=OuterRef("pk"))
    # A turn that was resumed has an old date and a new lease.
    recent = turns.filter(created_at__gte=cutoff) | turns.filter(lease_until__gte=cutoff)
    old = Conversation.objects.filter(~Exists(recent), created_at__lt=cutoff)
    deleted = 0
    while ids := list(old.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            deleted += old.filter(pk__in=ids).delete()[1].get(Conversation._meta.label, 0)
    # Also of conversations that were deleted by hand.
    kept = Conversation.objects.filter(pk=OuterRef("conversation_id"))
    forget(RowSource.objects.filter(~Exists(kept), said_at__lt=cutoff))
    return {"conversations": deleted}


@job(
    "usage.backlog", title="Record delayed usage", every=timedelta(hours=1), keep=timedelta(hours=1)
)
def record_backlog(run: Run) -> dict[str, int]:
    return {"recorded": deferred.replay()}


@job("alerts.watch", title="Watch To fix", every=timedelta(minutes=1), only_if=outbox.has_channels)
def watch_to_fix(run: Run) -> dict[str, int]:
    # Without `error`: a provider's words may quote a prompt.
    entries = [
        outbox.Alert(outbox.APPEARED, f"{f.heading}: {f.name}", f.problem, f.action_url, f.key)
        for f in to_fix.findings()
    ]
    with run.step():
        queued = outbox.announce(entries)
        run.delete_earlier_jobs()
    return {"alerts": queued}
