"""How deep JSON from outside may nest."""

import gc
from itertools import compress
from typing import Any

import msgspec

MAX_DEPTH = 64
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep."

_is_container = {dict, list}.__contains__


def is_too_deep(value: Any) -> bool:
    """A long conversation has tens of thousands of values, so each step is a loop in C."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (containers := [*compress(level, map(_is_container, map(type, level)))]):
            return False
        level = gc.get_referents(*containers)  # all that they hold
    return True


def decode(text: str | bytes) -> Any:
    """Raises `ValueError`."""
    try:
        value = msgspec.json.decode(text)
    except RecursionError:
        raise ValueError(f"it is {TOO_DEEP}") from None
    if is_too_deep(value):
        raise ValueError(f"it is {TOO_DEEP}")
    return value
