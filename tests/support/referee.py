"""What the mock providers share: strict checks by an SDK's types, and text in pieces."""

from collections.abc import Iterable
from functools import cache


def validate(params, body):
    """Raise unless `body` fits `params`, a TypedDict of OpenAI's or Anthropic's SDK."""
    _drain(_adapter(params).validate_python(body, extra="forbid", strict=True))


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
