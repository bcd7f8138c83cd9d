"""Responses as the `openai` SDK and Codex speak it to the gateway."""

from copy import copy
from typing import Self

from msgspec.structs import replace

from capabilities.messages import Json, Message
from llm_instances.wires.dialect import (
    Dialect,
    Relay,
    RequestedFeatures,
    Writer,
    encode,
    named_frame,
    relayed_frame,
)
from llm_instances.wires.openai_clients import error_body
from llm_instances.wires.openai_responses.inbound.features import read_features
from llm_instances.wires.openai_responses.inbound.fit import ENCRYPTED_REASONING, fit_body
from llm_instances.wires.openai_responses.inbound.history import bare_calls, declared_calls
from llm_instances.wires.openai_responses.inbound.items import has_reasoning
from llm_instances.wires.openai_responses.inbound.marks import CallMarks
from llm_instances.wires.openai_responses.inbound.output import failure_frames
from llm_instances.wires.openai_responses.inbound.prompt import read_prompt
from llm_instances.wires.openai_responses.inbound.resource import (
    Outcome,
    new_response,
    with_required_fields,
)
from llm_instances.wires.openai_responses.inbound.writer import ResponsesWriter
from llm_instances.wires.openai_responses.tools import DECLARED_CALLS

_BEGUN = ("response.created", "response.queued", "response.in_progress")
_ENDED = ("response.completed", "response.incomplete")


class ResponsesRelay(Relay):
    text_head = b"event: response.output_text.delta\ndata: "

    def __init__(self, body: Json, outcome: Outcome) -> None:
        self.body = body
        self.outcome = outcome
        self.items: list[Json] = []  # the finished ones
        self.opening: Json | None = None
        self.last: object = None  # the latest sequence number
        # A client that asks for the reasoning sends it back, so its events stay as they are.
        may_drop = outcome.is_unstored() and ENCRYPTED_REASONING not in (body.get("include") or ())
        self.marks = CallMarks() if may_drop else None

    def frame(self, payload: bytes, event: Json) -> bytes:
        self.last = event.get("sequence_number", self.last)
        kind, response = event.get("type"), event.get("response")
        if kind == "response.output_item.done":
            self.items.append(event["item"])
        if self.marks and isinstance(item := event.get("item"), dict):
            if (marked := self.marked(item, self.items)) is not item:
                return named_frame(event | {"item": marked})
        elif isinstance(response, dict) and kind in (*_BEGUN, *_ENDED):
            if kind in _ENDED:
                shown = self.finished(response, kind.removeprefix("response."))
            else:
                shown = self.opening = self.as_shown(response)
            if shown != response:
                return named_frame(event | {"response": shown})
        return relayed_frame(payload, event)

    def whole(self, payload: bytes, body: Json) -> bytes:
        shown = self.finished(body, "completed")
        return payload if shown == body else encode(shown)

    def finished(self, response: Json, status: str) -> Json:
        # Some hosts do not repeat a stream's items at its end.
        ending: Json = {"status": status, "output": self.items}
        ending = {name: response.get(name) or value for name, value in ending.items()}
        if self.marks:
            ending["output"] = [self.marked(item, ending["output"]) for item in ending["output"]]
        self.outcome.response = self.as_shown(response | ending)
        return self.outcome.response

    def marked(self, item: Json, output: list[Json]) -> Json:
        if self.marks and item.get("type") in DECLARED_CALLS and item.get("call_id"):
            return self.marks.on(item, lambda: any(map(has_reasoning, output)))
        return item

    def as_shown(self, response: Json) -> Json:
        return with_required_fields(response, self.body) | self.outcome.stated()

    def text(self, payloads: list[bytes]) -> bytes:
        return self.run(self.text_head, payloads)

    def arguments(self, payloads: list[bytes], added: str) -> bytes:
        return self.run(b"event: response.function_call_arguments.delta\ndata: ", payloads)

    def run(self, head: bytes, payloads: list[bytes]) -> bytes:
        if isinstance(self.last, int):
            self.last += len(payloads)
        return head + (b"\n\n" + head).join(payloads) + b"\n\n"

    def as_seen(self, message: Message) -> Message:
        # The decoder passes over freeform calls, which no agent makes.
        items = message.echo.items if message.echo else []
        if not any(item.get("type") == "custom_tool_call" for item in items):
            return message
        waiting = set(map(id, message.calls))
        said = [part for part in message.parts if id(part) not in waiting]
        return replace(message, parts=[*said, *declared_calls(items)])

    def fail(self, status: int, code: str, message: str) -> bytes:
        response = self.opening or new_response(self.body)
        number = self.last + 1 if isinstance(self.last, int) else 0
        return failure_frames(response, number, status, code, message)


class ResponsesDialect(Dialect):
    wire = "openai-responses"
    family = "openai"
    path = "/responses"

    features = staticmethod(read_features)
    prompt = staticmethod(read_prompt)
    bare_calls = staticmethod(bare_calls)
    fit = staticmethod(fit_body)
    error = staticmethod(error_body)

    outcome: Outcome | None = None

    def reporting_to(self, outcome: Outcome) -> Self:
        """A copy for one request, whose response the gateway may store."""
        own = copy(self)
        own.outcome = outcome
        return own

    def writer(self, body: Json, features: RequestedFeatures) -> Writer:
        return ResponsesWriter(body, features, self.outcome or Outcome())

    def relay(self, body: Json) -> Relay:
        return ResponsesRelay(body, self.outcome or Outcome())


DIALECT = ResponsesDialect()
