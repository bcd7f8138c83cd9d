from datetime import timedelta
from typing import Any
from urllib.parse import quote

from django.utils import timezone

from llm_instances import blocking, transport
from llm_instances.models import LlmInstance
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from turing.core.jobs import JobFailed, Run, enqueue, job
from turing.gateway.models import CarriedState, Key, StoredFile, StoredResponse
from turing.gateway.responses import store

MAX_AGE = {CarriedState: timedelta(days=7), StoredResponse: timedelta(days=30)}
DELETE_FILES = "gateway.delete_files"
DELETE_SECONDS = 30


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


def queue_file_deletion(instance: Key, **kwargs: Any) -> None:
    """Before a key is deleted: nobody could reach its files afterwards, to delete them."""
    held = StoredFile.objects.filter(key=instance).values_list("llm_instance", "file_id")
    if files := [[str(instance_id), file_id] for instance_id, file_id in held]:
        enqueue(DELETE_FILES, {"files": files})


@job(DELETE_FILES, title="Delete a deleted key's files at their providers")
def delete_files(run: Run) -> dict[str, int]:
    files, left = run.params["files"], []
    instances = LlmInstance.objects.filter(pk__in={instance_id for instance_id, _ in files})
    connections = {str(each.pk): each.connection() for each in instances}
    for instance_id, file_id in files:
        run.check()
        if not (connection := connections.get(instance_id)):
            left.append(f"{file_id}: its instance has been deleted.")
            continue
        call = Call(f"/files/{quote(file_id, safe='')}", method="DELETE")
        try:
            blocking.run(transport.fetch(connection, call), DELETE_SECONDS)
        except ProviderError as error:
            if error.status != 404:
                left.append(f"{file_id}: {connection.explained(error).message}")
    if left:
        raise JobFailed(f"Providers still have {len(left)} of {len(files)} files. {left[0]}")
    return {"deleted": len(files)}
