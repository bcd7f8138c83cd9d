"""Passing on a Chat Completions reply: as it came, unless a client would misread it."""

from collections import defaultdict

import msgspec

from capabilities.messages import Json, Message
from llm_instances.wires.dialect import Relay, encode
from llm_instances.wires.fields import without
from llm_instances.wires.names import CallIds
from llm_instances.wires.openai_chat.deltas import CallJoiner, ReasoningBuffer
from llm_instances.wires.openai_chat.inbound import frames
from llm_instances.wires.openai_chat.reply import CUT_SHORT

_ENVELOPE = ("id", "object", "created", "model")


class CallRepairer:
    """Repairs the ids, indexes and names of tool calls. Regular ones pass unchanged."""

    def __init__(self) -> None:
        self.joiner = CallJoiner(ids := CallIds())
        self.indexes = ids.places
        self.named: set[str] = set()

    def piece(self, piece: Json) -> Json:
        known = len(self.indexes)
        call, arguments = self.joiner.add(piece, whole=False)
        fixed = piece | {"index": self.indexes[call.id]}
        if len(self.indexes) > known:
            fixed |= {"id": call.id, "type": piece.get("type") or "function"}
        elif piece.get("id"):
            del fixed["id"]  # clients would append it, as they would a repeated name
        if "custom" not in piece:
            function = fixed["function"] = dict(piece.get("function") or {})
            if arguments or call.id not in self.named:
                function["arguments"] = arguments
            if call.id in self.named and function.get("name"):
                del function["name"]
            elif call.name:
                self.named.add(call.id)
        return fixed

    def closing_pieces(self) -> list[Json]:
        """The arguments of each function that was called with none."""
        empty = [c for c in self.joiner.calls if c.name and not (c.arguments or c.is_custom)]
        for call in empty:
            call.pieces.append("{}")
        return [{"index": self.indexes[c.id], "function": {"arguments": "{}"}} for c in empty]

    def whole(self, sent: Json, *, cut_short: bool) -> Json:
        call, arguments = self.joiner.add(sent, whole=True)
        fixed = sent | {"id": call.id, "type": sent.get("type") or "function"}
        if "function" in sent:
            written = arguments if arguments.strip() or cut_short else "{}"
            fixed["function"] = sent["function"] | {"arguments": written}
        return fixed


class ChatRelay(Relay):
    text_head = b"data: "

    def __init__(self, body: Json) -> None:
        self.wants_usage = frames.wants_usage(body)
        self.model = body["model"]
        self.head: Json = {}
        self.has_several = (body.get("n") or 1) > 1
        self.calls: dict[int, CallRepairer] = defaultdict(CallRepairer)  # by choice
        self.begun: set[int] = set()
        self.prelude: Json = {}

    def frame(self, payload: bytes, event: Json) -> bytes:
        choices = event.get("choices")
        if self.has_several or not (self.begun and _is_plain(event)):
            if not choices and event.get("usage") and not self.wants_usage:
                return b""
            if not (choices or self.begun or event.get("usage")):
                # Azure's verdict on the prompt is no valid chunk, so it joins the next one.
                self.prelude |= without(event, "choices", *_ENVELOPE)
                return b""
            fixed = self.prelude | self.enveloped(event, frames.CHUNK)
            fixed["choices"] = [self.streamed(*each) for each in self.numbered(event)]
            self.prelude = {}
            if fixed != event:
                return frames.frame(fixed)
        if b"\n" in payload or b"\r" in payload:
            return frames.frame(event)
        return b"data: %b\n\n" % payload

    def arguments(self, payloads: list[bytes], added: str) -> bytes:
        # The run is repaired as one chunk. If that changes nothing, it goes as it came.
        whole = msgspec.json.decode(payloads[-1])
        whole["choices"][0]["delta"]["tool_calls"][0]["function"]["arguments"] = added
        repaired = self.frame(encode(whole), whole)
        return self.text(payloads) if repaired == frames.frame(whole) else repaired

    def end(self) -> bytes:
        return frames.DONE

    def whole(self, payload: bytes, body: Json) -> bytes:
        fixed = self.enveloped(body, frames.COMPLETION)
        fixed["choices"] = [self.unstreamed(*each) for each in self.numbered(body)]
        return payload if fixed == body else encode(fixed)

    def as_seen(self, message: Message) -> Message:
        # The decoder makes up ids of its own where the host gave none.
        ids = [call.id for call in self.calls[0].joiner.calls if call.name]
        for call, seen in zip(message.calls, ids, strict=False):
            call.id = seen
        return message

    def fail(self, status: int, code: str, message: str) -> bytes:
        return frames.error_frame(status, code, message)

    def enveloped(self, event: Json, kind: str) -> Json:
        self.head |= {name: event[name] for name in _ENVELOPE if event.get(name)}
        if len(self.head) < len(_ENVELOPE):
            self.head = frames.envelope(kind, self.model) | self.head
        return event | self.head | {"object": kind}

    def numbered(self, event: Json) -> list[tuple[int, Json]]:
        """Each choice with its index. Some hosts count a lone choice's chunks there."""
        return [
            (choice.get("index", position) if self.has_several else 0, choice)
            for position, choice in enumerate(event.get("choices") or ())
        ]

    def streamed(self, index: int, choice: Json) -> Json:
        delta = _with_text_content(choice.get("delta") or {})
        if index not in self.begun:
            delta["role"] = "assistant"
            self.begun.add(index)
        elif delta.get("role"):
            del delta["role"]  # the SDK would join them into "assistantassistant"
        pieces = [self.calls[index].piece(piece) for piece in delta.get("tool_calls") or ()]
        fixed = choice | {"index": index, "delta": delta}
        if (reason := choice.get("finish_reason")) is not None:
            fixed["finish_reason"] = self.finish_reason(index, reason) if reason else None
            if fixed["finish_reason"] == "tool_calls":
                pieces += self.calls[index].closing_pieces()
        if pieces:
            delta["tool_calls"] = pieces
        return fixed

    def unstreamed(self, index: int, choice: Json) -> Json:
        message = _with_text_content(choice.get("message") or {}) | {"role": "assistant"}
        reason = choice.get("finish_reason") or "stop"
        if calls := message.get("tool_calls"):
            cut = reason in CUT_SHORT
            message["tool_calls"] = [self.calls[index].whole(call, cut_short=cut) for call in calls]
        finish = self.finish_reason(index, reason)
        return {"index": index} | choice | {"message": message, "finish_reason": finish}

    def finish_reason(self, index: int, said: str) -> str:
        if said in CUT_SHORT:
            return CUT_SHORT[said].value
        return "tool_calls" if self.calls[index].indexes else "stop"


def _is_plain(event: Json) -> bool:
    """Whether it is a regular chunk of text or reasoning, as nearly all are."""
    if event.get("object") != frames.CHUNK or len(choices := event.get("choices") or []) != 1:
        return False
    delta = choices[0].get("delta")
    return (
        type(delta) is dict
        and choices[0].get("finish_reason") is None
        and not (delta.get("tool_calls") or delta.get("role"))
        and type(delta.get("content")) is not list
    )


def _with_text_content(message: Json) -> Json:
    """A copy whose content is a string. Mistral sends a list of text and thinking."""
    if not isinstance(parts := message.get("content"), list):
        return dict(message)
    text = "".join(part.get("text") or "" for part in parts if part.get("type") == "text")
    thought = "".join(ReasoningBuffer().read_chunk(p) for p in parts if p.get("type") == "thinking")
    return message | {"content": text} | ({"reasoning_content": thought} if thought else {})
