"""Writing neutral events as a Messages reply."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field

from capabilities.events import (
    ArgumentsDelta,
    Event,
    Finish,
    ReasoningDelta,
    Reply,
    TextDelta,
    Usage,
)
from capabilities.messages import Citation, File, Json, ToolCall, ToolResult
from llm_instances.wires.anthropic.inbound.errors import error_frame
from llm_instances.wires.anthropic.inbound.hosted import HostedTools
from llm_instances.wires.anthropic.inbound.shapes import UNSIGNED
from llm_instances.wires.chat_shapes import as_link
from llm_instances.wires.dialect import RequestedFeatures, Writer, encode, named_frame

_STOP_REASONS = {
    Finish.LENGTH: "max_tokens",
    Finish.CONTENT_FILTER: "refusal",
    Finish.REFUSAL: "refusal",
    Finish.PAUSE: "pause_turn",
}
_DELTA = (
    b'event: content_block_delta\ndata: {"type":"content_block_delta","index":%d,"delta":%b}\n\n'
)


@dataclass(slots=True)
class _Block:
    head: Json
    # What is not yet sent: text, thinking or the JSON of a call's input.
    pieces: list[str] = field(default_factory=list)
    citations: list[Json] = field(default_factory=list)
    started: bool = False
    # A call of which only pieces have come.
    unfinished: bool = False
    kind: str = field(init=False)

    def __post_init__(self) -> None:
        self.kind = self.head["type"]

    def whole(self) -> Json:
        if self.kind == "thinking":
            return self.head | {"thinking": "".join(self.pieces), "signature": UNSIGNED}
        if self.kind == "text":
            cited = {"citations": self.citations} if self.citations else {}
            return self.head | {"text": "".join(self.pieces), **cited}
        return self.head


class MessagesWriter(Writer):
    """Writes a Messages reply block by block. What arrives during an open call waits."""

    def __init__(self, body: Json, features: RequestedFeatures) -> None:
        super().__init__(features)
        thinking = body.get("thinking") or {}
        self.shows_thinking = thinking.get("type") != "disabled"
        self.omits_thoughts = thinking.get("display") == "omitted"
        message_id = f"msg_{secrets.token_hex(12)}"
        self.head = {
            "id": message_id,
            "type": "message",
            "role": "assistant",
            "model": features.model,
        }
        self.hosted = HostedTools(body, message_id)
        self.blocks: list[_Block] = []
        self.calls: dict[str, _Block] = {}
        self.begun = False
        self.at = 0  # the first block that is not yet closed

    def flush(self) -> bytes:
        return b"".join(self.frames(ending=False))

    def end(self, reply: Reply) -> bytes:
        outcome = self.outcome(reply)
        usage = _usage(reply.usage, self.hosted.fetches)
        self.blocks = [block for block in self.blocks if block.started or not block.unfinished]
        if not self.stream:
            content = [block.whole() for block in self.blocks]
            return encode(self.head | {"content": content, **outcome, "usage": usage})
        last = named_frame({"type": "message_delta", "delta": outcome, "usage": usage})
        return b"".join([*self.frames(ending=True), last, named_frame({"type": "message_stop"})])

    def fail(self, status: int, code: str, message: str) -> bytes:
        return error_frame(status, code, message)

    def note(self, event: Event) -> None:
        match event:
            case TextDelta():
                self.open_block("text").pieces.append(event.delta)
            case ReasoningDelta() if self.shows_thinking:
                block = self.open_block("thinking")
                if not self.omits_thoughts:
                    block.pieces.append(event.delta)
            case ArgumentsDelta() if event.delta:
                block = self.calls.get(event.call_id) or self.open_call(event.call_id, event.name)
                block.pieces.append(event.delta)
            case ToolCall(by_provider=False):
                self.finish_call(event)
            case ToolCall() if head := self.hosted.call(event):
                self.blocks.append(_Block(head, [encode(head["input"]).decode()]))
            case ToolResult() if head := self.hosted.result(event):
                self.blocks.append(_Block(head))
            case Citation():
                self.cited_block().citations.append(self.hosted.citation(event))
            case File():
                self.open_block("text").pieces.append(as_link(event))
            case _:
                self.pass_over(event)

    def open_block(self, kind: str) -> _Block:
        if len(self.blocks) == self.at or self.blocks[-1].kind != kind:
            self.blocks.append(_Block({"type": kind, kind: ""}))
        return self.blocks[-1]

    def open_call(self, call_id: str, name: str) -> _Block:
        head = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        self.calls[call_id] = block = _Block(head, unfinished=True)
        self.blocks.append(block)
        return block

    def finish_call(self, call: ToolCall) -> None:
        block = self.calls.get(call.id) or self.open_call(call.id, call.name)
        block.unfinished = False
        if not block.started:
            # An empty input would run the tool with arguments that the model never meant.
            given = {"INVALID_JSON": call.unparsed} if call.unparsed else call.arguments
            block.head |= {"name": call.name, "input": given}
            block.pieces = [encode(given).decode()]

    def cited_block(self) -> _Block:
        """The latest text. Some vendors tell of their search only after it; Claude does before."""
        for index in range(len(self.blocks) - 1, self.at - 1, -1):
            if (block := self.blocks[index]).kind == "text":
                if not block.started and self.blocks[-1].kind.endswith("_tool_result"):
                    self.blocks.append(self.blocks.pop(index))
                return block
        return self.open_block("text")

    def outcome(self, reply: Reply) -> Json:
        reason = _STOP_REASONS.get(reply.finish or Finish.LENGTH)
        sequence = reply.details.get("stopSequence")
        if reason is None:
            if any(block.unfinished for block in self.calls.values()):
                reason = "max_tokens"
            else:
                reason = "tool_use" if self.calls else "stop_sequence" if sequence else "end_turn"
        outcome: Json = {"stop_reason": reason, "stop_sequence": sequence}
        if reason == "refusal":
            explanation = reply.details.get("refusal")
            outcome["stop_details"] = {"type": "refusal", "explanation": explanation}
        return outcome

    def frames(self, *, ending: bool) -> Iterator[bytes]:
        if not self.begun:
            self.begun = True
            empty: Json = {"content": [], "stop_reason": None, "stop_sequence": None}
            message = self.head | empty | {"usage": _usage(Usage())}
            yield named_frame({"type": "message_start", "message": message})
        while self.at < len(self.blocks):
            block = self.blocks[self.at]
            yield from self.unsent(block)
            may_grow = block is self.blocks[-1] and block.kind in ("text", "thinking")
            if not ending and (may_grow or block.unfinished):
                return
            if block.kind == "thinking":
                yield self.delta({"type": "signature_delta", "signature": UNSIGNED})
            cut = {"incomplete": True} if block.unfinished else {}
            yield named_frame({"type": "content_block_stop", "index": self.at, **cut})
            self.at += 1

    def unsent(self, block: _Block) -> Iterator[bytes]:
        kind = block.kind
        if not block.started:
            block.started = True
            head = block.head | ({"signature": ""} if kind == "thinking" else {})
            head |= {"input": {}} if "input" in head else {}
            yield named_frame(
                {"type": "content_block_start", "index": self.at, "content_block": head}
            )
        if block.pieces:
            piece, block.pieces = "".join(block.pieces), []
            if kind in ("text", "thinking"):
                yield self.delta({"type": f"{kind}_delta", kind: piece})
            else:
                yield self.delta({"type": "input_json_delta", "partial_json": piece})
        for citation in block.citations:
            yield self.delta({"type": "citations_delta", "citation": citation})
        block.citations.clear()

    def delta(self, delta: Json) -> bytes:
        return _DELTA % (self.at, encode(delta))


def _usage(usage: Usage, fetches: int = 0) -> Json:
    """Usage in Claude's shape, whose `input_tokens` leaves the cache out."""
    read, written = usage.cached_input_tokens, usage.cache_write_tokens
    counts: Json = {
        "input_tokens": max(usage.input_tokens - read - written, 0),
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": usage.output_tokens,
    }
    if usage.reasoning_tokens:
        counts["output_tokens_details"] = {"thinking_tokens": usage.reasoning_tokens}
    if (searches := usage.web_searches) or fetches:
        counts["server_tool_use"] = {"web_search_requests": searches, "web_fetch_requests": fetches}
    return counts
