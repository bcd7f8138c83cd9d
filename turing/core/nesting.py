"""How deep JSON from outside may nest."""

import gc
from itertools import compress
from typing import Any

import msgspec

MAX_DEPTH = 64
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep."

_is_container = {dict, list}.__contains__


def is_too_deep(value: Any, *, just_parsed: bool = False) -> bool:
    """Whether JSON nests past `MAX_DEPTH`. Each level is one loop in C, as bodies can be huge.

    In what was `just_parsed`, only lists and objects hold anything, so none need be picked out.
    """
    level = [value]
    for _ in range(MAX_DEPTH):
        level = gc.get_referents(*(level if just_parsed else _containers(level)))  # all they hold
        if not level:
            return False
    return bool(_containers(level))


def field_names(value: Any) -> set[str]:
    """The names in all of its objects, at any depth. Each level is a loop in C."""
    names: set[str] = set()
    level = [value]
    while containers := _containers(level):
        names.update(*filter(dict.__instancecheck__, containers))
        level = gc.get_referents(*containers)
    return names


def decode(text: str | bytes) -> Any:
    """Parse JSON. Raises `ValueError` if it is malformed or nested too deeply."""
    try:
        value = msgspec.json.decode(text)
    except RecursionError:
        raise ValueError(f"it is {TOO_DEEP}") from None
    if is_too_deep(value, just_parsed=True):
        raise ValueError(f"it is {TOO_DEEP}")
    return value


def _containers(values: list[Any]) -> list[Any]:
    return [*compress(values, map(_is_container, map(type, values)))]
