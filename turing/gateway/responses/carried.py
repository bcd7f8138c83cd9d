"""Reasoning items that carry the state of a tool call, for a response that is not stored.

The client sends one back with the call's output, as it would a provider's encrypted reasoning.
What it holds is named by digests of its key, so it is of no use to another.
"""

from contextlib import suppress

import msgspec
from cryptography.fernet import InvalidToken

from capabilities.messages import Json
from turing.core.encryption import keyring

# It tells ours from a provider's own. Clients may drop an item's id.
PREFIX = "turing.state."


class _State(msgspec.Struct, tag="state"):
    by_place: dict[str, msgspec.Raw]


def seal(place: str, data: bytes) -> Json:
    sealed = keyring().encrypt(msgspec.json.encode(_State({place: msgspec.Raw(data)}))).decode()
    return {"type": "reasoning", "summary": [], "encrypted_content": PREFIX + sealed}


def is_sealed(item: Json) -> bool:
    return item.get("type") == "reasoning" and str(item.get("encrypted_content")).startswith(PREFIX)


def unseal(items: list[Json]) -> dict[str, bytes]:
    """What they hold, by place. One that no longer opens is as good as left out."""
    found: dict[str, bytes] = {}
    for item in items:
        with suppress(InvalidToken, ValueError):
            opened = keyring().decrypt(item["encrypted_content"].removeprefix(PREFIX))
            state = msgspec.json.decode(opened, type=_State)
            found |= {place: bytes(data) for place, data in state.by_place.items()}
    return found
