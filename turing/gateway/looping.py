"""Write a run of the agent loop as one model's reply, which may end in calls for the client."""

from collections.abc import Mapping

from msgspec.structs import replace

from agents.chat.client import ClientTools
from agents.chat.contract import ApprovalNeeded, ChatReply, Decided, Degraded
from agents.chat.reply import ChatEvent
from agents.chat.unsaved import UnsavedTurn
from capabilities.events import ArgumentsDelta, Event, Finish, Reply, Usage
from capabilities.messages import Message, Text, ToolCall, ToolResult
from capabilities.verdicts import Verdict
from llm_instances.wires.dialect import Feature
from turing.gateway import losses
from turing.gateway.carrying import Carrier
from turing.gateway.losses import Losses
from turing.gateway.request import GatewayRequest

WORK_MISSING = {
    losses.adjusted("earlier_tool_calls"): (
        "The reasoning and Turing's own tool work behind the last reply are not kept, so the model "
        "is not shown them. "
        "Answer a reply's calls with the same key and model, within 7 days, and send "
        "back the reasoning items of a response that is not stored. Where an operator has "
        "switched storing off, only /v1/responses carries it."
    )
}


class LoopReply:
    """Tells the client of a turn's text, citations and calls of its tools, and of no other call."""

    def __init__(
        self,
        incoming: GatewayRequest,
        tools: ClientTools,
        carrier: Carrier,
        lost: Losses,
        wanted: Mapping[str, Feature],
    ) -> None:
        """`wanted` gives the client's own words for the verdicts that the loop will report."""
        self.incoming = incoming
        self.tools = tools
        self.carrier = carrier
        self.lost = lost
        self.wanted = wanted
        self.writer = incoming.dialect.writer(incoming.body, incoming.features)
        incoming.losses, incoming.fail = lost.copy, self.writer.fail

    async def history(self, sent: list[Message]) -> list[Message]:
        messages = await self.carrier.restore(sent, self.tools.message)
        if self.carrier.is_missing:
            self.lose(WORK_MISSING)
        return messages

    async def listen(self, told: list[ChatEvent]) -> None:
        shown: list[Event] = []
        for event in told:
            if isinstance(event, Degraded):
                self.degrade(event.degraded)
            elif not isinstance(event, ApprovalNeeded | Decided) and (sent := self.show(event)):
                shown.append(sent)
        await self.write(shown)

    def degrade(self, verdicts: list[Verdict]) -> None:
        self.lose(losses.of_verdicts(verdicts, self.wanted))

    def lose(self, lost: Losses) -> None:
        self.lost.update(lost)
        losses.accept(self.incoming.key, self.lost)

    def show(self, event: Event) -> Event | None:
        """The event as the client gets it, if it does. It would try to run the loop's own calls."""
        if isinstance(event, ArgumentsDelta):
            if name := self.tools.names.get(event.name):
                return ArgumentsDelta(self.carrier.call_id(event.call_id), name, event.delta)
            return None
        return None if isinstance(event, ToolCall | ToolResult) and not event.by_provider else event

    async def write(self, events: list[Event]) -> None:
        if events:
            await self.incoming.write(self.writer.events(events))

    def usage(self, reply: ChatReply) -> Usage:
        return reply.usage

    async def end(self, turn: UnsavedTurn, reply: ChatReply) -> bytes:
        """Hand over the client's calls, and return the reply's last bytes."""
        # A limit of the loop's own ended it early, and "length" is every dialect's word for it.
        finish = next((known for known in Finish if known == reply.finish_reason), Finish.LENGTH)
        self.incoming.instance_id = reply.llm_instance_id  # which may keep nothing
        if finish is Finish.TOOL_CALLS:
            # Only now are they whole: some clients run a call as soon as it is.
            calls: list[Event] = [
                replace(call, id=self.carrier.call_id(call.id), name=self.tools.names[call.name])
                for call in turn.transcript.unfinished
            ]
            await self.carrier.keep_calls(turn.made, reply.turn_id, turn.tokens)
            await self.write(calls)
        elif finish is Finish.STOP:
            await self.carrier.keep_answer(turn.made, reply.text)
        # Only steps on the way to a whole answer, so a strict key does not refuse it.
        self.lost.update(losses.of_verdicts(self.writer.losses, {}))
        whole = Reply(Message("assistant", [Text(reply.text)]), self.usage(reply), finish)
        whole.model, whole.logprobs, whole.details = reply.model, reply.logprobs, reply.details
        return self.writer.end(whole)
