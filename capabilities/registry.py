"""Every capability that this install knows."""

from collections.abc import Mapping
from functools import cache

from capabilities import endpoint_gates, newer_tools
from capabilities.descriptor import Capability, Kind
from capabilities.plugins import discover
from capabilities.target import Target

# The keys, and the kinds of key, that are no capability's and do not read as words.
OTHER_LABELS = {
    "mcp": "MCP server",
    "knowledge": "Knowledge base",
    "container-files": "Attachments for code",
    "pdf-input": "PDF input",
    "result-size": "The result of",
}
# Its veto also binds Turing's own storing, so it has a row whatever the vendor.
STORING = "stored-completions"


@cache
def registry() -> Mapping[str, Capability]:
    known: dict[str, Capability] = {}
    for capability in discover(Capability, "capabilities.catalog", "turing.capabilities"):
        if known.setdefault(capability.key, capability) is not capability:
            raise ValueError(f"Two capabilities have the key {capability.key!r}.")
    return known


def find(key: str) -> Capability | None:
    """A capability of the registry, an endpoint's gate, or that of a tool that is newer."""
    return registry().get(key) or endpoint_gates.DECLARED.get(key) or newer_tools.declared(key)


def of_kind(kind: Kind) -> list[Capability]:
    return [capability for capability in registry().values() if capability.kind is kind]


def with_needed_tools(tool: Capability) -> tuple[str, ...]:
    """The picks that make a tool fire: its own key, and those of the tools that it runs in."""
    return tool.key, *(key for key in tool.implies if registry()[key].kind is Kind.TOOL)


def is_offered(capability: Capability, target: Target) -> bool:
    """Whether a chat request to this target can ask for it."""
    return capability.key not in endpoint_gates.DECLARED and capability.fits(target)


def offered_on(target: Target) -> list[Capability]:
    return [capability for capability in rows_for(target) if is_offered(capability, target)]


def has_row(capability: Capability, target: Target) -> bool:
    """Whether an operator can gate it on this target."""
    in_gateway = STORING, *map(endpoint_gates.KEYS.get, target.media)
    return capability.key in in_gateway or is_offered(capability, target)


def rows_for(target: Target) -> list[Capability]:
    newer = filter(None, map(newer_tools.declared, sorted(target.gates)))
    known = *registry().values(), *endpoint_gates.DECLARED.values(), *newer
    return [capability for capability in known if has_row(capability, target)]


def label_of(key: str) -> str:
    """What people call a verdict's key, which may be an input's or an attached tool's."""
    if capability := registry().get(key) or endpoint_gates.DECLARED.get(key):
        return capability.label
    kind, _, name = key.partition(":")
    words = OTHER_LABELS.get(kind) or kind.replace("-", " ").capitalize()
    return f"{words} {name}".strip()
