"""How much a host embeds or reranks at once: what is declared, and what its refusals show."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from llm_instances.connection import Connection
from llm_instances.wires.causes import Cause, overfull_batch, overlong_text, stated_batch_size
from llm_instances.wires.errors import ProviderError

Text = str | list[int]  # or its token numbers
Texts = Sequence[Text]
T = TypeVar("T", str, list[int], Text)

# No host refuses a text for its length below this.
SHORTEST_CUT = 100
# A host may be given more room, so what was learned is tried again.
REMEMBERED_SECONDS = 3600
MOST_REMEMBERED = 1000


@dataclass(frozen=True)
class Room:
    """The most texts in a request, and the most characters in each."""

    texts: int
    characters: float = math.inf

    def pieces(self, text: T) -> list[T]:
        """A text in as few even pieces as fit."""
        if len(text) <= self.characters:
            return [text]
        size = math.ceil(len(text) / math.ceil(len(text) / self.characters))
        return [text[start : start + size] for start in range(0, len(text), size)]

    def shortened(self, refused: Texts) -> "Room | None":
        longest = max(map(len, refused))
        return replace(self, characters=longest * 2 // 3) if longest > SHORTEST_CUT else None

    def after(self, error: ProviderError, batch: Texts, *, may_cut: bool) -> "Room | None":
        """A smaller room in which the refused batch may pass, or None if size is not the cause."""
        if error.cause not in (Cause.BAD_REQUEST, Cause.CONTEXT_OVERFLOW):
            return None
        count = len(batch)
        fewer = replace(self, texts=count // 2) if count > 1 else None
        if fewer and overfull_batch(error.message):
            stated = stated_batch_size(error.message)
            return replace(self, texts=stated) if 0 < stated < count else fewer
        shorter = self.shortened(batch) if may_cut else None
        if is_too_long(error):
            return shorter or (fewer if may_cut else None)
        # Hosts word their limits in endless ways, and a refusal costs nothing, so both are tried.
        # A gateway client's refusal is its own to read.
        return (fewer or shorter) if may_cut or error.status == 413 else None


def is_too_long(error: ProviderError) -> bool:
    return error.cause is Cause.CONTEXT_OVERFLOW or overlong_text(error.message)


# Each process learns for itself. By instance, host and model: the room, and until when it holds.
_learned: dict[tuple[str, str, str], tuple[Room, float]] = {}


def room_of(connection: Connection, most_texts: int) -> Room:
    """What the operator or the protocol declares, narrowed by what has been learned."""
    abilities = connection.target.abilities
    texts = min(most_texts, abilities.max_embedding_texts or most_texts)
    declared = Room(texts, abilities.max_embedding_characters or math.inf)
    known, until = _learned.get(_key(connection), (declared, 0))
    if until < time.monotonic():
        return declared
    return Room(min(declared.texts, known.texts), min(declared.characters, known.characters))


def remember(connection: Connection, room: Room) -> None:
    """Keep a room in which a whole job has passed. One in which it failed shows nothing."""
    if len(_learned) >= MOST_REMEMBERED:
        _learned.clear()
    _learned[_key(connection)] = room, time.monotonic() + REMEMBERED_SECONDS


def _key(connection: Connection) -> tuple[str, str, str]:
    return connection.id, connection.base_url, connection.endpoint.model
