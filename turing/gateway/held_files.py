"""A key's uploaded files, and which instances can open them."""

from collections.abc import Iterable
from functools import partial

from django.db.models import Q

from llm_instances.connection import Connection
from llm_instances.dependants import unreserved
from llm_instances.failover import LACKING, Failover
from llm_instances.models import CONNECTION, LlmInstance
from turing.core import config_cache, db
from turing.core.problems import Problem
from turing.gateway.models import Key, RouteTarget, StoredFile

MOST_NAMED = 1000


async def holders(key: Key, ids: Iterable[str]) -> dict[str, str]:
    """Of these ids, those of the key's own files, each with the id of the instance that took it."""
    plain = [each for each in ids if each.isprintable()][:MOST_NAMED]
    rows = StoredFile.objects.filter(key=key, file_id__in=plain)
    found = await db.run(lambda: [*rows.values_list("file_id", "llm_instance")]) if plain else []
    return {file_id: str(instance_id) for file_id, instance_id in found}


async def keep_to_holders(key: Key, ids: Iterable[str], failover: Failover) -> frozenset[str]:
    """Leave in the queue the instances that can open the key's files among `ids`. Return those."""
    found = await holders(key, ids)
    for holder_id, file_id in {holder: file for file, holder in found.items()}.items():
        await keep_to_holder(file_id, holder_id, failover)
    return frozenset(found)


async def keep_to_holder(file_id: str, holder_id: str, failover: Failover) -> None:
    """Put a file's own instance first, and after it only those of the same account."""
    holder = await config_cache.cached(("file holder", holder_id), partial(_load, holder_id))
    is_queued = any(connection.id == holder_id for connection in failover.connections)
    for connection in [*failover.connections]:
        if not (holder and share_files(connection, holder)):
            failover.exclude(connection, LACKING, "It does not hold the request's file.")
        elif is_queued and connection.id != holder_id:
            failover.demote(connection, LACKING, "The request's file was uploaded to another.")
    if not failover.connections:
        where = f"“{holder.title}”" if holder else "an instance that has been deleted"
        detail = (
            f"The file {file_id[:200]!r} is in the account of {where}, which this request cannot "
            "reach. Upload it again, with the model's name in the header X-Turing-Model."
        )
        raise Problem(400, "file_held_elsewhere", detail)


def share_files(one: Connection, other: Connection) -> bool:
    stores = (each.vendor.file_store(each.endpoint) for each in (one, other))
    return one.id == other.id or next(stores) == next(stores)


async def reachable(key: Key) -> list[Connection]:
    """Every enabled instance that the key may call by some name, the oldest first."""
    return await config_cache.cached(("reachable", key.pk), partial(_reachable, key))


def _reachable(key: Key) -> list[Connection]:
    direct, targets = unreserved(), RouteTarget.objects.all()
    if not key.all_models:
        direct = direct.filter(pk__in=[instance.pk for instance in key.instances.all()])
        targets = targets.filter(route__in=[*key.routes.all()])
    named = Q(pk__in=direct.values("pk")) | Q(pk__in=targets.values("instance"))
    rows = LlmInstance.objects.filter(named, enabled=True).prefetch_related(*CONNECTION)
    return [row.connection() for row in rows.order_by("created_at")]


def _load(instance_id: str) -> Connection | None:
    row = LlmInstance.objects.filter(pk=instance_id).first()
    return row.connection() if row else None
