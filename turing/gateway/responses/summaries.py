"""Compaction items: a conversation's summary, sealed so that only its key can use it."""

from contextlib import suppress

import msgspec
from cryptography.fernet import InvalidToken

from capabilities.messages import Json
from llm_instances.wires.openai_responses.inbound.items import new_id
from turing.core.encryption import keyring
from turing.core.problems import Problem

# It tells ours from a provider's own, which pass through. Clients may drop an item's id.
PREFIX = "turing."
INTRODUCTION = "The conversation so far was replaced by this summary of it:"


class _Summary(msgspec.Struct, tag="summary"):
    key_id: str
    text: str


def seal(key_id: str, text: str) -> Json:
    sealed = keyring().encrypt(msgspec.json.encode(_Summary(key_id, text))).decode()
    return {"type": "compaction", "id": new_id("cmp"), "encrypted_content": PREFIX + sealed}


def is_sealed(item: Json) -> bool:
    is_compaction = item.get("type") == "compaction"
    return is_compaction and str(item.get("encrypted_content")).startswith(PREFIX)


def as_message(key_id: str, item: Json, where: str) -> Json:
    """The message that a sealed item stands for."""
    with suppress(InvalidToken, ValueError):
        opened = keyring().decrypt(item["encrypted_content"].removeprefix(PREFIX))
        if (summary := msgspec.json.decode(opened, type=_Summary)).key_id == key_id:
            return {"role": "user", "content": f"{INTRODUCTION}\n\n{summary.text}"}
    detail = (
        f"{where}: this compaction item was made for another key, has been changed, or is under "
        "an encryption key that Turing no longer has. Send the conversation itself."
    )
    raise Problem(400, "invalid_encrypted_content", detail)
