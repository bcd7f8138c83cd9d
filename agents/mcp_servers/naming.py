"""Distinct names for tools that servers have named alike."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace

from msgspec import structs

from agents.tools.base import Attachment, Tool
from capabilities.ask import Attached


@dataclass(frozen=True, kw_only=True)
class Offer(Attachment):
    """One server's tools, for one agent."""

    slug: str
    # Its tools' names even while it is down, so that an outage renames nobody else's.
    claims: Sequence[str]
    # Tools that are asked for and cannot be given, each with a verdict of its own.
    withheld: Sequence[Attached] = ()


def told_apart(attachments: Sequence[Attachment], own: Set[str]) -> Iterator[Attachment]:
    """A server's tool whose name is shared becomes `slug_name`. Other tools keep theirs."""
    uses = Counter(own)
    for found in attachments:
        uses.update(found.claims if isinstance(found, Offer) else found.attached.tool_names)
    taken = set(uses)

    def named(tool: Tool, slug: str) -> Tool:
        name = tool.spec.name
        if uses[name] < 2:
            return tool
        while name in taken:
            name = f"{slug}_{name}"
        taken.add(name)
        return replace(tool, spec=structs.replace(tool.spec, name=name))

    for found in attachments:
        if isinstance(found, Offer):
            tools = tuple(named(tool, found.slug) for tool in found.tools)
            names = tuple(tool.spec.name for tool in tools)
            yield replace(found, attached=replace(found.attached, tool_names=names), tools=tools)
            yield from (Attachment(attached, ()) for attached in found.withheld)
        else:
            yield found
