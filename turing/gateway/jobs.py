from datetime import timedelta

from django.utils import timezone

from turing.core.jobs import Run, job
from turing.gateway.models import CarriedState, StoredResponse
from turing.gateway.responses import store

MAX_AGE = {CarriedState: timedelta(days=7), StoredResponse: timedelta(days=30)}


@job(
    "gateway.forget",
    title="Clear old gateway state",
    every=timedelta(days=1),
    keep=timedelta(days=7),
)
def delete_old_state(run: Run) -> dict[str, int]:
    old = (
        model._default_manager.filter(created_at__lt=timezone.now() - age)
        for model, age in MAX_AGE.items()
    )
    return {"deleted": sum(rows.delete()[0] for rows in old) + store.delete_expired()}
