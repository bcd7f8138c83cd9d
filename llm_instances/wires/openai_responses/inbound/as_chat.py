"""A Responses body that is sent to Chat Completions for its kind of reply, as Cursor does."""

from msgspec.structs import replace

from capabilities.events import ArgumentsDelta, Event
from capabilities.messages import Json, ToolCall
from llm_instances.wires.dialect import Dialect, Prompt, RequestedFeatures, Writer
from llm_instances.wires.fields import objects, optional, without
from llm_instances.wires.openai_chat.inbound import DIALECT as CHAT
from llm_instances.wires.openai_chat.inbound.writer import ChatWriter
from llm_instances.wires.openai_responses.inbound import ResponsesDialect


class ResponsesBodyDialect(ResponsesDialect):
    """Cursor knows a call of a freeform tool as a function call whose arguments are bare text."""

    wire = "openai-responses-as-chat"  # no provider's, so it is always translated
    path = ""

    def canonical(self, body: Json) -> Json:
        body = super().canonical(without(body, "messages"))  # it may send an empty list
        optional(optional(body, "stream_options", dict) or {}, "include_usage", bool)
        if (freeform := _freeform(body)) and isinstance(body["input"], list):
            body["input"] = [
                without(item, "arguments")
                | {"type": "custom_tool_call", "input": item["arguments"]}
                if item.get("type") == "function_call" and item.get("name") in freeform
                else item
                for item, _ in objects(body, "input")
            ]
        return body

    def prompt(self, body: Json) -> Prompt:
        options = without(body.get("stream_options") or {}, "include_usage")
        return super().prompt(body | {"stream_options": options})

    def writer(self, body: Json, features: RequestedFeatures) -> Writer:
        return _FreeformWriter(body, features)


class _FreeformWriter(ChatWriter):
    def __init__(self, body: Json, features: RequestedFeatures) -> None:
        super().__init__(body, features)
        self.freeform, self.custom = _freeform(body), set()

    def note(self, event: Event) -> None:
        if isinstance(event, ArgumentsDelta) and event.name in self.freeform:
            return  # its text is known only once the whole call has come
        if isinstance(event, ToolCall) and event.name in self.freeform:
            text = event.arguments.get("input")
            event = replace(event, unparsed=text) if isinstance(text, str) else event
        super().note(event)


def _freeform(body: Json) -> set[str]:
    tools = (tool for tool, _ in objects(body, "tools"))
    return {tool.get("name", "") for tool in tools if tool.get("type") == "custom"}


_AS_CHAT = ResponsesBodyDialect()


def dialect_of(body: Json, by_path: Dialect) -> Dialect:
    """The dialect of a body that was sent to the path of another, or of its own."""
    is_misplaced = by_path is CHAT and "input" in body and not body.get("messages")
    return _AS_CHAT if is_misplaced else by_path
