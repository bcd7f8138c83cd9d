"""Whoever changes what a dataset asks pays for the runs of it that are on a schedule."""

from uuid import UUID

from django.apps import apps
from django.core.exceptions import PermissionDenied

from turing.core.audit.actors import acting_user

# By name, since they import datasets. With what marks an unscheduled row, and the rights to run it.
_SCHEDULED = (
    ("batches.Batch", {"nightly_at": None}, ("batches.change_batch", "agents.chat_with_agent")),
    ("evals.Eval", {"schedule": ""}, ("evals.add_evalrun",)),
)


def take_over_schedules(dataset_id: UUID) -> None:
    if not (user := acting_user()):
        return
    for model, unscheduled, needed in _SCHEDULED:
        rows = apps.get_model(model).objects.filter(dataset=dataset_id).exclude(**unscheduled)
        if rows.exists() and not user.has_perms(needed):
            raise PermissionDenied("Scheduled runs use this dataset, and you may not run them.")
        rows.update(scheduled_by=user)
