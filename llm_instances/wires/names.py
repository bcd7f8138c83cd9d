"""Tool names and call ids that every vendor accepts, derived so that they never change."""

import hashlib
import re
from collections.abc import Container

_LEGAL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def alias(name: str, taken: Container[str] = ()) -> str:
    if _LEGAL_NAME.fullmatch(name) and name not in taken:
        return name
    stem = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", name)
    return f"{stem[:54]}_{digest(name)}"


def digest(text: str) -> str:
    """Nine letters and digits, which is all that Mistral accepts as a call id."""
    return hashlib.sha256(text.encode()).hexdigest()[:9]
