"""The tools that a Plan lets through, and how a call of one becomes a result."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import msgspec

from agents.chat.deferred import DeferredTools
from agents.tools.base import Attachment, Context, Numberer, Tool, ToolError
from agents.tools.registry import executors
from capabilities.messages import File, Message, ToolCall, ToolResult, ToolSpec
from capabilities.plan import Plan
from capabilities.registry import registry
from llm_instances.usage.ledger import Payer
from turing.core import heavy
from turing.core.outbound import OutboundError

logger = logging.getLogger(__name__)

HINTED_GROUPS = 30


class Masker(Protocol):
    """What a toolbox needs of `guards.redactor.Redactor`."""

    def for_outsiders(self, text: str) -> str: ...

    def call(self, call: ToolCall, files: Sequence[File]) -> tuple[ToolCall, list[File]]: ...


@dataclass(frozen=True)
class ToolEntry:
    key: str
    function: str
    tool: Tool

    @property
    def names(self) -> set[str]:
        """All that an author may call it."""
        return {self.key, self.function, self.tool.spec.name, *self.tool.aliases} - {""}

    @property
    def origin(self) -> str:
        return self.tool.origin or self.function or self.key


class Toolbox:
    def __init__(self, plan: Plan, attachments: Sequence[Attachment]) -> None:
        self.plan = plan
        self.specs: list[ToolSpec] = []  # without those that have to be searched for
        self.searchable: list[ToolSpec] = []
        # A declared function is found by its name; a native tool that we run, by its function.
        self._entries: dict[tuple[str, str], ToolEntry] = {}
        offered = {key: executor.tools for key, executor in executors().items()}
        offered |= {attachment.attached.key: attachment.tools for attachment in attachments}
        for key in plan.active:
            capability = registry().get(key)
            for tool in offered.get(key, ()):
                entry = ToolEntry(key, capability.function if capability else "", tool)
                if capability and capability.is_native_tool:
                    self._entries[capability.function, ""] = entry
                else:
                    self._entries["", tool.spec.name] = entry
                    is_deferred = tool.spec.name in plan.deferred_tools
                    (self.searchable if is_deferred else self.specs).append(tool.spec)
        self.entries = list(self._entries.values())
        self.has_untrusted = any(entry.tool.untrusted for entry in self.entries)
        self._deferred = DeferredTools(plan, self.searchable)
        self.search_hint = _search_hint(plan, attachments) if self.searchable else ""

    def specs_for(self, messages: Sequence[Message], others: int = 0) -> list[ToolSpec]:
        """The tools to send with these messages, leaving room for a number of `others`."""
        if not self.searchable:
            return self.specs
        return self.specs + self._deferred.to_send(messages, len(self.specs) + others)

    def find(self, call: ToolCall) -> ToolEntry | None:
        return self._entries.get((call.function, "" if call.function else call.name))

    def has_effects(self, call: ToolCall) -> bool:
        return bool((entry := self.find(call)) and not entry.tool.read_only)

    async def fault(self, call: ToolCall) -> str:
        """Why the call cannot run, or "" if it can."""
        if not (entry := self.find(call)):
            names = ", ".join(spec.name for spec in self.specs) or "none"
            more = ", and those that a search finds" if self.searchable else ""
            return f"There is no tool called {call.name}. The tools are: {names}{more}."
        if call.held_for and call.held_for != entry.origin:
            return f"Not run: another tool took the name {call.name} while this call waited."
        if call.unparsed:
            return f"The arguments are not a JSON object: {call.unparsed[:200]}"
        check = partial(entry.tool.violation, call.arguments)
        is_heavy = heavy.is_heavy(msgspec.json.encode([entry.tool.spec.parameters, call.arguments]))
        violation = await heavy.run(check) if is_heavy else check()
        return violation and f"The arguments do not fit the tool's schema: {violation}"

    async def run(
        self,
        call: ToolCall,
        payer: Payer,
        files: Sequence[File],
        redactor: Masker | None,
        number: Numberer,
        uses: Counter[str],
    ) -> ToolResult:
        """Run a call. Whatever goes wrong becomes a result that the model can act on."""
        entry = self.find(call)
        try:
            if (fault := await self.fault(call)) or not entry:
                return failed(call, fault)
            if redactor and not entry.tool.in_house:
                call, files = await asyncio.to_thread(redactor.call, call, files)
            mask = redactor.for_outsiders if redactor else str
            uses[call.name] += 1
            config = self.plan.active[entry.key]
            context = Context(
                config,
                payer,
                self.plan,
                call,
                files,
                mask,
                number,
                uses[call.name],
                self.searchable,
            )
            output = await entry.tool.run(call.arguments, context)
            result = ToolResult(call.id, call.name, output.text, output.files, output.sources)
            result.empty, result.tabs = output.empty, output.tabs
            result.found_tools = output.found_tools
        except (ToolError, OutboundError) as error:
            result = failed(call, str(error))
            result.error_code = error.code if isinstance(error, ToolError) else ""
        except Exception:
            logger.exception("The tool %r failed.", call.name)
            return failed(call, "The tool failed unexpectedly.")
        result.untrusted = bool(entry and entry.tool.untrusted)
        return result


def _search_hint(plan: Plan, attachments: Sequence[Attachment]) -> str:
    """Tell the model what there is to find, or it would not know to search."""
    groups = [each.attached for each in attachments]
    labels = [g.label for g in groups if not plan.deferred_tools.isdisjoint(g.tool_names)]
    listed = "; ".join(labels[:HINTED_GROUPS]) + ("; and others" if labels[HINTED_GROUPS:] else "")
    return f"You have more tools than you are shown. Search for them. They come from: {listed}."


def failed(call: ToolCall, why: str) -> ToolResult:
    return ToolResult(call.id, call.name, why, is_error=True)
