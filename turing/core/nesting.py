"""How deep JSON from outside may nest."""

from typing import Any

import msgspec

MAX_DEPTH = 64
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep."

_CONTAINERS = frozenset({dict, list})


def is_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in _CONTAINERS
        ]
        if not level:
            return False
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
