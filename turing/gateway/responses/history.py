"""Turn `previous_response_id` and item references back into the items that they stand for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from capabilities.messages import Json
from llm_instances.wires.dialect import encode
from llm_instances.wires.openai_responses.inbound.items import MARK, is_reference
from turing.core.problems import Problem
from turing.gateway.responses import store
from turing.gateway.responses.store import Saved, Turn

# An item that came without an id of its own is named by its row, and its place there.
_PLACE = re.compile(rf"item{MARK}([0-9a-f]{{32}})_\d+")


class Missing(Problem):
    """A request names something that its key has not stored."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(400, code, detail)


class Entry(NamedTuple):
    """An item of a conversation."""

    item: Json
    maker: str = ""  # the id of the instance whose own output it is, if it was not translated
    place: str = ""  # an id for it, if it is stored


@dataclass(frozen=True)
class History:
    """A conversation up to some point, and what the next turn inherits from it."""

    entries: list[Entry] = field(default_factory=list)
    row_id: str = ""  # of its last response
    end_user_id: str = ""
    instance_id: str = ""  # whose own output its last response is
    held_id: str = ""  # of a response before these entries, which only the provider holds
    renews: list[str] = field(default_factory=list)  # rows that it rests on, and that are ageing
    is_stored: bool = True  # all of it, so that no connection has to remember it

    @property
    def items(self) -> list[Json]:
        return [entry.item for entry in self.entries]


def load(key_id: str, response_id: str) -> History | None:
    """The conversation that ends with this response, in three queries at most."""
    if not (chain := store.chain(key_id, response_id)):
        return None
    if chain[0].row.parent_id:
        detail = (
            "previous_response_id: an earlier response of this conversation was deleted, has "
            "expired or was never stored. Send the whole conversation instead."
        )
        raise Problem(400, "previous_response_not_found", detail)
    last = chain[-1]
    before = History(
        row_id=last.row.pk,
        end_user_id=last.row.end_user_id,
        instance_id=last.turn.instance_id,
        held_id=chain[0].turn.held_id,
        renews=_ageing(chain),
    )
    return extended(key_id, before, [e for saved in chain for e in entries_of(saved)], "")


def extended(key_id: str, history: History, entries: list[Entry], where: str) -> History:
    """The history with more entries, whose references are looked up. `where` is their field."""
    named = {n: str(e.item.get("id")) for n, e in enumerate(entries) if is_reference(e.item)}
    if not named:
        return replace(history, entries=[*history.entries, *entries])
    wanted = set(named.values())
    found = {id: entry for id, entry in _by_id(history.entries) if id in wanted}
    rows = _rows_with(key_id, wanted - found.keys())
    found |= {id: e for saved in rows for id, e in _by_id(entries_of(saved)) if id in wanted}
    entries = entries.copy()
    for n, id in named.items():
        if id not in found:
            raise _no_item(f"{where}.{n}" if where else "previous_response_id", id)
        entries[n] = found[id]._replace(place=entries[n].place)
    # A short body can name one large item many times.
    sizes = {id: len(encode(entry.item)) for id, entry in found.items()}
    check_size(sum(sizes[id] for id in named.values()))
    renews = history.renews + _ageing(rows)
    return replace(history, entries=[*history.entries, *entries], renews=renews)


def entries_of(saved: Saved) -> list[Entry]:
    entries = [*map(Entry, saved.turn.input), *made_in(saved.turn)]
    stem = f"item{MARK}{saved.row.pk}"
    return [Entry(item, maker, f"{stem}_{n}") for n, (item, maker, _) in enumerate(entries)]


def made_in(turn: Turn) -> list[Entry]:
    """A turn's output, less any item that holds nothing but its id."""
    return [Entry(item, turn.instance_id) for item in turn.output if not is_reference(item)]


def check_size(size: int) -> None:
    if size > (most := settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
        detail = (
            f"With its stored items, the request is over {most >> 20} MB. Compact an earlier "
            "response with /v1/responses/compact, or start a new conversation."
        )
        raise Problem(413, "too_large", detail)


def _rows_with(key_id: str, item_ids: set[str]) -> list[Saved]:
    row_ids = {found[1] for id in item_ids if (found := _PLACE.fullmatch(id))}
    return store.in_bulk(key_id, row_ids.union(store.holding(key_id, item_ids).values()))


def _by_id(entries: Iterable[Entry]) -> Iterator[tuple[str, Entry]]:
    for entry in entries:
        if not is_reference(entry.item):
            yield from ((str(id), entry) for id in (entry.item.get("id"), entry.place) if id)


def _ageing(rows: list[Saved]) -> list[str]:
    due = timezone.now() - store.RENEW_AFTER
    return [saved.row.pk for saved in rows if saved.row.used_at < due]


def _no_item(where: str, item_id: str) -> Problem:
    return Missing("item_not_found", f"{where}: this key has no item {item_id[:200]!r}.")
