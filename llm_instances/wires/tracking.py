"""Find what a reader leaves unread in a client's body, at any depth.

The functions of `fields` mark a field of a `Tracked` object as read, and track the objects in it.
Plain indexing marks nothing, so a field that no reader knows of is a loss by default.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from capabilities.messages import Json

# The name of the field that holds an object, and what is unread in that object.
Unread = tuple[str, Json]
# By the name of an array, which of its entries need no tracking. See `plain`.
Plain = Mapping[str, Callable[[Json], bool]]

NOTHING_PLAIN: Plain = {}


class Tracked(dict[str, Any]):
    """A shallow copy of one of a body's objects, which knows what has not been read of it."""

    __slots__ = ("ledger", "plain", "unread")
    ledger: list[Unread]  # of all the body's objects that a reader has reached
    plain: Plain
    unread: Json


def track(holder: Json, name: str, ledger: list[Unread], plain: Plain = NOTHING_PLAIN) -> Tracked:
    tracked = Tracked(holder)
    tracked.ledger, tracked.plain, tracked.unread = ledger, plain, holder.copy()
    ledger.append((name, tracked.unread))
    return tracked


def enter(holder: Tracked, name: str) -> Any:
    """Read a field, and track the object or the objects that it holds."""
    holder.unread.pop(name, None)
    value, ledger = holder.get(name), holder.ledger
    if type(value) is dict:
        value = holder[name] = track(value, name, ledger)
    elif type(value) is list:
        is_plain = holder.plain.get(name)
        value = holder[name] = [
            v if type(v) is not dict or (is_plain and is_plain(v)) else track(v, name, ledger)
            for v in value
        ]
    return value


def consume(holder: Json, *names: str) -> None:
    """Count fields as read, with all that is in them: they are carried whole, or change nothing."""
    if type(holder) is Tracked:
        unread = holder.unread
        for name in names:
            if name in unread:
                del unread[name]


def take_unread(value: Any, name: str = "") -> list[Unread]:
    """Return all that is unread in a value, which then counts as read."""
    taken = []
    for holder_name, holder in _tracked_in(value, name):
        taken.append((holder_name, holder.unread.copy()))
        holder.unread.clear()
    return taken


def take_unread_at(holder: Any, path: str) -> list[Unread]:
    """`take_unread` for the field at a dotted path, which may itself be unread."""
    *steps, name = path.split(".")
    for step in steps:
        holder = holder.get(step) if isinstance(holder, dict) else None
    if type(holder) is not Tracked:
        return []
    if name in holder.unread:
        return [("".join(steps[-1:]), {name: holder.unread.pop(name)})]
    return take_unread(holder.get(name), name)


def _tracked_in(value: Any, name: str) -> Iterator[tuple[str, Tracked]]:
    if type(value) is Tracked:
        yield name, value
        for inner_name, inner in value.items():
            yield from _tracked_in(inner, inner_name)
    elif type(value) is list:
        for inner in value:
            yield from _tracked_in(inner, name)
