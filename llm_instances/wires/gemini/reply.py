"""Read Gemini's replies. A stream is a series of partial replies, with no last event."""

from itertools import groupby

import msgspec
from msgspec import Raw, Struct
from pybase64 import b64decode

from capabilities.catalog.gemini.vertex import SEARCH_RATES
from capabilities.events import ArgumentsDelta, Finish
from capabilities.messages import File, Json
from capabilities.plan import Request
from llm_instances.wires.decoder import Decoder, decode_json, string
from llm_instances.wires.errors import ProviderError, from_payload
from llm_instances.wires.gemini.grounding import BuiltIns, Grounding
from llm_instances.wires.gemini.usage import read_usage

_FILTERS = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION"),
    *("ESCALATION", "PUP_LIMITED_DISABLED", "MODEL_ARMOR"),
)
FINISHES = {
    "STOP": Finish.STOP,
    "MAX_TOKENS": Finish.LENGTH,
    "CONTINUATION": Finish.PAUSE,
} | dict.fromkeys(_FILTERS, Finish.CONTENT_FILTER)
# Endings that leave no usable reply, with the HTTP status that each stands for.
FAILURES = {
    "MALFORMED_FUNCTION_CALL": 502,
    "MALFORMED_RESPONSE": 502,
    "UNEXPECTED_TOOL_CALL": 502,
    "TOO_MANY_TOOL_CALLS": 502,
    "MISSING_THOUGHT_SIGNATURE": 400,
}
_KNOWN = ("toolResponse", "partMetadata")  # a tool's result is read from the grounding


class _GeminiText(Struct, gc=False, rename="camel"):
    class Candidate(Struct, gc=False, forbid_unknown_fields=True):
        class Content(Struct, gc=False):
            class Part(Struct, gc=False, forbid_unknown_fields=True):
                text: str

            parts: tuple[Part]

        content: Content
        index: int = 0

    candidates: tuple[Candidate]
    usage_metadata: Raw = Raw()
    error: None = None


_text_chunk = msgspec.json.Decoder(_GeminiText).decode


class GeminiDecoder(Decoder):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.parts: list[Json] = []
        self.grounding = Grounding()
        self.built_ins = BuiltIns(self.call_id, request.plan.active)
        self.ending: Finish | None = None
        self.continuation = ""
        self.unread_usage = Raw()  # each chunk's counts replace the last one's

    def on_event(self, event: Json) -> None:
        if "error" in event:
            raise from_payload(event)
        if not self.reply.id:
            self.reply.id = event.get("responseId", "")
            self.reply.model = event.get("modelVersion", self.reply.model)
        if usage := event.get("usageMetadata"):
            read_usage(usage, self.reply)
        if candidates := event.get("candidates"):
            self._candidate(candidates[0])
        elif blocked := event.get("promptFeedback", {}).get("blockReason"):
            self.ending = Finish.CONTENT_FILTER
            self.reply.details["blockReason"] = blocked

    def has_reasoning_state(self) -> bool:
        return any("thoughtSignature" in part for part in self.parts)

    def only_text(self, payload: bytes) -> str:
        chunk = _text_chunk(payload)
        self.unread_usage = chunk.usage_metadata or self.unread_usage
        return chunk.candidates[0].content.parts[0].text

    def more_text(self, text: str) -> None:
        self._part({"text": text})
        if self.unread_usage:
            read_usage(decode_json(self.unread_usage) or {}, self.reply)
            self.unread_usage = Raw()

    def on_body(self, body: Json) -> None:
        self.on_event(body)
        self.on_end()

    def on_end(self) -> None:
        if self.ending:
            self._conclude(self.ending)

    def _candidate(self, candidate: Json) -> None:
        for part in candidate.get("content", {}).get("parts", ()):
            self._part(part)
        self.grounding.read(candidate)
        if self.grounding.queries:
            self.reply.usage.web_searches = len(self.built_ins.searches(self.grounding))
        if logprobs := candidate.get("logprobsResult"):
            self.reply.logprobs += _logprobs(logprobs)
        self.continuation = candidate.get("continuationToken", self.continuation)
        if reason := candidate.get("finishReason"):
            if reason in FAILURES:
                message = f"Gemini stopped with {reason}. {candidate.get('finishMessage', '')}"
                raise ProviderError(message.strip(), FAILURES[reason], code=reason.lower())
            self.ending = FINISHES.get(reason, Finish.STOP)
            if reason not in FINISHES or reason in _FILTERS:
                self.reply.details["stopReason"] = reason

    def _part(self, part: Json) -> None:
        self.parts.append(part)
        if "text" in part:
            text = part["text"] = string(part["text"])
            if part.get("thought"):
                self.reasoning(text)
            else:
                self.text(text)
        elif "functionCall" in part:
            self._function_call(part["functionCall"])
        elif "inlineData" in part:
            # An image among the thoughts is a draft.
            if not part.get("thought"):
                blob = part["inlineData"]
                self.add(File(blob["mimeType"], data=b64decode(blob["data"], validate=True)))
        elif step := self.built_ins.read(part):
            self.add(step)
        else:
            self.pass_over_others(part, _KNOWN)

    def _function_call(self, given: Json) -> None:
        call = self.function_call(self.call_id(given.get("id")), given["name"], given.get("args"))
        if "id" in given:
            given["id"] = call.id
        if "gemini-computer-use" in self.request.plan.active:
            call.function = "computer_use"
            if decision := call.arguments.get("safety_decision"):
                call.caution = decision.get("explanation") or "Gemini asks for confirmation."
        elif self.request.stream:
            arguments = msgspec.json.encode(call.arguments).decode()
            self.events.append(ArgumentsDelta(call.id, call.name, arguments))
        self.add(call)

    def _conclude(self, ending: Finish) -> None:
        echo = _joined(self.parts)
        for step in self.built_ins.settle(self.grounding):
            self.add(step)
        for key in SEARCH_RATES.keys() & self.request.plan.active:
            if searches := len(self.grounding.queries) or int(bool(self.grounding.sources("web"))):
                self.reply.extras.counts[SEARCH_RATES[key]] = searches
        for citation in self.grounding.citations(echo if self.request.stream else self.parts):
            self.cite(citation)
        if self.grounding.suggestions:
            self.reply.details["searchSuggestions"] = self.grounding.suggestions
        if ending is not Finish.PAUSE:
            self.finish(ending, echo)
        elif self.result().message.calls:
            self.finish(Finish.TOOL_CALLS, echo)
        elif self.continuation:
            # The empty item keeps a pause in the history even if it has said nothing yet.
            self.finish(ending, echo or [{}], {"continuationToken": self.continuation})
        else:
            self.finish(Finish.LENGTH, echo)


def _joined(parts: list[Json]) -> list[Json]:
    """Merge runs of unsigned text into one part. A signature must stay on its own part."""

    def kind(part: Json) -> str:
        if len(part) == 1 and "text" in part:
            return "text"
        return "thought" if len(part) == 2 and "text" in part and part.get("thought") else ""

    joined: list[Json] = []
    for plain, group in groupby(parts, kind):
        run = list(group)
        if not plain:
            joined += run
        elif text := "".join([part["text"] for part in run]):
            joined.append(run[0] | {"text": text})
    return joined


def _logprobs(result: Json) -> list[Json]:
    def entry(token: Json) -> Json:
        return {"token": token.get("token", ""), "logprob": token.get("logProbability", 0.0)}

    alternatives = (step.get("candidates", ()) for step in result.get("topCandidates", ()))
    return [
        entry(token) | {"top_logprobs": list(map(entry, next(alternatives, ())))}
        for token in result.get("chosenCandidates", ())
    ]
