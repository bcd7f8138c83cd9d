"""A stream as Google's clients read it, which is less than all of server-sent events."""

from collections.abc import Mapping
from typing import Any

from llm_instances.wires.dialect import encode
from turing.core.web.exchange import STREAM_HEADERS, Send
from turing.gateway import losses

_EVENTS = (b"content-type", STREAM_HEADERS["content-type"].encode())
_LATE_LOSSES = f": {losses.HEADER}: ".encode()


class GoogleStream:
    """Wraps an ASGI `send`. Without `alt=sse`, the events become the entries of one JSON array."""

    def __init__(self, send: Send, *, as_array: bool) -> None:
        self.send = send
        self.as_array = as_array
        self.is_stream = False
        self.separator = b"["

    async def __call__(self, message: Mapping[str, Any]) -> None:
        if _EVENTS in message.get("headers", ()):
            self.is_stream = True
            if self.as_array:
                headers = dict(message["headers"]) | {b"content-type": b"application/json"}
                message = {**message, "headers": list(headers.items())}
        elif self.is_stream:
            body = _without_comment(message["body"])
            if self.as_array:
                body = self.entries(body, is_last=not message.get("more_body"))
            # The JavaScript SDK ends a line at these two as well, and reads no further.
            body = body.replace(b"\xe2\x80\xa8", rb"\u2028").replace(b"\xe2\x80\xa9", rb"\u2029")
            message = {**message, "body": body}
        await self.send(message)

    def entries(self, frames: bytes, *, is_last: bool) -> bytes:
        written = []
        for frame in filter(bytes.strip, frames.split(b"\n\n")):
            written += [self.separator, frame.removeprefix(b"data: ")]
            self.separator = b",\r\n"
        return b"".join(written) + (b"]" if is_last else b"\n")


def _without_comment(frames: bytes) -> bytes:
    """Google's SDKs fail on a comment. A heartbeat is a blank line, and late losses a field."""
    if not frames.startswith(b":"):
        return frames
    comment, _, rest = frames.partition(b"\n\n")
    if not comment.startswith(_LATE_LOSSES):
        return b"\n" + rest
    told = encode(comment.removeprefix(_LATE_LOSSES).decode())
    return rest.replace(b"{", b'{"gatewayDegraded":%b,' % told, 1)
