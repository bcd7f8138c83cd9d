"""Gates for the providers' tools that no installed package declares.

A gateway client names such a tool by its type. It has no settings, and goes only to a provider
that speaks the client's protocol, as the client wrote it.
"""

import re

from capabilities.descriptor import Capability, Kind, Provider, no_fragment

PREFIX = "new-tool:"
_TYPE = re.compile(r"[A-Za-z][A-Za-z0-9_.:$-]{0,63}|\$\w{1,63}", re.ASCII)
_WIRES = ("anthropic", "gemini", "openai-chat", "openai-responses")


def key_for(tool_type: str) -> str | None:
    """The key of a type's gate. Clients choose the types, so only a plain name gets one."""
    return PREFIX + tool_type if _TYPE.fullmatch(tool_type) else None


def declared(key: str) -> Capability | None:
    """The capability that such a key stands for."""
    tool_type = key.removeprefix(PREFIX)
    if key != key_for(tool_type):
        return None
    return Capability(
        key=key,
        label=f"New tool {tool_type}",
        description="A provider's tool that Turing does not know. Gateway clients send it as they "
        "like: Turing cannot limit its settings, and has no price for it.",
        kind=Kind.TOOL,
        provider=Provider.ANY,
        category="Newer than Turing",
        wires=dict.fromkeys(_WIRES, no_fragment),
    )
