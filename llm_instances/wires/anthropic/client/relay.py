"""Passing on a Messages reply as it came."""

from capabilities.messages import Json
from llm_instances.wires.anthropic.client.errors import error_frame
from llm_instances.wires.dialect import Relay, encode


class MessagesRelay(Relay):
    text_head = b"event: content_block_delta\ndata: "

    def frame(self, payload: bytes, event: Json) -> bytes:
        name = event.get("type")
        # Clients pass over an event that has no name.
        if not isinstance(name, str) or not name.isprintable():
            return b""
        if b"\n" in payload or b"\r" in payload:
            payload = encode(event)
        return b"event: %b\ndata: %b\n\n" % (name.encode(), payload)

    def fail(self, status: int, code: str, message: str) -> bytes:
        return error_frame(status, code, message)
