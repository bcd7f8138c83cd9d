"""Secrets go out as `${VARIABLE}`, and come back from the environment."""

import os
import re
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from turing.core.masking import is_mask
from turing.manifest.errors import ConfigError, Path

_REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


@dataclass(frozen=True)
class SecretValue:
    value: str = field(repr=False)
    # The variable that the file names, if it is not set and the stored value stands in.
    unset: str = field(default="", compare=False)


def expand(text: str, stored: Any, path: Path) -> SecretValue | str:
    """Resolve `${VARIABLE}`. Empty text removes the secret; an empty variable counts as unset."""
    text = text.strip()
    if not text:
        return ""
    if not (reference := _REFERENCE.fullmatch(text)):
        if "${" in text or text.startswith("$") or is_mask(text):
            raise ConfigError(
                path, "Write the whole value as ${VARIABLE}, in letters, digits and _."
            )
        return SecretValue(text)
    name = reference[1]
    if value := os.environ.get(name, "").strip():
        if is_mask(value):
            raise ConfigError(path, f"{name} holds a mask. Set it to the secret itself.")
        return SecretValue(value)
    if not isinstance(stored, SecretValue):
        raise ConfigError(
            path, f"{name} is not set, and no secret is stored. Set it, and apply again."
        )
    return SecretValue(stored.value, unset=name)


def setting(value: Any, stored: Any, path: Path) -> Any:
    """Resolve a `${VARIABLE}` that stands for something public, such as a URL."""
    if not (isinstance(value, str) and (reference := _REFERENCE.fullmatch(value))):
        return value
    if found := os.environ.get(reference[1], "").strip() or stored:
        return found
    raise ConfigError(path, f"{reference[1]} is not set. Set it, and apply again.")


def unset_variables(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [name for inner in value.values() for name in unset_variables(inner)]
    return [value.unset] if isinstance(value, SecretValue) and value.unset else []


def revealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: revealed(inner) for name, inner in value.items()}
    return value.value if isinstance(value, SecretValue) else value


def concealed(value: Any, words: tuple[str, ...], taken: set[str]) -> Any:
    """Replace each secret with a `${VARIABLE}` of its own, named after `words`."""
    if isinstance(value, dict):
        return {name: concealed(inner, (*words, name), taken) for name, inner in value.items()}
    if not isinstance(value, SecretValue):
        return value
    text = " ".join(word for word in words if word not in ("gates", "configJson", "env"))
    return f"${{{variable_name(text, taken)}}}"


def variable_name(words: str, taken: set[str]) -> str:
    """A name that is not yet `taken`, to which it is added."""
    stem = re.sub(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])", "_", words).upper()
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    name = next(name for name in names if name not in taken)
    taken.add(name)
    return name
