"""Gemini answers with a list or a bare choice. Other vendors' answers must be objects."""

from contextlib import suppress

import msgspec

from capabilities.messages import Json
from llm_instances.wires.fields import only, without

ENUM_TEXT = "text/x.enum"


class _Box(msgspec.Struct, forbid_unknown_fields=True):
    answer: msgspec.Raw


def needs_box(schema: Json) -> bool:
    return schema.get("type") in ("array", "string", "integer", "number", "boolean")


def boxed(schema: Json) -> Json:
    """The schema of an object that holds one such answer. References still find their targets."""
    shared = only(schema, "$defs", "definitions")
    inner = {"answer": without(schema, "$schema", *shared)}
    return {"type": "object", "properties": inner, "required": ["answer"], **shared}


def unboxed(text: str, *, as_enum: bool) -> str:
    """What the box holds. Any other text stays as it is."""
    with suppress(ValueError, RecursionError):
        answer = bytes(msgspec.json.decode(text, type=_Box).answer)
        return str(msgspec.json.decode(answer)) if as_enum else answer.decode()
    return text
