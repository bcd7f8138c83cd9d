"""Write and read saved responses. Each row holds one turn, so a chain costs only its content."""

import asyncio
import uuid
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import msgspec
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from capabilities.messages import Json
from llm_instances.wires.fields import without
from turing.core import backlog, statements
from turing.core.encryption import encrypt, keyring
from turing.core.problems import Problem
from turing.gateway.models import CarriedState, SavedName, SavedResponse
from turing.gateway.state import digest

# A continued response is kept afresh, but a busy chain is not rewritten on every turn.
RENEW_AFTER = timedelta(hours=1)
BATCH = 500
LARGE_BYTES = 2**20  # encrypting more would hold up the other requests

_CHAIN = """
    WITH RECURSIVE chain (id, parent_id, depth) AS (
        SELECT saved.id, saved.parent_id, 0
        FROM gateway_savedname AS name
        JOIN gateway_savedresponse AS saved ON saved.id = name.response_id
        WHERE name.digest = %s
        UNION ALL
        SELECT saved.id, saved.parent_id, chain.depth + 1
        FROM chain JOIN gateway_savedresponse AS saved ON saved.id = chain.parent_id
    )
    SELECT saved.id, saved.parent_id, saved.end_user_id, saved.sealed_turn, saved.used_at
    FROM chain JOIN gateway_savedresponse AS saved ON saved.id = chain.id
    ORDER BY chain.depth DESC
"""


class Turn(msgspec.Struct, omit_defaults=True):
    """What one request added to its conversation. References in `input` stay references."""

    input: list[Json]
    output: list[Json]
    instance_id: str = ""  # whose own output it is, if it was not translated
    held_id: str = ""  # of a response that it goes on from, which only the provider holds
    state: list[str] = []  # the digests of what was kept for its tool calls


@dataclass
class Saved:
    """A row, decrypted on demand."""

    row: SavedResponse

    @cached_property
    def turn(self) -> Turn:
        return msgspec.json.decode(_open(self.row.sealed_turn), type=Turn)

    def response(self) -> Json:
        rest = msgspec.json.decode(_open(self.row.sealed_response), type=Json)
        return rest | {"output": self.turn.output}


class PendingResponse(backlog.Deferred):
    suffix = ".response"

    fields: dict[str, str]
    digests: list[str]
    renews: list[str]

    def write(self) -> None:
        _insert([self])


async def save(
    key_id: str, end_user_id: str, turn: Turn, response: Json, parent_id: str, renews: list[str]
) -> str:
    """Commit a response with whatever else is waiting, and return its row's id."""
    digests = {digest(key_id, "response", response["id"])}
    digests |= {digest(key_id, "item", item["id"]) for item in turn.output if item.get("id")}
    data = msgspec.json.encode(turn)
    fields = {
        "id": uuid.uuid4().hex,
        "parent_id": parent_id,
        "key_id": key_id,
        "end_user_id": end_user_id,
        "sealed_turn": await asyncio.to_thread(encrypt, data)
        if len(data) > LARGE_BYTES
        else encrypt(data),
        "sealed_response": encrypt(msgspec.json.encode(without(response, "output"))),
    }
    pending = PendingResponse(fields, [*digests], renews)
    await backlog.write(_insert, pending, lambda: pending)
    return fields["id"]


def find(key_id: str, response_id: str) -> Saved | None:
    row = _unexpired().filter(names=digest(key_id, "response", response_id)).first()
    return Saved(row) if row else None


def chain(key_id: str, response_id: str) -> list[Saved]:
    """A response and those before it, oldest first, as far back as they are still stored."""
    rows = list(SavedResponse.objects.raw(_CHAIN, [digest(key_id, "response", response_id)]))
    return [*map(Saved, rows)] if rows and rows[-1].used_at > _expiry() else []


def holding(key_id: str, item_ids: Collection[str]) -> dict[str, str]:
    """By item id, the id of the row whose output has that item."""
    ids = {digest(key_id, "item", each): each for each in item_ids}
    return {ids[pk]: name.response_id for pk, name in SavedName.objects.in_bulk(ids).items()}


def in_bulk(key_id: str, row_ids: Collection[str]) -> list[Saved]:
    rows = _unexpired().filter(key_id=key_id).defer("sealed_response").in_bulk(row_ids)
    return [*map(Saved, rows.values())]


def delete(saved: Saved) -> None:
    CarriedState.objects.filter(pk__in=saved.turn.state).delete()
    SavedResponse.objects.filter(pk=saved.row.pk).only("pk").delete()


def delete_expired() -> int:
    expired, deleted = SavedResponse.objects.filter(used_at__lte=_expiry()), 0
    while ids := list(expired.values_list("pk", flat=True)[:BATCH]):
        expired.filter(pk__in=ids).only("pk").delete()
        deleted += len(ids)
    return deleted


def _insert(group: Sequence[PendingResponse]) -> None:
    statements.insert_many(SavedResponse, [pending.fields for pending in group], "DO NOTHING")
    # Some hosts give the same id twice. It then names the newer.
    names = {each: pending.fields["id"] for pending in group for each in pending.digests}
    statements.insert_many(
        SavedName,
        [{"digest": each, "response_id": names[each]} for each in sorted(names)],
        "(digest) DO UPDATE SET response_id = excluded.response_id",
    )
    renewed = sorted({each for pending in group for each in pending.renews})
    for start in range(0, len(renewed), BATCH):
        rows_due = SavedResponse.objects.filter(pk__in=renewed[start : start + BATCH])
        rows_due.update(used_at=timezone.now())


def _unexpired() -> QuerySet[SavedResponse]:
    return SavedResponse.objects.filter(used_at__gt=_expiry())


def _expiry() -> datetime:
    return timezone.now() - timedelta(days=settings.RESPONSE_DAYS)


def _open(sealed: str) -> bytes:
    with suppress(InvalidToken):
        return keyring().decrypt(sealed)
    detail = (
        "A stored response is under an encryption key that Turing no longer has. Send the whole "
        "conversation instead, or have an operator add that key to TURING_ENCRYPTION_KEYS."
    )
    raise Problem(400, "previous_response_not_found", detail)
