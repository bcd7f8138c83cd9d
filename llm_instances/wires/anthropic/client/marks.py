"""Telling what the gateway wrote from what Claude did. Claude refuses the former."""

import re
from base64 import b64encode

from capabilities.messages import File, Json

# Stands where Claude puts a signature or encrypted content.
UNSIGNED = "turing-unsigned"
CALL_PREFIX = "srvtoolu_turing_"

_BILLING = "x-anthropic-billing-header:"
_INLINE_FILE = re.compile(r"\n\n!?\[([^\]\n]*)\]\(data:[^;\s]*;base64,[A-Za-z0-9+/=]*\)\n\n")


def is_ours(block: Json) -> bool:
    """Also true of thinking whose signature a client has let go."""
    if block["type"] == "thinking":
        return block.get("signature") in (UNSIGNED, "", None)
    return str(block.get("id") or block.get("tool_use_id")).startswith(CALL_PREFIX)


def is_claudes_thinking(block: Json) -> bool:
    return block["type"] in ("thinking", "redacted_thinking") and not is_ours(block)


def as_link(file: File) -> str:
    """A reply has no block for a file, so it goes as Markdown."""
    name = re.sub(r"[\[\]\n]", " ", file.name or file.media_type)
    data = f"data:{file.media_type};base64,{b64encode(file.data).decode()}"
    link = f"[{name}]({file.url if file.url and not file.data else data})"
    return f"\n\n!{link}\n\n" if file.is_image else f"\n\n{link}\n\n"


def without_files(text: str) -> str:
    """As text, a file's bytes would fill the model's context and tell it nothing."""
    return _INLINE_FILE.sub(r"\n\n[You made the file '\1'.]\n\n", text)


def without_billing_line(text: str) -> str:
    """Claude Code's first line changes with each request, which defeats other vendors' caches."""
    return text.partition("\n")[2].lstrip("\n") if text.startswith(_BILLING) else text
