"""Compaction items: a conversation's summary, sealed so that only its key can use it."""

import msgspec

from capabilities.messages import Json
from llm_instances.wires.openai_responses.inbound.items import new_id
from turing.core.problems import Problem
from turing.gateway.responses.sealing import SealedItems

INTRODUCTION = "The conversation so far was replaced by this summary of it:"


class _Summary(msgspec.Struct, tag="summary"):
    key_id: str
    text: str


_items = SealedItems("compaction", "turing.", _Summary)
is_sealed = _items.includes


def seal(key_id: str, text: str) -> Json:
    return _items.make(_Summary(key_id, text), id=new_id("cmp"))


def as_message(key_id: str, item: Json, where: str) -> Json:
    """The message that a sealed item stands for."""
    if (summary := _items.open(item)) and summary.key_id == key_id:
        return {"role": "user", "content": f"{INTRODUCTION}\n\n{summary.text}"}
    detail = (
        f"{where}: this compaction item was made for another key, has been changed, or is under "
        "an encryption key that Turing no longer has. Send the conversation itself."
    )
    raise Problem(400, "invalid_encrypted_content", detail)
