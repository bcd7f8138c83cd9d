"""An agent that can change nothing: each call of a tool gets the result that a turn recorded."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

import msgspec
from django.utils import timezone

from agents import variables
from agents.chat.compiled import NO_INPUTS, BoundAgent, CompiledAgent
from agents.chat.prompt import PromptVariables
from agents.chat.toolbox import Masker, Toolbox, failed
from agents.models import Turn
from agents.tools.base import Numberer
from agents.tools.registry import executors
from capabilities.messages import File, Message, ToolCall, ToolResult
from capabilities.plan import Request
from capabilities.registry import registry
from capabilities.resolver import resolve
from capabilities.verdicts import Reason, Status, Verdict, conflict
from llm_instances.connection import Connection
from llm_instances.usage.ledger import Payer
from turing.core.problems import Problem

# What a provider may still run. Any other function, such as remote MCP, could act on the world.
HARMLESS = (
    *("web_search", "web_fetch", "file_search", "code_execution", "image_generation"),
    *("tool_search", "advisor", "skills", "maps", "date_time", "video_reading"),
    "programmatic_calling",  # the tools that it calls come back to Turing
)
NOT_RUN = "Not run: this is a replay, and the turn has no result for this call."


def acts_at_provider(key: str) -> bool:
    tool = registry().get(key)
    by_provider = tool and tool.is_native_tool and key not in executors()
    return bool(tool and by_provider and tool.function not in HARMLESS)


class Record:
    """A turn's calls with their results, and what became of the calls of its replay."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.left: list[tuple[ToolCall, ToolResult]] = []
        self.calls: list[ToolCall] = []
        asked: dict[str, ToolCall] = {}  # some providers use an id again in each reply
        for part in (part for message in messages for part in message.parts):
            if isinstance(part, ToolCall):
                asked[part.id] = part
                self.calls.append(part)
            elif isinstance(part, ToolResult) and not part.by_provider and part.call_id in asked:
                self.left.append((asked[part.call_id], part))
        self.answered: list[str] = []
        self.refused: list[str] = []
        self.divergence = ""

    def take(self, call: ToolCall) -> ToolResult | None:
        """The result of the same call. Each is given once, as a second call would act again."""
        for position, (old, result) in enumerate(self.left):
            same_tool = (old.function or old.name) == (call.function or call.name)
            if same_tool and old.arguments == call.arguments:
                del self.left[position]
                self.answered.append(call.id)
                return msgspec.structs.replace(result, call_id=call.id, name=call.name, note="")
        return None

    def refuse(self, call: ToolCall) -> ToolResult:
        same = [old for old in self.calls if old.name == call.name]
        if any(old.arguments == call.arguments for old in same):
            how = " more often than the turn did"
        else:
            how = " with other arguments" if same else ", which the turn did not"
        self.divergence = self.divergence or f"It called {call.name}{how}, so it was stopped."
        self.refused.append(call.id)
        return failed(call, NOT_RUN)


class RecordedToolbox(Toolbox):
    def __init__(self, toolbox: Toolbox, record: Record) -> None:
        vars(self).update(vars(toolbox))
        self.record = record

    async def run(
        self,
        call: ToolCall,
        payer: Payer,
        files: Sequence[File],
        redactor: Masker | None,
        number: Numberer,
        uses: Counter[str],
    ) -> ToolResult:
        if (fault := await self.fault(call)) or not (entry := self.find(call)):
            self.record.refused.append(call.id)
            return failed(call, fault)
        if result := self.record.take(call):
            return result
        if entry.tool.read_only:
            return await super().run(call, payer, files, redactor, number, uses)
        return self.record.refuse(call)


class VariablesThen(PromptVariables):
    """The prompt's variables, with the values that they had for a turn."""

    def __init__(self, compiled: CompiledAgent, turn: Turn) -> None:
        super().__init__(compiled.agent.system_prompt)
        conversation = turn.conversation
        self.supplied = json.loads(conversation.variables_json or "{}")
        self.date = timezone.localdate(turn.created_at).isoformat()
        self.caller = Payer(
            source="chat",
            team_id=compiled.team_id,
            user_id=str(conversation.user_id or ""),
            key_id=conversation.key_id,
            end_user_id=conversation.end_user_id,
        )

    async def values(self, payer: Payer, supplied: Mapping[str, str]) -> dict[str, str]:
        found = await super().values(self.caller, self.supplied)
        return found | {variables.DATE: self.date} if variables.DATE in found else found


class SealedAgent(CompiledAgent):
    """A compiled agent, for the replay of one turn. Nothing in it waits for approval."""

    def __init__(self, compiled: CompiledAgent, record: Record) -> None:
        vars(self).update(vars(compiled))
        self.record = record
        self.is_personal = False
        self._original = copy(compiled)
        self._sealed: dict[tuple[Connection, frozenset[str]], BoundAgent] = {}

    async def refresh(self) -> None:
        """Its tools were listed before it was sealed."""

    def bind(self, connection: Connection, inputs: frozenset[str] = NO_INPUTS) -> BoundAgent:
        if (connection, inputs) not in self._sealed:
            bound = self._without_side_effects(self._original.bind(connection, inputs), inputs)
            toolbox = RecordedToolbox(bound.toolbox, self.record)
            self._sealed[connection, inputs] = BoundAgent(connection, bound.plan, toolbox)
        return self._sealed[connection, inputs]

    def request(
        self, bound: BoundAgent, messages: Sequence[Message], user: str, system: str = ""
    ) -> Request:
        if self.record.divergence:
            raise Problem(409, "diverged", self.record.divergence)
        return super().request(bound, messages, user, system)

    def _without_side_effects(self, bound: BoundAgent, inputs: frozenset[str]) -> BoundAgent:
        if not (acting := [key for key in bound.plan.active if acts_at_provider(key)]):
            return bound
        barred = dict.fromkeys(filter(acts_at_provider, registry()), conflict("", ""))
        ask = replace(self.ask, inputs=inputs, executors={**self.ask.executors, **barred})
        plan = resolve(ask, bound.connection.target)
        # Not as dropped, for which a strict agent would refuse.
        dropped = {verdict.key for verdict in plan.dropped} - {v.key for v in bound.plan.dropped}
        kept = (verdict for verdict in plan.verdicts if verdict.key not in dropped)
        plan = replace(plan, verdicts=(*kept, *map(withheld, acting)))
        return BoundAgent(bound.connection, plan, Toolbox(plan, self.attachments))


def withheld(key: str) -> Verdict:
    return Verdict(
        f"replay:{key}",
        Status.ACTIVE,
        Reason.CONFLICT,
        f"{registry()[key].label} is withheld in a replay: the provider would run it for real.",
        "Try it in the playground.",
    )
