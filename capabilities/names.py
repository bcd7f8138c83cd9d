"""Messages name a capability with its key, which programs need and pages leave out."""

import re

from capabilities.descriptor import Capability, Provider
from capabilities.registry import registry

_MAKERS = {
    Provider.ANTHROPIC: "Anthropic",
    Provider.GEMINI: "Gemini",
    Provider.BEDROCK: "Bedrock",
    Provider.OPENAI: "OpenAI",
    Provider.TURING: "Turing",
}
_BRACKETED = re.compile(r" \(([\w-]+)\)")


def plain_name(capability: Capability) -> str:
    """Its label, with its maker if another has the same label."""
    label, maker = capability.label, _MAKERS.get(capability.provider)
    is_shared = sum(each.label == label for each in registry().values()) > 1
    return f"{label} ({maker})" if is_shared and maker else label


def plain_names() -> dict[str, str]:
    return {each.full_name: plain_name(each) for each in registry().values()}


def without_keys(text: str) -> str:
    for key in _BRACKETED.findall(text or ""):
        if capability := registry().get(key):
            text = text.replace(capability.full_name, plain_name(capability))
    return text
