"""What the mock providers share: strict checks by an SDK's types, and text in pieces."""

from collections.abc import Iterable
from functools import cache


def validate(params, body):
    """Raise unless `body` fits `params`, a TypedDict of OpenAI's or Anthropic's SDK."""
    _drain(_adapter(params).validate_python(body, extra="forbid", strict=True))


def typed(model, reply):
    """A mock's reply, once the SDK's response type has accepted it, field for field."""
    model.model_validate(reply, extra="forbid")
    return reply


def uploaded(name, data, purpose):
    """OpenAI's reply to an upload."""
    from openai.types import FileObject

    file = {"id": name, "object": "file", "bytes": len(data), "created_at": 1, "purpose": purpose}
    return typed(FileObject, file | {"filename": f"{name}.jsonl", "status": "processed"})


def pieces(text):
    """A short text in thirds, and a long one in deltas as small as a model's."""
    size = 4 if len(text) > 500 else len(text) // 3 + 1
    return [text[at : at + size] for at in range(0, len(text), size)]


@cache
def _adapter(params):
    from pydantic import TypeAdapter

    return TypeAdapter(params)


def _drain(value):
    """The SDKs' `Iterable` fields are validated only as they are read."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        for inner in value.values() if isinstance(value, dict) else value:
            _drain(inner)
