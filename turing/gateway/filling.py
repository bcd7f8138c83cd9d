"""Run a client's hosted web search or fetch with Turing's own tool, where the Plan says so."""

import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from msgspec.structs import replace as amend

from agents.chat.client import ClientTools
from agents.chat.compiled import NO_INPUTS, BoundAgent, CompiledAgent
from agents.chat.contract import ChatReply
from agents.chat.fallback import FallbackChain
from agents.chat.prompt import PromptVariables
from agents.chat.toolbox import Toolbox
from agents.chat.unsaved import UnsavedTurn
from agents.models import Agent
from capabilities.ask import ToolChoice
from capabilities.events import Event, Usage
from capabilities.messages import Message, ToolCall, ToolResult
from capabilities.plan import Request
from capabilities.resolver.filling import STAND_INS
from capabilities.verdicts import Verdict
from llm_instances.connection import Connection
from llm_instances.failover import Fallback
from llm_instances.wires.dialect import encode
from llm_instances.wires.openai_clients import STORE
from turing.core import config_cache
from turing.gateway import vetoes
from turing.gateway.carrying import Carrier
from turing.gateway.looping import LoopReply
from turing.gateway.losses import Losses
from turing.gateway.request import GatewayRequest

T = TypeVar("T")

MOST_MODEL_CALLS = 20  # for one request

# What failed attempts at one request had looked up, by the settings of the tools that did it.
Begun = dict[bytes, list[Message]]


class FilledReply(LoopReply):
    """One instance's answer, in which Turing's tools are shown as the provider's own."""

    def __init__(
        self, incoming: GatewayRequest, connection: Connection, request: Request, lost: Losses
    ) -> None:
        self.model = _PlannedModel(connection, request)
        payer, storing = incoming.payer, connection.gates.get(STORE)
        is_vetoed = vetoes.on_key(incoming.key) or (storing and not storing.enabled)
        may_keep = incoming.body.get("store") is not False and not is_vetoed
        carrier = Carrier(incoming, f"end user {payer.end_user_id}", keeps_answers=may_keep)
        super().__init__(incoming, self.model.tools, carrier, lost, incoming.features.wanted)
        self.functions: dict[str, str] = {}  # of Turing's calls, by id
        self.searches = 0

    async def run(self, retries: int, begun: Begun) -> bytes:
        """All but the reply's last bytes have been written when this returns them."""
        incoming, request = self.incoming, self.model.first
        incoming.payer.turn_id = str(uuid.uuid4())
        bounds = encode([request.plan.active.get(tool.key) for tool in STAND_INS.values()])
        turn = UnsavedTurn(
            _OneAttempt(self.model, retries),
            await self.history([*request.messages]),
            incoming.payer,
            stream=request.stream,
            listener=self.listen,
            system=request.system,
            handed_back=self.tools.names,
            begun=begun.get(bounds, ()),
        )
        self.model.start_from(turn)
        steps = (part for message in turn.made for part in message.parts)
        await self.listen([step for step in steps if isinstance(step, ToolCall | ToolResult)])
        with config_cache.under_way():
            try:
                reply = await turn.run()
            finally:
                begun[bounds] = _answered(turn.made)
            return await self.end(turn, reply)

    def degrade(self, verdicts: list[Verdict]) -> None:
        told = self.model.bound.plan.degraded  # by the gateway's own plan
        super().degrade([verdict for verdict in verdicts if verdict not in told])

    def show(self, event: Event) -> Event | None:
        if isinstance(event, ToolCall) and (entry := self.model.bound.toolbox.find(event)):
            self.functions[event.id] = entry.function
            return amend(event, function=entry.function, by_provider=True)
        if isinstance(event, ToolResult) and (function := self.functions.get(event.call_id)):
            self.searches += function == "web_search" and not event.is_error
            if function == "web_fetch":
                page = event.text.partition("\n\n")[2]  # after its number and its address
                event = amend(event, sources=[amend(s, text=page) for s in event.sources])
            return amend(event, by_provider=True)
        return super().show(event)

    def usage(self, reply: ChatReply) -> Usage:
        return amend(reply.usage, web_searches=reply.usage.web_searches + self.searches)


def _answered(made: list[Message]) -> list[Message]:
    """The messages up to the last results. What came after them was cut short."""
    ends = [number for number, message in enumerate(made, 1) if message.role == "tool"]
    return made[: max(ends, default=0)]


class _PlannedModel(CompiledAgent):
    """What the loop needs of an agent, made from a request that the gateway has planned."""

    def __init__(self, connection: Connection, first: Request) -> None:
        self.agent = Agent(title=connection.title)
        self.id, self.revision = "", None
        self.variables = PromptVariables("")
        self.connections = [connection]
        self.first = first
        self.bound = BoundAgent(connection, first.plan, Toolbox(first.plan, ()))
        self.tools = ClientTools(first.tools, [spec.name for spec in self.bound.toolbox.specs])
        self.sent = 0  # how many of the turn's messages the client's request holds

    def start_from(self, turn: UnsavedTurn) -> None:
        """Leave out of the limits whatever the client's own loop has done in this turn."""
        messages = turn.transcript.messages
        self.sent = len(messages) - len(turn.made)
        self.agent.max_iterations = MOST_MODEL_CALLS + sum(m.role == "assistant" for m in messages)
        self.agent.max_tool_calls += len(turn.loop.report.reply.tool_calls)

    def bind(self, connection: Connection, inputs: frozenset[str] = NO_INPUTS) -> BoundAgent:
        return self.bound

    def request(
        self, bound: BoundAgent, messages: Sequence[Message], user: str, system: str = ""
    ) -> Request:
        own = super().request(bound, messages, user, system)
        return replace(
            self.first,
            messages=own.messages,
            system=own.system,
            tools=[*own.tools, *self.tools.specs],
            tool_choice=self.tools.choice(own.tool_choice),
        )

    def later_choice(self, bound: BoundAgent, messages: Sequence[Message]) -> ToolChoice:
        """A search meets a forced choice, as the provider's own would."""
        if len(messages) == self.sent:
            return self.tools.choice(bound.plan.tool_choice)
        return super().later_choice(bound, messages)


class _OneAttempt(FallbackChain):
    """Leaves each failure to the gateway's own `Failover`, of which this is one attempt."""

    def __init__(self, model: _PlannedModel, retries: int) -> None:
        super().__init__(model)
        self._retries = retries

    @property
    def retries(self) -> int:
        return self._retries

    async def run(
        self,
        attempt: Callable[[Connection], Awaitable[T]],
        note: Callable[[Sequence[Fallback]], None],
        has_output: Callable[[], bool] = bool,
    ) -> T:
        return await attempt(self.connections[0])
