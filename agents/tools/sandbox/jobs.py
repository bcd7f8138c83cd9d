"""Remove the workspaces that no conversation needs."""

import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.core.files.storage import storages
from django.utils import timezone

from agents.models import Conversation
from agents.tools.sandbox.workspace import STORAGE, folder_of
from turing.core.jobs import Run, job
from turing.core.storage import walk
from turing.core.storage.discarding import discard

IDLE = timedelta(hours=1)
_BATCH = 500
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def remove_workspace(instance: Conversation, **kwargs: Any) -> None:
    discard(folder_of(str(instance.pk)), STORAGE)


@job(
    "clear-workspaces",
    title="Clear idle workspaces",
    every=timedelta(hours=1),
    keep=timedelta(days=1),
)
def clear_workspaces(run: Run) -> dict[str, int]:
    storage, cutoff = storages[STORAGE], timezone.now() - IDLE
    scopes = list(filter(_ID.fullmatch, storage.listdir("")[0]))
    unsaved, cleared = set(scopes), 0
    for start in range(0, len(scopes), _BATCH):
        saved = Conversation.objects.filter(pk__in=scopes[start : start + _BATCH])
        unsaved -= set(map(str, saved.values_list("pk", flat=True)))
    for folder in map(folder_of, unsaved):
        with suppress(FileNotFoundError):  # it is being saved, or deleted
            times = [storage.get_modified_time(name) for name in walk(storage, folder)]
            if times and max(times) < cutoff:
                storage.delete(folder)
                cleared += 1
    return {"workspaces": cleared}
