"""A stored turn, read back in the order in which it happened."""

from collections.abc import Iterator
from functools import cached_property

import msgspec

from agents.chat import sse
from agents.chat.contract import ApprovalNeeded, Decided
from agents.chat.trace import Trace
from agents.chat.transcript import DECLINED
from agents.models import Turn
from capabilities.events import ReasoningDelta, TextDelta
from capabilities.messages import (
    Approval,
    Citation,
    Json,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
)

_ENDING = ("llmInstanceId", "model", "usage", "finishReason", "fallbacks", "details")


class Retelling:
    """A reply holds only the last run of a turn that was resumed, so this reads the messages."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.said, *self.messages = turn.messages
        self.reply = turn.reply or {}
        if turn.status == Turn.Status.RUNNING:  # how the run before this one ended is past
            self.reply |= {"error": None, "finishReason": ""}
        parts = [part for message in self.messages for part in message.parts]
        self.calls = {part.id: part for part in parts if isinstance(part, ToolCall)}
        self.results = [part for part in parts if isinstance(part, ToolResult)]
        self.decisions = {p.call_id: p.approved for p in parts if isinstance(p, Approval)}
        self.texts = [
            part
            for message in self.messages
            for part in message.parts
            if message.role == "assistant" and isinstance(part, Text)
        ]

    def is_declined(self, result: ToolResult) -> bool:
        return self.decisions.get(result.call_id) is False or result.text == DECLINED

    @cached_property
    def verdicts(self) -> list[Json]:
        traced = [e for e in Trace(self.turn.trace_json).entries if e["type"] == "verdict"]
        found = [*traced, *self.reply.get("degraded", ())]
        return list({(verdict["key"], verdict["message"]): verdict for verdict in found}.values())

    @cached_property
    def citations(self) -> list[Citation]:
        """All of the turn's, numbered, with spans that count in its `texts` laid end to end."""
        unplaced, citations = list(self.texts), list[Citation]()
        # From the end, since a run that failed has text that the messages no longer hold.
        for run in reversed([*self.turn.notes.get("earlier", ()), self.reply]):
            text, places = run.get("text", ""), []
            while unplaced and (at := text.rfind(unplaced[-1].text)) >= 0:
                end, text = at + len(unplaced.pop().text), text[:at]
                places.append((at, end, sum(len(part.text) for part in unplaced) - at))
            found = msgspec.convert(run.get("citations", ()), list[Citation])
            citations[:0] = [_placed(cited, places) for cited in found]
        numbers: dict[str, int] = {}  # format 1 stored none
        for cited in citations:
            cited.number = cited.number or numbers.setdefault(
                cited.url or cited.title or cited.quote, len(numbers) + 1
            )
        return citations

    def citations_of(self, part: Text) -> list[Citation]:
        """The citations that end in one of `texts`, with spans that count in it."""
        place = next(place for place, text in enumerate(self.texts) if text is part)
        start = sum(len(text.text) for text in self.texts[:place])
        ours = (c for c in self.citations if c.end and 0 < c.end - start <= len(part.text))
        return [cited.shifted(-start) for cited in ours]

    def events(self) -> Iterator[Json]:
        """Yield the events that the playground draws the turn from, as a stream has them."""
        yield {"type": "degraded", "degraded": self.verdicts}
        for message in self.messages:
            for part in message.parts:
                if message.role == "assistant" or not isinstance(part, Text):
                    yield from self._events_of(part)
            held = (call for call in message.calls if call.caution)
            for call in held:
                yield sse.as_json(ApprovalNeeded.of(call, self.turn.conversation.agent))
        yield from map(sse.as_json, self.citations)
        if error := self.reply.get("error"):
            yield error | {"type": "error"}
        elif self.reply:
            yield {name: self.reply[name] for name in _ENDING if name in self.reply} | {
                "type": "done"
            }

    def _events_of(self, part: Part) -> Iterator[Json]:
        match part:
            case Text():
                yield sse.as_json(TextDelta(part.text))
            case Reasoning():
                yield sse.as_json(ReasoningDelta(part.text))
            case Approval():
                yield sse.as_json(Decided(part.call_id, part.approved))
            case ToolResult():
                yield sse.as_json(part)
                yield from map(sse.as_json, part.files)
            case _:
                yield sse.as_json(part)


def _placed(cited: Citation, places: list[tuple[int, int, int]]) -> Citation:
    """Move a span by the shift of the place that it ends in. With no such place, it has none."""
    for start, end, shift in places:
        if cited.end and start < cited.end <= end:
            return cited.shifted(shift)
    return msgspec.structs.replace(cited, start=None, end=None)
