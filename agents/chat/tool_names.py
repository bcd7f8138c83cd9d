"""Give each of an agent's tools a name of its own, which is all that a model knows it by."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from msgspec import structs

from agents.tools.base import Attachment, ServerTools
from agents.tools.registry import tool_names
from capabilities.verdicts import conflict


def with_unique_names(
    attachments: Sequence[Attachment], picks: Iterable[str]
) -> Iterator[Attachment]:
    """Rename a server's tool whose name is taken, and withhold any other such tool."""
    taken = tool_names(picks)
    for number, attachment in enumerate(list(_prefixed(attachments, taken))):
        attached = attachment.attached
        if twins := taken.intersection(attached.tool_names):
            clash = conflict(
                f"{attached.label} is withheld: another tool is already called {min(twins)}.",
                "Rename one of the two.",
            )
            attached = replace(attached, key=f"{attached.key}:{number}", obstacle=clash)
        taken.update(attached.tool_names)
        yield replace(attachment, attached=attached)


def _prefixed(attachments: Sequence[Attachment], own: Set[str]) -> Iterator[Attachment]:
    """Rename each server's tool whose name is shared to `slug_name`. Other tools keep theirs."""
    uses = Counter(own)
    for found in attachments:
        uses.update(found.claims if isinstance(found, ServerTools) else found.attached.tool_names)
    shared, taken = {name for name, count in uses.items() if count > 1}, set(uses)
    for found in attachments:
        yield from _renamed(found, shared, taken) if isinstance(found, ServerTools) else [found]


def _renamed(server: ServerTools, shared: Set[str], taken: set[str]) -> Iterator[Attachment]:
    tools = []
    for tool in server.tools:
        own = name = tool.spec.name
        while own in shared and name in taken:
            name = f"{server.slug}_{name}"
        taken.add(name)
        spec = structs.replace(tool.spec, name=name)
        tools.append(replace(tool, spec=spec, aliases=server.aliases(own)))
    attached = replace(server.attached, tool_names=tuple(tool.spec.name for tool in tools))
    yield replace(server, attached=attached, tools=tuple(tools))
    yield from (Attachment(attached, ()) for attached in server.withheld)
