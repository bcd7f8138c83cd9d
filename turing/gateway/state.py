"""Remember, between requests, what a client's dialect has no field for."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

import msgspec
from cryptography.fernet import InvalidToken

from agents.models.conversation import decode_messages
from capabilities.messages import Message, ToolCall
from llm_instances.wires.dialect import ProviderState
from turing.core import backlog, db, statements
from turing.core.encryption import encrypt, keyring
from turing.gateway.models import CarriedState, Key, StoredResponse

# A shorter id, such as "call_0", recurs from one conversation to the next.
UNIQUE_ID_LENGTH = 24
_OPAQUE = re.compile(rb'"\w*(?:[sS]ignature|encrypted|reasoning|thinking)\w*"')
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Keeper(Protocol):
    """A request, which knows where its state may be kept. A place is a `digest` of its key."""

    key: Key

    def state_veto(self) -> str: ...

    async def keep_state(self, place: str, data: bytes) -> None: ...

    async def kept_state(self, places: list[str]) -> dict[str, bytes]: ...


class PendingState(backlog.Deferred):
    suffix = ".state"

    digest: str
    sealed: str
    key_id: str = ""
    end_user_id: str = ""

    def write(self) -> None:
        CarriedState.objects.bulk_create(
            [CarriedState(**msgspec.structs.asdict(self))],
            update_conflicts=True,
            unique_fields=["digest"],
            update_fields=["sealed", "end_user_id", "created_at"],
        )


class PendingOwner(backlog.Deferred):
    suffix = ".owner"

    digests: list[str]
    instance_id: str
    tokens: int

    def write(self) -> None:
        rows = [StoredResponse(each, self.instance_id, self.tokens) for each in self.digests]
        StoredResponse.objects.bulk_create(rows, ignore_conflicts=True)


async def save(keeper: Keeper, history: Sequence[Message], made: Sequence[Message]) -> str:
    """Keep a reply that calls tools, encrypted, if its provider needs something of it back.

    Returns the veto that has kept it from doing so, if one has.
    """
    if not (made[-1].calls and is_opaque(made)):
        return ""
    if not (veto := keeper.state_veto()):
        place = _call_digest(str(keeper.key.pk), _first_message_digest(history), made[-1].calls[0])
        await keeper.keep_state(place, msgspec.json.encode(made))
    return veto


def is_opaque(made: Sequence[Message]) -> bool:
    """Whether a provider needs something back that no client holds."""
    return bool(_OPAQUE.search(msgspec.json.encode([message.echo for message in made])))


async def recall(keeper: Keeper, history: Sequence[Message]) -> dict[int, list[Message]]:
    """The provider's own messages behind those of `history`, by position."""
    calling = {n: c for n, m in enumerate(history) if m.role == "assistant" and (c := m.calls)}
    if not calling:
        return {}
    key_id, opening = str(keeper.key.pk), _first_message_digest(history)
    digests = {n: _call_digest(key_id, opening, calls[0]) for n, calls in calling.items()}
    sealed = await keeper.kept_state([*digests.values()])
    found = {n: decode_messages(sealed[place]) for n, place in digests.items() if place in sealed}
    return {n: made for n, made in found.items() if _ids(made[-1]) == _ids(history[n])}


async def seal(place: str, data: bytes, key_id: str, end_user_id: str) -> None:
    """Keep data encrypted, under a `digest`."""
    await backlog.store(partial(_encrypted, place, data, key_id, end_user_id))


async def unseal(places: list[str]) -> dict[str, bytes]:
    """Whatever is still kept under these digests."""
    return await db.run(partial(_load_decrypted, places))


async def own(key_id: str, ids: Iterable[str], instance_id: str, tokens: int) -> None:
    """Record that this key made these provider-held things on this instance."""
    digests = [digest(key_id, each) for each in ids]
    await backlog.store(partial(PendingOwner, digests, instance_id, tokens))


async def not_owned(key_id: str, ids: Iterable[str]) -> list[str]:
    digests = {digest(key_id, each): each for each in ids}
    owned = await db.run(partial(StoredResponse.objects.in_bulk, list(digests)))
    return [each for place, each in digests.items() if place not in owned]


async def find(key_id: str, held: ProviderState) -> StoredResponse | None:
    """Where this state is held for this key, and its size."""
    return await db.run(StoredResponse.objects.filter(pk=digest(key_id, held.id)).first)


def _encrypted(place: str, data: bytes, key_id: str, end_user_id: str) -> PendingState:
    return PendingState(place, encrypt(data), key_id, end_user_id)


def _load_decrypted(digests: list[str]) -> dict[str, bytes]:
    found = {}
    for place, sealed in statements.values_by_key(CarriedState, digests, "sealed").items():
        with suppress(InvalidToken):
            found[place] = keyring().decrypt(sealed)
    return found


def _call_digest(key_id: str, opening: str, call: ToolCall) -> str:
    if len(call.id) >= UNIQUE_ID_LENGTH:
        return digest(key_id, call.id)
    return digest(key_id, call.id, call.name, call.arguments, opening)


def _first_message_digest(history: Sequence[Message]) -> str:
    return digest(next((message.text for message in history if message.role == "user"), ""))


def _ids(message: Message) -> set[str]:
    return {call.id for call in message.calls}


def digest(*parts: object) -> str:
    return hashlib.sha256(_encode_sorted(parts)).hexdigest()
