"""Writing neutral events as a generateContent reply."""

import secrets

from capabilities.events import Event, Finish, ReasoningDelta, Reply, TextDelta, Usage
from capabilities.messages import Citation, File, Json, ToolCall, ToolResult
from llm_instances.wires.chat_shapes import code_of
from llm_instances.wires.dialect import RequestedFeatures, Writer, encode
from llm_instances.wires.gemini.inbound.boxing import unboxed
from llm_instances.wires.gemini.inbound.calls import call_part
from llm_instances.wires.gemini.inbound.errors import error_frame
from llm_instances.wires.gemini.inbound.features import CHOICE_TEXT, SCHEMA
from llm_instances.wires.gemini.inbound.grounding import GroundingWriter
from llm_instances.wires.gemini.inbound.prompt import CODE_STEPS
from llm_instances.wires.gemini.request import file_part

_CUT_SHORT = {
    None: "MAX_TOKENS",
    Finish.LENGTH: "MAX_TOKENS",
    Finish.PAUSE: "MAX_TOKENS",
    Finish.CONTENT_FILTER: "SAFETY",
    Finish.REFUSAL: "SAFETY",
}


class GeminiWriter(Writer):
    def __init__(self, body: Json, features: RequestedFeatures) -> None:
        super().__init__(features)
        thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
        self.shows_thoughts = thinking.get("includeThoughts", False)
        self.head = {"modelVersion": features.model, "responseId": secrets.token_urlsafe(16)}
        self.unsent: list[Json] = []
        self.texts: list[str] = []
        # All go in the last chunk: SDKs answer each chunk's calls as if they were a turn's.
        self.calls: list[ToolCall] = []
        self.grounding = GroundingWriter()
        self.shows_code = "gemini-code-execution" in features.wanted
        self.runs: set[str] = set()  # the ids of the provider's calls of its code tool
        self.as_enum = CHOICE_TEXT in features.wanted
        asked = features.wanted.get(CHOICE_TEXT if self.as_enum else SCHEMA)
        self.is_boxed = bool(asked and asked.on_other_vendor)

    def note(self, event: Event) -> None:
        match event:
            case TextDelta():
                if not self.is_boxed:
                    self.unsent.append({"text": event.delta})
                self.texts.append(event.delta)
            case ReasoningDelta() if self.shows_thoughts:
                self.unsent.append({"text": event.delta, "thought": True})
            case ToolCall(by_provider=False):
                self.calls.append(event)
            case File():
                self.unsent.append(file_part(event))
            case ToolCall(function="code_execution") if self.shows_code:
                self.runs.add(event.id)
                language = "PYTHON" if "code" in event.arguments else "LANGUAGE_UNSPECIFIED"
                self.unsent.append(
                    {"executableCode": {"language": language, "code": code_of(event)}}
                )
            case ToolResult() if event.call_id in self.runs:
                outcome = "OUTCOME_FAILED" if event.is_error else "OUTCOME_OK"
                self.unsent.append(
                    {"codeExecutionResult": {"outcome": outcome, "output": event.text}}
                )
            case ToolCall() | ToolResult() | Citation():
                self.grounding.note(event)
                self.pass_over(event)

    def flush(self) -> bytes:
        parts, self.unsent = self.unsent, []
        # One each, since Gemini CLI takes a chunk that begins with a thought for thought alone.
        return b"".join([_frame(self.chunk([part])) for part in parts])

    def end(self, reply: Reply) -> bytes:
        text = "".join(self.texts)
        if self.is_boxed and text:
            text = unboxed(text, as_enum=self.as_enum)
            self.unsent.append({"text": text})
        earlier = self.flush() if self.stream else b""
        parts = [] if self.stream else self.merged(text)
        text_index = next((n for n, part in enumerate(parts) if part.keys() == {"text"}), 0)
        parts += [call_part(call) for call in self.calls if not call.unparsed]
        ending = self.ending(reply) | self.grounding.metadata(text, text_index, reply)
        if reply.logprobs:
            ending["logprobsResult"] = _logprobs(reply.logprobs)
        last = self.chunk(parts or [{"text": ""}], ending) | {"usageMetadata": _usage(reply.usage)}
        return earlier + _frame(last) if self.stream else encode(last)

    def fail(self, status: int, code: str, message: str) -> bytes:
        return error_frame(status, code, message)

    def merged(self, text: str) -> list[Json]:
        thoughts = "".join([part["text"] for part in self.unsent if "thought" in part])
        steps = [part for part in self.unsent if not part.keys().isdisjoint(CODE_STEPS)]
        files = [part for part in self.unsent if part.keys().isdisjoint(("text", *CODE_STEPS))]
        parts = [{"text": thoughts, "thought": True}, *steps, {"text": text}, *files]
        return [part for part in parts if part.get("text") != ""]

    def ending(self, reply: Reply) -> Json:
        if reply.finish in _CUT_SHORT:
            why = {"finishMessage": said} if (said := reply.details.get("refusal")) else {}
            return {"finishReason": _CUT_SHORT[reply.finish], **why}
        if broken := next((call for call in self.calls if call.unparsed), None):
            said = f"Malformed function call: {broken.name}({broken.unparsed})"
            return {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": said}
        return {"finishReason": "STOP"}

    def chunk(self, parts: list[Json], ending: Json | None = None) -> Json:
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **(ending or {})}
        return {"candidates": [candidate], **self.head}


def _frame(chunk: Json) -> bytes:
    return b"data: %b\n\n" % encode(chunk)


def _logprobs(entries: list[Json]) -> Json:
    def candidate(entry: Json) -> Json:
        return {"token": entry["token"], "logProbability": entry["logprob"]}

    steps = [[*map(candidate, entry.get("top_logprobs") or ())] for entry in entries]
    top = {"topCandidates": [{"candidates": step} for step in steps]} if any(steps) else {}
    return {"chosenCandidates": [*map(candidate, entries)], **top}


def _usage(usage: Usage) -> Json:
    parts = {
        "thoughtsTokenCount": usage.reasoning_tokens,
        "cachedContentTokenCount": usage.cached_input_tokens,
    }
    return {
        "promptTokenCount": usage.input_tokens,
        "candidatesTokenCount": max(usage.output_tokens - usage.reasoning_tokens, 0),
        "totalTokenCount": usage.input_tokens + usage.output_tokens,
    } | {name: count for name, count in parts.items() if count}
