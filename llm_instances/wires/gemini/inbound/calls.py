"""Know a function call again when a client sends it back, with its id or without."""

from contextlib import suppress

import msgspec
from pybase64 import b64decode, b64encode_as_string

from capabilities.messages import Json, ToolCall
from llm_instances.wires.fields import optional, required, verbatim
from llm_instances.wires.names import digest

# Many clients let a call's id go, but all keep its signature, so Turing's own holds the id. This
# is nine bytes long, so that all such signatures begin alike in base64.
_MARK = b"turing:v1"
_OURS = b64encode_as_string(_MARK)


def call_part(call: ToolCall) -> Json:
    return {
        "functionCall": {"id": call.id, "name": call.name, "args": call.arguments},
        "thoughtSignature": b64encode_as_string(_MARK + call.id.encode()),
    }


def read_call(part: Json, where: str = "") -> ToolCall:
    signature = optional(part, "thoughtSignature", str, where) or ""
    called, where = required(part, "functionCall", dict, where), f"{where}functionCall."
    name, arguments = required(called, "name", str, where), verbatim(called, "args", where) or {}
    given = optional(called, "id", str, where)
    return ToolCall(_id_in(signature) or given or made_up_id(name, arguments), name, arguments)


def made_up_id(name: str, arguments: Json) -> str:
    """An id for a call that has none, which is the same on every turn."""
    return f"call_{digest(msgspec.json.encode([name, arguments], order='sorted').decode())}"


def is_signed_by_google(part: Json) -> bool:
    signature = part.get("thoughtSignature")
    return bool(signature) and not str(signature).startswith(_OURS)


def decode_bytes(text: str) -> bytes:
    """Protobuf's base64: of either alphabet, padded or not. Raises `ValueError`."""
    text = text.replace("-", "+").replace("_", "/")
    if "\n" in text:
        text = "".join(text.split())
    return b64decode(text + "=" * (-len(text) % 4), validate=True)


def _id_in(signature: str) -> str:
    if signature.startswith(_OURS):
        with suppress(ValueError):
            return decode_bytes(signature).removeprefix(_MARK).decode()
    return ""
