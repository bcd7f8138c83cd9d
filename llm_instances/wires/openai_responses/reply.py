"""Read a Responses reply. A stream only brings forward what its finished items say."""

from typing import Literal

from msgspec import Struct, json

from capabilities.events import ArgumentsDelta, Finish
from capabilities.messages import Json, ToolCall
from capabilities.plan import Request
from llm_instances.wires.decoder import Decoder, string
from llm_instances.wires.errors import ProviderError, from_payload
from llm_instances.wires.openai_responses import citations
from llm_instances.wires.openai_responses.paired import (
    PAIRED_CALLS,
    PAIRED_RESULTS,
    found_tools,
    is_hosted_call,
)
from llm_instances.wires.openai_responses.tools import (
    CLIENT_TOOLS,
    DECLARED_CALLS,
    PROVIDER_TOOLS,
    client_call,
)
from llm_instances.wires.openai_responses.usage import read_usage

RUNNING = ("queued", "in_progress")
ENDINGS = ("completed", "incomplete", "failed", "cancelled")
# Why a reply is incomplete.
CUT_SHORT = {
    "content_filter": Finish.CONTENT_FILTER,
    **dict.fromkeys(("max_output_tokens", "max_messages"), Finish.LENGTH),
    **dict.fromkeys(("steered", "reasoning_deadline_exceeded"), Finish.LENGTH),
}
# They go back in the echo, and say nothing to a reader.
_FOR_THE_MODEL_ALONE = ("compaction", "reasoning_deadline", "current_time_reminder")


class _ResponsesText(Struct, gc=False):
    type: Literal["response.output_text.delta"]
    delta: str
    sequence_number: int | None = None
    logprobs: tuple[()] | None = None


class _ResponsesArguments(Struct, gc=False):
    type: Literal["response.function_call_arguments.delta"]
    delta: str
    output_index: int
    sequence_number: int | None = None


_text_delta = json.Decoder(_ResponsesText).decode
_arguments_delta = json.Decoder(_ResponsesArguments).decode


class ResponsesDecoder(Decoder):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        # For resuming a background response: how far the stream got, and what not to read twice.
        self.sequence_number: int | None = None
        self.resumed_after: int | None = None
        self.failed = False
        self.refused = False
        self.items: dict[int, Json] = {}  # the finished ones, by their place in the output
        self.places: dict[str, int] = {}
        self.streaming_calls: dict[int, tuple[str, str]] = {}
        self.current = -1  # the place of the call that arguments last went to
        # Calls that may have been cut off; only the reply's ending tells.
        self.maybe_cut: dict[int, ToolCall] = {}
        # How much of the text and of the logprobs belongs to finished messages.
        self.settled_text = 0
        self.settled_logprobs = 0
        self.paragraph: object = None  # the one that reasoning last went to
        self.reasoning_streamed = False
        # Our ids for the provider's own calls, by its ids. A search for tools may have none.
        self.hosted_calls: dict[str | None, str] = {}

    def on_event(self, event: Json) -> None:
        number = event.get("sequence_number")
        if self.resumed_after is not None and number is not None and number <= self.resumed_after:
            return
        match event.get("type"):
            case "response.output_text.delta":
                self.text(string(event["delta"]))
                if logprobs := event.get("logprobs"):
                    self.reply.logprobs += logprobs
            case "response.function_call_arguments.delta":
                self.current = self.place(event, event.get("item_id"))
                self.more_arguments(string(event["delta"]))
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.reasoning_streamed = True
                self.add_reasoning(event["delta"], (len(self.items), event.get("summary_index")))
            case "response.refusal.delta":
                self.refused = True
                self.text(string(event["delta"]))
            case "response.output_item.added":
                item = event["item"]
                place = self.place(event, _identity(item))
                if item["type"] == "function_call":
                    call_id = self.call_id(item.get("call_id"))
                    self.streaming_calls[place] = call_id, self.own_name(item["name"])
            case "response.output_item.done":
                self.on_item(self.place(event, _identity(event["item"])), event["item"])
            case kind if kind == "error" or event.get("error"):
                raise from_payload(event)
            case str(kind) if event.get("response"):
                stage = kind.removeprefix("response.")
                self.on_response(event["response"], stage if stage in ENDINGS else RUNNING[0])
        self.sequence_number = number

    def has_reasoning_state(self) -> bool:
        return any(item.get("encrypted_content") for item in self.items.values())

    def only_text(self, payload: bytes) -> str:
        if self.resumed_after is not None:
            raise ValueError
        event = _text_delta(payload)
        self.sequence_number = event.sequence_number
        return event.delta

    def only_arguments(self, payload: bytes) -> str:
        event = _arguments_delta(payload)
        if event.output_index != self.current or self.resumed_after is not None:
            raise ValueError
        self.sequence_number = event.sequence_number
        return event.delta

    def more_arguments(self, text: str) -> None:
        if call := self.streaming_calls.get(self.current):
            self.events.append(ArgumentsDelta(*call, text))

    def on_body(self, body: Json) -> None:
        if not body.get("error") and "output" not in body:
            raise LookupError("it has no output")
        self.on_response(body, "completed")

    def on_response(self, response: Json, stage: str) -> None:
        self.reply.id = string(response.get("id") or self.reply.id)
        self.reply.model = string(response.get("model") or self.reply.model)
        read_usage(response, self.reply)
        if "reasoning-mode" in self.request.plan.active:
            self.reply.details["reasoningMode"] = (response.get("reasoning") or {}).get("mode")
        status = response.get("status") or stage
        if response.get("error") or status in ("failed", "cancelled"):
            self.failed = True
            if response.get("error"):
                raise from_payload(response)
            message = f"The provider ended the response as {status}, and gave no reason."
            raise ProviderError(message, code=status, retryable=status == "failed")
        if stage in ENDINGS and status not in RUNNING and self.reply.finish is None:
            self.conclude(response, status)

    def conclude(self, response: Json, status: str) -> None:
        # A stream does not announce the end of every item.
        for index, item in enumerate(response.get("output") or ()):
            place = self.places.get(_identity(item), index)
            if place in self.items and self.items[place]["type"] != item["type"]:
                place = max(self.items) + 1
            self.on_item(place, item)
        reason = Finish.REFUSAL if self.refused else Finish.STOP
        if status == "incomplete":
            why = (response.get("incomplete_details") or {}).get("reason")
            reason = CUT_SHORT.get(str(why), Finish.LENGTH)
            self.reply.details["incompleteReason"] = why
        for place, call in self.maybe_cut.items():
            if status == "incomplete" or self.items[place].get("status") == "incomplete":
                del self.items[place]
            else:
                self.add(call)
        items = [self.items[place] for place in sorted(self.items)]
        # Reasoning is refused when it is sent back with nothing after it.
        while items and items[-1]["type"] == "reasoning":
            items.pop()
        if reason is Finish.STOP and items and items[-1]["type"] == "program_output":
            # The model has yet to read what its program returned.
            reason = reason if self.result().message.calls else Finish.PAUSE
        if not self.reply.citations:
            for citation in citations.numbered(self.result().message.text, items):
                self.cite(citation)
        self.finish(reason, items)

    def place(self, event: Json, identity: str | None) -> int:
        """An item's place in the output. Some servers give only its id."""
        place = event.get("output_index")
        if place is None:
            place = self.places.get(identity or "", len(self.places))
        if identity:
            self.places[identity] = place
        return int(place)

    def on_item(self, place: int, item: Json) -> None:
        if place in self.items:
            return
        kind = item["type"]
        if kind == "message":
            self.on_message(item)
        elif kind == "reasoning":
            self.on_reasoning(item)
        elif kind in PAIRED_CALLS and (is_hosted_call(item) or kind not in CLIENT_TOOLS):
            call_id = self.call_id(item.get("call_id") or item.get("id"))
            self.hosted_calls[item.get("call_id")] = call_id
            self.add(PAIRED_CALLS[kind].call(item, call_id))
        elif kind in PAIRED_RESULTS:
            self.on_hosted_result(item)
        elif kind in DECLARED_CALLS or kind in CLIENT_TOOLS:
            self.on_call(place, item)
        elif read := PROVIDER_TOOLS.get(kind):
            self.reply.usage.web_searches += is_billed_search(item)
            for part in read(item, self.call_id(item.get("id"))):
                self.add(part)
        elif kind not in _FOR_THE_MODEL_ALONE:
            self.pass_over(kind)
            if kind.endswith("_call"):  # a tool that is new to Turing may have a fee
                extra = self.reply.extras.counts
                extra[kind] = extra.get(kind, 0) + 1
        self.items[place] = item

    def on_hosted_result(self, item: Json) -> None:
        # A program ends in a later reply than it began in, if it called a function.
        call_id = self.hosted_calls.get(item.get("call_id")) or string(item.get("call_id"))
        result = PAIRED_RESULTS[item["type"]].result(item, call_id)
        result.found_tools = [*map(self.own_name, found_tools(item))]
        self.add(result)

    def on_message(self, item: Json) -> None:
        offset = self.settled_text
        logprobs: list[Json] = []
        for part in item.get("content") or ():
            self.refused |= part.get("type") == "refusal"
            if "text" not in part and "refusal" not in part:
                self.pass_over(part.get("type"))
            text = string(part.get("text") or part.get("refusal"))
            self.text(text[max(0, self.text_length - offset) :])
            for citation in citations.annotated(part, offset):
                self.cite(citation)
            logprobs += part.get("logprobs") or ()
            offset += len(text)
        self.settled_text = min(offset, self.text_length)
        if logprobs:
            self.reply.logprobs[self.settled_logprobs :] = logprobs
        self.settled_logprobs = len(self.reply.logprobs)

    def on_reasoning(self, item: Json) -> None:
        if not self.reasoning_streamed:
            for index, part in enumerate(item.get("content") or item.get("summary") or ()):
                self.add_reasoning(part["text"], (len(self.items), index))
        self.reasoning_streamed = False

    def add_reasoning(self, delta: str, paragraph: object) -> None:
        if delta:
            if self.paragraph not in (None, paragraph):
                self.reasoning("\n\n")
            self.paragraph = paragraph
            self.reasoning(string(delta))

    def on_call(self, place: int, item: Json) -> None:
        streamed = self.streaming_calls.get(place)
        item["call_id"] = streamed[0] if streamed else self.call_id(item.get("call_id"))
        whole = item.get("status") != "incomplete"
        if item["type"] == "function_call":
            arguments = item.get("arguments") or ""
            call = self.function_call(item["call_id"], item["name"], arguments)
            whole = whole and bool(arguments.strip()) and not call.unparsed
            item["arguments"] = arguments if arguments.strip() else "{}"
        elif item["type"] == "custom_tool_call":
            text = string(item.get("input"))
            call = ToolCall(item["call_id"], self.own_name(item["name"]), {"input": text})
        else:
            call = client_call(item)
        if whole:
            self.add(call)
        else:
            self.maybe_cut[place] = call


def _identity(item: Json) -> str:
    return string(item.get("id") or item.get("call_id"))


def is_billed_search(item: Json) -> bool:
    """Whether an item is a search. Opening a page, or finding text in it, carries no fee."""
    searched = item["type"] in ("web_search_call", "search_results")
    return searched and (item.get("action") or {}).get("type", "search") == "search"
