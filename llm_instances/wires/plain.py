"""The commonest messages and tools of each dialect, which have no field that could go unread.

A long session is hundreds of these. The same readers read them, but nothing is tracked. One field
more, at any depth, and an object is not plain.
"""

from typing import Any, Literal

import msgspec

from capabilities.messages import Json


class Shape(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class OneOf:
    """Says whether an object has one of these shapes."""

    def __init__(self, shapes: Any) -> None:
        # msgspec compiles a struct once, and a union on every call.
        self._holder = msgspec.defstruct("Holder", [("entry", shapes)], array_like=True, gc=False)

    def __call__(self, entry: Json) -> bool:
        try:
            msgspec.convert((entry,), self._holder)
        except msgspec.ValidationError:
            return False
        return True


class TextBlock(Shape, tag="text"):
    text: str


class Function(Shape):
    name: str
    parameters: Any
    description: str = ""


class ChatTool(Shape, tag="function"):
    function: Function


class Called(Shape):
    name: str
    arguments: str


class ChatCall(Shape, tag="function"):
    id: str
    function: Called


class ChatUser(Shape, tag_field="role", tag="user"):
    content: str | list[TextBlock]


class ChatAssistant(Shape, tag_field="role", tag="assistant"):
    content: str | list[TextBlock] | None = None
    reasoning_content: str | None = None
    tool_calls: list[ChatCall] | None = None


class ChatResult(Shape, tag_field="role", tag="tool"):
    tool_call_id: str
    content: str | list[TextBlock]


class MessagesTool(Shape):
    name: str
    input_schema: Any
    description: str = ""


class Thinking(Shape, tag="thinking"):
    thinking: str
    signature: str


class ToolUse(Shape, tag="tool_use"):
    id: str
    name: str
    input: Any


class ResultBlock(Shape, tag="tool_result"):
    tool_use_id: str
    content: str | list[TextBlock]
    is_error: bool = False


class MessagesUser(Shape, tag_field="role", tag="user"):
    content: str | list[TextBlock | ResultBlock]


class MessagesAssistant(Shape, tag_field="role", tag="assistant"):
    content: str | list[TextBlock | Thinking | ToolUse]


class ResponsesText(Shape):
    type: Literal["input_text", "output_text"]
    text: str


class ResponsesMessage(Shape, tag="message"):
    role: str
    content: str | list[ResponsesText]


class ResponsesCall(Shape, tag="function_call"):
    call_id: str
    name: str
    arguments: str


class ResponsesOutput(Shape, tag="function_call_output"):
    call_id: str
    output: str


CHAT = {"tools": OneOf(ChatTool), "messages": OneOf(ChatUser | ChatAssistant | ChatResult)}
MESSAGES = {"tools": OneOf(MessagesTool), "messages": OneOf(MessagesUser | MessagesAssistant)}
RESPONSES = {"input": OneOf(ResponsesMessage | ResponsesCall | ResponsesOutput)}
