"""Passing on Gemini's own reply."""

from msgspec.structs import replace

from capabilities.messages import Json, Message, ToolCall
from llm_instances.wires.dialect import Relay, encode
from llm_instances.wires.gemini.inbound.calls import made_up_id
from llm_instances.wires.gemini.inbound.errors import error_frame


class GeminiRelay(Relay):
    text_head = b"data: "

    def __init__(self) -> None:
        # From the chunk that says why the reply ended. They wait until the usage row is safe.
        self.last: list[bytes] = []

    def frame(self, payload: bytes, event: Json) -> bytes:
        is_one_line = b"\n" not in payload and b"\r" not in payload
        frame = b"data: %b\n\n" % (payload if is_one_line else encode(event))
        if self.last or any(each.get("finishReason") for each in event.get("candidates") or ()):
            self.last.append(frame)
            return b""
        return frame

    def end(self) -> bytes:
        return b"".join(self.last)

    def as_seen(self, message: Message) -> Message:
        items = message.echo.items if message.echo else ()
        made = [item["functionCall"] for item in items if "functionCall" in item]
        # The decoder made ids up for these, which the client never saw.
        unnamed = {call.id for call, it in zip(message.calls, made, strict=False) if "id" not in it}
        parts = [
            replace(part, id=made_up_id(part.name, part.arguments))
            if isinstance(part, ToolCall) and part.id in unnamed
            else part
            for part in message.parts
        ]
        return replace(message, parts=parts)

    def fail(self, status: int, code: str, message: str) -> bytes:
        return error_frame(status, code, message)
