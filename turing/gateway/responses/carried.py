"""Reasoning items that carry the state of a tool call, for a response that is not stored.

The client sends one back with the call's output, as it would a provider's encrypted reasoning.
What it holds is named by digests of its key, so it is of no use to another.
"""

import msgspec

from capabilities.messages import Json
from turing.gateway.responses.sealing import SealedItems


class _State(msgspec.Struct, tag="state"):
    by_place: dict[str, msgspec.Raw]


_items = SealedItems("reasoning", "turing.state.", _State)
is_sealed = _items.includes


def seal(place: str, data: bytes) -> Json:
    return _items.make(_State({place: msgspec.Raw(data)}), summary=[])


def unseal(items: list[Json]) -> dict[str, bytes]:
    """What they hold, by place. One that no longer opens is as good as left out."""
    states = filter(None, map(_items.open, items))
    return {place: bytes(data) for state in states for place, data in state.by_place.items()}
