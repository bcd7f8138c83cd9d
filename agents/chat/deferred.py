"""The tools that a model has to search for, and those that a conversation has found so far."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from capabilities.messages import Message, ToolCall, ToolResult, ToolSpec
from capabilities.plan import Plan

# Past this many, the tools that were found or called longest ago have to be found again.
MOST_LOADED = 64


class DeferredTools:
    def __init__(self, plan: Plan, specs: Iterable[ToolSpec]) -> None:
        self.plan = plan
        self.specs = {spec.name: spec for spec in specs}
        sent = self.specs.values() if plan.provider_searches_tools else ()
        self._marked = [replace(spec, deferred=True) for spec in sent]

    def to_send(self, messages: Sequence[Message], beside: int) -> list[ToolSpec]:
        """Those that go in a request which has `beside` other tools."""
        if self._marked:
            # The provider loads again what its own searches found, and knows of no others.
            origin = self.plan.target.origin
            known = set(_used(m for m in messages if not (m.echo and m.echo.origin == origin)))
            return [self.specs[s.name] if s.name in known else s for s in self._marked]
        used = [name for name in _used(messages) if name in self.specs]
        most = self.plan.target.abilities.max_tools
        room = min(MOST_LOADED, max(most - beside, 0)) if most else MOST_LOADED
        latest = list(dict.fromkeys(reversed(used)))[:room]
        # In the order in which they came, so that the list changes as little as it can.
        return [self.specs[name] for name in dict.fromkeys(used) if name in latest]


def _used(messages: Iterable[Message]) -> Iterator[str]:
    """The name of each tool that was found or called. A search's best match comes last."""
    for message in messages:
        for part in message.parts:
            if isinstance(part, ToolResult):
                yield from reversed(part.found_tools)
            elif isinstance(part, ToolCall):
                yield part.name
