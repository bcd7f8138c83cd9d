"""Read a Converse reply. An unstreamed one is read as blocks of one delta each."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct, json

from capabilities.events import ArgumentsDelta, Finish
from capabilities.messages import Citation, Json, ToolCall
from capabilities.plan import Request
from llm_instances.wires.anthropic.thinking import ThinkingReplay, is_thinking
from llm_instances.wires.bedrock_converse.usage import read_usage
from llm_instances.wires.decoder import Decoder
from llm_instances.wires.errors import ProviderError, from_payload

FINISHES = {
    **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), Finish.STOP),
    "max_tokens": Finish.LENGTH,
    "model_context_window_exceeded": Finish.LENGTH,
    "guardrail_intervened": Finish.CONTENT_FILTER,
    "content_filtered": Finish.CONTENT_FILTER,
    "refusal": Finish.REFUSAL,
}
FAILURES = ("malformed_model_output", "malformed_tool_use")
_KNOWN = ("toolUse", "reasoningContent", "citationsContent")


@dataclass(slots=True)
class _ConverseBlock:
    start: int  # in the reply's text
    pieces: list[str] = field(default_factory=list)
    tool: Json | None = None
    is_thought: bool = False
    signature: str = ""
    redacted: bytes = b""
    citations: list[Json] = field(default_factory=list)


class _ConverseText(Struct, gc=False, rename="camel"):
    class Event(Struct, gc=False, rename="camel"):
        class Delta(Struct, gc=False):
            text: str

        content_block_index: int
        delta: Delta

    content_block_delta: Event


class _ConverseArguments(Struct, gc=False, rename="camel"):
    class Event(Struct, gc=False, rename="camel"):
        class Delta(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
            class ToolUse(Struct, gc=False):
                input: str

            tool_use: ToolUse

        content_block_index: int
        delta: Delta

    content_block_delta: Event


_text_delta = json.Decoder(_ConverseText).decode
_arguments_delta = json.Decoder(_ConverseArguments).decode


class ConverseDecoder(Decoder):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.thinking = ThinkingReplay(request)
        self.reply.model = request.plan.target.model
        self.reply.notices += self.thinking.notices()
        self.items: list[Json] = []
        self.open: dict[int, _ConverseBlock] = {}
        self.current = -1
        # Only what follows a call shows that the token limit did not cut it.
        self.pending_call: tuple[Json, ToolCall] | None = None
        self.stop_reason = ""

    def on_event(self, event: Json) -> None:
        if found := event.get("contentBlockDelta"):
            self.current = found["contentBlockIndex"]
            self.add_delta(self.block(self.current), found["delta"])
        elif found := event.get("contentBlockStart"):
            self.begin(self.block(found["contentBlockIndex"]), found["start"])
        elif found := event.get("contentBlockStop"):
            self.end(found["contentBlockIndex"])
        elif found := event.get("messageStop"):
            self.stop_reason = found["stopReason"]
        elif found := event.get("metadata"):
            read_usage(found, self.reply)
        elif "error" in event:
            raise from_payload(event)

    def has_reasoning_state(self) -> bool:
        return any(map(is_thinking, self.items))

    def only_text(self, payload: bytes) -> str:
        event = _text_delta(payload).content_block_delta
        if event.content_block_index != self.current:
            raise ValueError
        return event.delta.text

    def more_text(self, text: str) -> None:
        self.add_delta(self.block(self.current), {"text": text})

    def only_arguments(self, payload: bytes) -> str:
        event = _arguments_delta(payload).content_block_delta
        if event.content_block_index != self.current:
            raise ValueError
        return event.delta.tool_use.input

    def more_arguments(self, text: str) -> None:
        self.add_delta(self.block(self.current), {"toolUse": {"input": text}})

    def on_body(self, body: Json) -> None:
        if "output" not in body:
            raise from_payload(body)
        read_usage(body, self.reply)
        for index, content in enumerate(body["output"]["message"]["content"]):
            block = self.block(index)
            self.begin(block, content)
            for delta in _as_deltas(content):
                self.add_delta(block, delta)
            self.end(index)
        self.stop_reason = body["stopReason"]
        self.on_end()

    def on_end(self) -> None:
        if not self.stop_reason:
            return
        if self.stop_reason in FAILURES:
            message = f"Bedrock could not read the model's output ({self.stop_reason})."
            raise ProviderError(message, code=self.stop_reason)
        reason = FINISHES.get(self.stop_reason, Finish.STOP)
        if reason is Finish.STOP:
            for index in list(self.open):
                self.end(index)
            self.flush_call()
        self.finish(reason, self.items, self.thinking.stamp(self.items))

    def block(self, index: int) -> _ConverseBlock:
        if index not in self.open:
            self.flush_call()
            self.open[index] = _ConverseBlock(self.text_length)
        return self.open[index]

    def begin(self, block: _ConverseBlock, start: Json) -> None:
        if tool := start.get("toolUse"):
            block.tool = tool | {"toolUseId": self.call_id(tool.get("toolUseId"))}
        self.pass_over_others(start, _KNOWN)

    def add_delta(self, block: _ConverseBlock, delta: Json) -> None:
        if text := delta.get("text"):
            block.pieces.append(text)
            self.text(text)
        elif thought := delta.get("reasoningContent"):
            block.is_thought = True
            block.pieces.append(thought.get("text") or "")
            block.signature += thought.get("signature") or ""
            block.redacted += b64decode(thought.get("redactedContent") or "")
            self.reasoning(thought.get("text"))
        elif citation := delta.get("citation"):
            block.citations.append(citation)
        elif block.tool and (piece := delta.get("toolUse", {}).get("input")):
            block.pieces.append(piece)
            name = self.own_name(block.tool["name"])
            self.events.append(ArgumentsDelta(block.tool["toolUseId"], name, piece))
        else:
            self.pass_over_others(delta, _KNOWN)

    def end(self, index: int) -> None:
        if (block := self.open.pop(index, None)) is None:
            return
        self.flush_call()
        text = "".join(block.pieces)
        if tool := block.tool:
            call = self.function_call(tool["toolUseId"], tool["name"], text or tool.get("input"))
            self.pending_call = {"toolUse": tool | {"input": call.arguments}}, call
        elif block.is_thought:
            self.items.append({"reasoningContent": _thought(block, text)})
        elif block.citations:
            for cited in block.citations:
                self.cite(_citation(cited, block.start, self.text_length))
            content = {"content": [{"text": text}], "citations": block.citations}
            self.items.append({"citationsContent": content})
        elif text:
            self.items.append({"text": text})

    def flush_call(self) -> None:
        if self.pending_call:
            (item, call), self.pending_call = self.pending_call, None
            self.items.append(item)
            self.add(call)


def _as_deltas(content: Json) -> list[Json]:
    if cited := content.get("citationsContent"):
        return [{"citation": c} for c in cited.get("citations", ())] + list(cited["content"])
    if thought := content.get("reasoningContent"):
        return [{"reasoningContent": thought.get("reasoningText") or thought}]
    return [] if "toolUse" in content else [content]


def _thought(block: _ConverseBlock, text: str) -> Json:
    if block.redacted:
        return {"redactedContent": b64encode(block.redacted).decode()}
    signed = {"signature": block.signature} if block.signature else {}
    return {"reasoningText": {"text": text, **signed}}


def _citation(cited: Json, start: int, end: int) -> Citation:
    place: dict[str, Any] = cited.get("location") or {}
    return Citation(
        url=place.get("web", {}).get("url") or cited.get("source") or "",
        title=cited.get("title") or "",
        quote="".join(piece.get("text", "") for piece in cited.get("sourceContent", ())),
        start=start,
        end=end,
        page=place.get("documentPage", {}).get("start"),
    )
