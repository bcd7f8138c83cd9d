"""Reasoning items that carry the state of a tool call, for a response that is not stored.

The client sends one back with the call's output, as it would a provider's encrypted reasoning.
What it holds is named by digests of its key, so it is of no use to another. The call's id
is marked, so a client that leaves the item out is told.
"""

from dataclasses import replace

import msgspec

from capabilities.messages import Json
from llm_instances.wires.openai_responses.inbound.items import has_reasoning, runs_by_author
from llm_instances.wires.openai_responses.inbound.marks import CALL_MARK, is_marked, unmarked
from turing.gateway.responses.history import History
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


def is_in(items: list[Json]) -> bool:
    """Whether any item is sealed, or has a marked id. Every request asks, so it is one pass."""
    for item in items:
        if "call_id" in item:
            if str(item["call_id"]).endswith(CALL_MARK):
                return True
        elif "encrypted_content" in item and is_sealed(item):
            return True
    return False


def taken_out(known: History) -> History:
    """The conversation as a model is sent it: with no sealed item, and no mark on an id."""
    entries = [e._replace(item=unmarked(e.item)) for e in known.entries if not is_sealed(e.item)]
    return replace(known, entries=entries)


def calls_with_state(items: list[Json]) -> frozenset[str]:
    """The ids of the last reply's marked calls, unless providers' own reasoning is sent back."""
    items = [item for item in items if not is_sealed(item)]
    replies = [run for from_model, run in runs_by_author(items) if from_model]
    if not replies or any(map(has_reasoning, items)):
        return frozenset()
    return frozenset(unmarked(item)["call_id"] for item in replies[-1] if is_marked(item))
