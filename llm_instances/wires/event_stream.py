"""AWS's binary event stream, in which Bedrock sends both of its protocols."""

import base64
import struct
from typing import Any

import msgspec

from llm_instances.wires.errors import ProviderError
from llm_instances.wires.framing import Framing


class _Chunk(msgspec.Struct):
    bytes: str


_decode_chunk = msgspec.json.Decoder(_Chunk).decode


class EventStream(Framing):
    """Invoke's payloads are the model's own events; Converse's are `{event name: event}`.

    A failure is a payload too, `{"type": "error", …}`, so that what came before it is still read.
    """

    def __init__(self) -> None:
        from botocore.eventstream import EventStreamBuffer, ParserError

        self.buffer = EventStreamBuffer()  # type: ignore[no-untyped-call]
        self.faults = (ParserError, struct.error, ValueError, KeyError)
        self.unread = 0

    def feed(self, chunk: bytes) -> list[bytes]:
        self.buffer.add_data(chunk)  # type: ignore[no-untyped-call]
        self.unread += len(chunk)
        payloads = []
        try:
            for message in self.buffer:
                self.unread -= message.prelude.total_length
                payloads.append(_payload(message.headers, message.payload))
        except self.faults as error:
            fault = f"The reply is not a valid AWS event stream ({type(error).__name__})."
            raise ProviderError(fault, code="unreadable_reply") from error
        self.check_size(self.unread)
        return payloads

    def close(self) -> list[bytes]:
        return []


def _payload(headers: dict[str, Any], payload: bytes) -> bytes:
    kind = headers.get(":message-type")
    if kind == "exception":
        said = msgspec.json.decode(payload or b"{}", type=dict[str, Any])
        return _failure(headers.get(":exception-type"), said.get("message") or said.get("Message"))
    if kind == "error":
        return _failure(headers.get(":error-code"), headers.get(":error-message"))
    if (name := headers[":event-type"]) == "chunk":
        return base64.b64decode(_decode_chunk(payload).bytes)
    return msgspec.json.encode({name: msgspec.Raw(payload or b"{}")})


def _failure(name: str | None, message: str | None) -> bytes:
    error = {"type": name, "message": message or name}
    return msgspec.json.encode({"type": "error", "error": error})
