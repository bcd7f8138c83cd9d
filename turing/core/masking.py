"""Keep secrets out of whatever is shown."""

from collections.abc import Sequence
from typing import Any

MASK = "********"


def is_mask(value: object) -> bool:
    """Whether a form sent back the placeholder that stood for a secret."""
    return isinstance(value, str) and len(value) >= 3 and not value.strip("*•")


def scrub(value: Any, secrets: Sequence[str]) -> Any:
    """A copy of some JSON with each secret masked wherever it appears."""
    if isinstance(value, str):
        for secret in secrets:
            # A dummy key such as "x" or "ollama" is also a piece of many ordinary words.
            if len(secret) >= 8 or value.rpartition(" ")[2] == secret:
                value = value.replace(secret, MASK)
        return value
    if isinstance(value, dict):
        return {name: scrub(item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [scrub(item, secrets) for item in value]
    return value
