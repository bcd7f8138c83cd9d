"""Writing neutral events as a Responses reply."""

import time
from functools import cached_property

from capabilities.events import ArgumentsDelta, Event, Finish, ReasoningDelta, Reply, TextDelta
from capabilities.messages import Citation, File, Json, ToolCall, ToolResult
from llm_instances.wires.chat_shapes import as_link
from llm_instances.wires.dialect import RequestedFeatures, Writer, encode
from llm_instances.wires.openai_responses.inbound import shapes
from llm_instances.wires.openai_responses.inbound.features import CODE, TOOL_SEARCH
from llm_instances.wires.openai_responses.inbound.functions import Function, functions, undeclared
from llm_instances.wires.openai_responses.inbound.marks import CallMarks
from llm_instances.wires.openai_responses.inbound.output import Item, OutputItems, failure_frames
from llm_instances.wires.openai_responses.inbound.resource import Outcome, new_response

_CUT_SHORT = {
    None: "max_output_tokens",
    Finish.LENGTH: "max_output_tokens",
    Finish.PAUSE: "max_output_tokens",
    Finish.CONTENT_FILTER: "content_filter",
}
# The hosted tools whose work is shown only to a client that asked for them.
_ASKED_BY = {"code_execution": CODE, "tool_search": TOOL_SEARCH}
_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")


class ResponsesWriter(Writer):
    def __init__(self, body: Json, features: RequestedFeatures, outcome: Outcome) -> None:
        super().__init__(features)
        self.body = body
        self.outcome = outcome
        self.response = new_response(body) | outcome.stated()
        self.output = OutputItems(stream=features.stream)
        self.current: Item | None = None
        self.texts: list[tuple[int, Item]] = []  # each with its offset in the reply's text
        self.length = 0
        # Calls of which only pieces have come. None for those whose pieces mean nothing alone.
        self.unfinished: dict[str, Item | None] = {}
        self.wanted = features.wanted
        self.marks = CallMarks()
        self.hosted: dict[str, ToolCall] = {}
        self.found: list[Json] = []
        self.output.emit("created", response=self.response)
        self.output.emit("in_progress", response=self.response)

    def flush(self) -> bytes:
        if self.found:
            self.close_open()
        return self.output.take()

    def end(self, reply: Reply) -> bytes:
        # A cut call is never announced as done, because Codex runs whatever is.
        reason = _CUT_SHORT.get(Finish.LENGTH if self.unfinished else reply.finish)
        status = "incomplete" if reason else "completed"
        if reply.logprobs and self.texts:
            self.texts[-1][1].holder["logprobs"] = shapes.logprobs(reply.logprobs)
        self.close_open(status)
        if reply.finish is Finish.REFUSAL:
            self.refuse(reply.details.get("refusal"))
        for item in self.outcome.last_items:
            self.output.add(item)
        response = self.outcome.response = self.response | {
            "store": False,  # unless it is stated again, now that the instance is known
            **self.outcome.stated(),
            "status": status,
            "completed_at": None if reason else int(time.time()),
            "incomplete_details": {"reason": reason} if reason else None,
            "output": self.output.finished(),
            "usage": shapes.usage(reply.usage),
        }
        self.output.emit(status, response=response)
        return self.output.take() if self.stream else encode(response)

    def fail(self, status: int, code: str, message: str) -> bytes:
        response = self.response | {"output": self.output.finished(), "store": False}
        ending = failure_frames(response, next(self.output.numbers), status, code, message)
        return self.output.take() + ending

    def note(self, event: Event) -> None:
        match event:
            case TextDelta():
                self.add_text("output_text", event.delta)
            case ReasoningDelta():
                self.add_text("summary_text", event.delta)
            case ArgumentsDelta() if event.delta:
                self.continue_call(event)
            case ToolCall(by_provider=False):
                self.finish_call(event)
            case ToolCall(function="web_search" | "web_fetch"):
                self.hosted[event.id] = event
            case ToolCall() if _ASKED_BY.get(event.function) in self.wanted:
                self.hosted[event.id] = event
            case ToolResult() if call := self.hosted.pop(event.call_id, None):
                # Some vendors tell of a search after the text, and its citations come next.
                self.found += self.hosted_items(call, event)
            case Citation():
                self.cite(event)
            case File() if event.data and event.media_type in _IMAGES:
                self.close_open()
                self.output.add(shapes.image_item(event))
            case File():
                self.add_message("output_text", as_link(event))
            case _:
                self.pass_over(event)

    def hosted_items(self, call: ToolCall, result: ToolResult) -> list[Json]:
        if call.function == "code_execution":
            return [shapes.code_item(call, result)]
        if call.function == "tool_search":
            found = [self.function(name).listed for name in result.found_tools]
            return shapes.tool_search_items(call, found)
        return [shapes.search_item(call, result)]

    def add_text(self, kind: str, delta: str) -> None:
        if self.found or not self.current or self.current.holder["type"] != kind:
            self.close_open()
            self.current = self.output.open_part(kind)
            if kind == "output_text":
                self.texts.append((self.length, self.current))
        self.output.grow(self.current, delta)
        if kind == "output_text":
            self.length += len(delta)

    def add_message(self, kind: str, text: str) -> None:
        """Add a whole message that is no part of the model's text."""
        self.close_open()
        item = self.output.open_part(kind)
        self.output.grow(item, text)
        self.output.close(item)

    def close_open(self, status: str = "completed") -> None:
        """Close the open item and add the provider's finished work, before a new item starts."""
        if self.current:
            self.output.close(self.current, status)
        for item in self.found:
            self.output.add(item)
        self.current, self.found = None, []

    @cached_property
    def functions(self) -> dict[str, Function]:
        return functions(self.body)

    def function(self, name: str) -> Function:
        return self.functions.get(name) or undeclared(name)

    def call_item(self, call: ToolCall) -> Json:
        item, outcome = self.function(call.name).item(call), self.outcome
        return self.marks.on(item, outcome.has_reasoning_state) if outcome.is_unstored() else item

    def continue_call(self, event: ArgumentsDelta) -> None:
        if event.call_id not in self.unfinished:
            self.close_open()
            function = self.function(event.name)
            head = self.call_item(ToolCall(event.call_id, event.name))
            # A call that streamed would overtake an earlier one that has to wait.
            streams = function.kind == "function" and all(self.unfinished.values())
            self.unfinished[event.call_id] = self.output.open(head) if streams else None
        if item := self.unfinished[event.call_id]:
            self.output.grow(item, event.delta)

    def finish_call(self, call: ToolCall) -> None:
        self.close_open()
        if not (item := self.unfinished.pop(call.id, None)):
            return self.output.add(self.call_item(call))
        if not any(piece.strip() for piece in item.pieces):
            self.output.grow(item, encode(call.arguments).decode())
        return self.output.close(item)

    def cite(self, cited: Citation) -> None:
        if not self.texts:
            self.add_text("output_text", "")
        index, end = len(self.texts) - 1, self.length
        while index and cited.end is not None and self.texts[index][0] >= cited.end:
            index, end = index - 1, self.texts[index][0]
        offset, item = self.texts[index]
        notes, note = item.holder["annotations"], shapes.annotation(cited, offset, end - offset)
        fields = {"annotation": note, "annotation_index": len(notes)}
        self.output.emit("output_text.annotation.added", item, **fields)
        notes.append(note)

    def refuse(self, explanation: str | None) -> None:
        """Turn the text into a refusal or, if it was already streamed, add one after it."""
        if explanation or self.stream or not self.texts:
            return self.add_message("refusal", explanation or "The model declined to answer.")
        for _, item in self.texts:
            item.json["content"] = [{"type": "refusal", "refusal": item.holder["text"]}]
        return None
