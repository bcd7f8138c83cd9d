"""Writing neutral events as a Chat Completions reply."""

from dataclasses import dataclass

from capabilities.events import (
    ArgumentsDelta,
    Event,
    Finish,
    ReasoningDelta,
    Reply,
    TextDelta,
    Usage,
)
from capabilities.messages import Citation, File, Json, ToolCall
from llm_instances.wires.chat_shapes import as_link
from llm_instances.wires.custom_tools import custom_names
from llm_instances.wires.dialect import RequestedFeatures, Writer, encode
from llm_instances.wires.openai_chat.inbound import frames
from llm_instances.wires.openai_chat.request import custom_call, tool_call

_CUT_SHORT = {
    None: "length",
    Finish.LENGTH: "length",
    Finish.PAUSE: "length",
    Finish.CONTENT_FILTER: "content_filter",
    Finish.REFUSAL: "content_filter",
}
_TIERS = ("default", "flex", "scale", "priority", "fast")


@dataclass(slots=True)
class _Call:
    index: int
    has_arguments: bool = False
    whole: ToolCall | None = None


class ChatWriter(Writer):
    def __init__(self, body: Json, features: RequestedFeatures) -> None:
        super().__init__(features)
        self.wants_usage = frames.wants_usage(body)
        self.head = frames.envelope(
            frames.CHUNK if features.stream else frames.COMPLETION, features.model
        )
        self.opening = b'data: %b,"choices":[{"index":0,"delta":' % encode(self.head)[:-1]
        self.unsent: list[Json] = [{"role": "assistant", "content": ""}]  # deltas
        self.calls: dict[str, _Call] = {}
        self.custom = custom_names(features.tools)
        self.citations: list[Citation] = []
        self.text_length = 0
        self.links: list[tuple[int, int]] = []  # where files entered the text, and their lengths

    def end(self, reply: Reply) -> bytes:
        closing: Json = {}
        if self.citations:
            # In one piece: the SDK cannot join lists whose entries have no index.
            closing["annotations"] = [self.annotation(citation) for citation in self.citations]
        if reply.finish is Finish.REFUSAL:
            said = reply.details.get("refusal") or reply.message.text
            closing["refusal"] = said or "The model refused to answer."
        logprobs = {"content": reply.logprobs, "refusal": None} if reply.logprobs else None
        choice = {"index": 0, "logprobs": logprobs, "finish_reason": self.finish_reason(reply)}
        tier, usage = reply.usage.service_tier, _usage(reply.usage)
        head = self.head | ({"service_tier": tier} if tier in _TIERS else {})
        if not self.stream:
            choice["message"] = self.message() | closing
            return encode(head | {"choices": [choice], "usage": usage})
        last = [self.flush(), frames.frame(head | {"choices": [choice | {"delta": closing}]})]
        if self.wants_usage:
            last.append(frames.frame(head | {"choices": [], "usage": usage}))
        return b"".join([*last, frames.DONE])

    def fail(self, status: int, code: str, message: str) -> bytes:
        return frames.error_frame(status, code, message)

    def note(self, event: Event) -> None:
        match event:
            case TextDelta():
                self.unsent.append({"content": event.delta})
                self.text_length += len(event.delta)
            case ReasoningDelta():
                self.unsent.append({"reasoning_content": event.delta})
            case ArgumentsDelta() if event.name in self.custom:
                pass  # its text is inside JSON, so it goes out once it is whole
            case ToolCall(by_provider=False) if event.name in self.custom:
                call = self.calls[event.id] = _Call(len(self.calls), whole=event)
                self.unsent.append({"tool_calls": [{"index": call.index, **custom_call(event)}]})
            case ArgumentsDelta() if event.delta:
                self.add_arguments(event.call_id, event.name, event.delta)
            case ToolCall(by_provider=False):
                if not (event.id in self.calls and self.calls[event.id].has_arguments):
                    written = event.unparsed or encode(event.arguments).decode()
                    self.add_arguments(event.id, event.name, written)
                self.calls[event.id].whole = event
            case Citation():
                self.citations.append(event)
            case File():
                link = as_link(event)
                self.unsent.append({"content": link})
                self.links.append((self.text_length, len(link)))
            case _:
                self.pass_over(event)

    def add_arguments(self, call_id: str, name: str, arguments: str) -> None:
        piece: Json = {"function": {"arguments": arguments}}
        if call_id not in self.calls:
            self.calls[call_id] = _Call(len(self.calls))
            piece = tool_call(ToolCall(call_id, name), arguments)
        call = self.calls[call_id]
        call.has_arguments = call.has_arguments or bool(arguments.strip())
        self.unsent.append({"tool_calls": [{"index": call.index, **piece}]})

    def flush(self) -> bytes:
        deltas, self.unsent = self.unsent, []
        return b"".join(
            [b'%b%b,"finish_reason":null}]}\n\n' % (self.opening, encode(d)) for d in deltas]
        )

    def message(self) -> Json:
        text, reasoning = (
            "".join([delta.get(field, "") for delta in self.unsent])
            for field in ("content", "reasoning_content")
        )
        calls = [
            custom_call(call) if call.name in self.custom else tool_call(call, call.unparsed)
            for each in self.calls.values()
            if (call := each.whole)
        ]
        message: Json = {"role": "assistant", "content": text or (None if calls else "")}
        extras = {"reasoning_content": reasoning, "tool_calls": calls}
        return message | {"refusal": None} | {name: v for name, v in extras.items() if v}

    def finish_reason(self, reply: Reply) -> str:
        if reply.finish in _CUT_SHORT:
            return _CUT_SHORT[reply.finish]
        if not all(call.whole for call in self.calls.values()):
            return "length"
        return "tool_calls" if self.calls else "stop"

    def annotation(self, citation: Citation) -> Json:
        """A citation as an annotation. One with no span gets 0 to 0, as on OpenRouter."""
        start, end = citation.start or 0, citation.end or 0
        cited = {
            "url": citation.url,
            "title": citation.title,
            "start_index": start + sum(n for at, n in self.links if end and at <= start),
            "end_index": end + sum(n for at, n in self.links if at < end),
        }
        quoted = {"content": citation.quote} if citation.quote else {}
        return {"type": "url_citation", "url_citation": cited | quoted}


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {
            "cached_tokens": usage.cached_input_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
        },
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
