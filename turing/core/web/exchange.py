"""One request and its response."""

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol, TypeVar

import msgspec

from turing.core import nesting
from turing.core.problems import Problem, invalid
from turing.core.web.compression import decompressed

T = TypeVar("T")
Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

EVENT_STREAM = "text/event-stream"
STREAM_HEADERS = {
    "content-type": EVENT_STREAM,
    "cache-control": "no-cache, no-transform",
    "x-accel-buffering": "no",
}


class ClientLeft(Exception):
    pass


class Outlet(Protocol):
    """Writes a stream from code that cannot await. Turing's own server puts one in the scope."""

    def is_ready(self) -> bool:
        """Whether a stream is open, and its client is keeping up."""

    def write_now(self, data: bytes) -> None: ...


class Exchange:
    """One ASGI request, with methods to read its body and to send or stream the response."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.receive = receive
        self.send = send
        self.outlet: Outlet | None = scope.get("outlet")
        self.headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        self.started = False
        self.ended = False
        self.is_event_stream = True  # a stream of any other type has no place for a heartbeat
        # Set it to promise a stream whose headers can wait for the first write.
        self.stream_headers: Callable[[], Mapping[str, str]] | None = None
        self.opening = b""  # what such a stream starts with

    def wrap_send(self, wrapper: Callable[[Send], Send]) -> None:
        """Pass all that is written through `wrapper`, which an outlet would go round."""
        self.send, self.outlet = wrapper(self.send), None

    async def body(self) -> bytes:
        """Read the whole request body, decompressed. `turing.edge` has bounded size and time."""
        chunks = []
        while True:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise ClientLeft
            chunks.append(message["body"])
            if not message.get("more_body"):
                break
        body = b"".join(chunks)
        if encoding := self.headers.get("content-encoding"):
            body = await decompressed(body, encoding)
        # A path that the router rewrote may have said something that belongs in the body.
        amend: Callable[[bytes], bytes] | None = self.scope.get("amend_body")
        return amend(body) if amend else body

    async def respond(
        self,
        status: int,
        body: bytes,
        content_type: str = "application/json",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        own = {"content-type": content_type, "content-length": str(len(body))}
        await self._start(status, {**own, **(headers or {})})
        await self.end(body)

    async def open_stream(self, headers: Mapping[str, str] | None = None) -> None:
        await self._start(200, {**STREAM_HEADERS, **(headers or {})})

    async def write(self, data: bytes) -> None:
        if not self.started and self.stream_headers:
            await self.open_stream(self.stream_headers())
            data = self.opening + data
        await self.send({"type": "http.response.body", "body": data, "more_body": True})

    async def ping(self) -> None:
        if (self.started or self.stream_headers) and self.is_event_stream and not self.ended:
            await self.write(b": ping\n\n")

    async def end(self, data: bytes = b"") -> None:
        if not self.started and self.stream_headers:
            await self.open_stream(self.stream_headers())
            data = self.opening + data
        self.ended = True
        await self.send({"type": "http.response.body", "body": data})

    async def _start(self, status: int, headers: Mapping[str, str]) -> None:
        self.started = True
        raw = [(name.encode(), value.encode()) for name, value in headers.items()]
        raw.append((b"x-content-type-options", b"nosniff"))
        await self.send({"type": "http.response.start", "status": status, "headers": raw})


def parse(body: bytes, decoder: "msgspec.json.Decoder[T]") -> T:
    """Decode a JSON body, or raise a problem that names the field."""
    try:
        return decoder.decode(body)
    except (ValueError, RecursionError) as error:
        raise _parse_problem(body, error) from None


def _parse_problem(body: bytes, error: Exception) -> Problem:
    try:
        nesting.decode(body)
    except ValueError as flaw:
        return Problem(400, "parse_error", f"The body is not valid JSON: {flaw}")
    cause, _, path = str(error).partition(" - at ")
    named = re.search(r"field `(.*)`", cause)
    field = ".".join(filter(None, [path.strip("`$."), named and named[1]]))
    return invalid({field or "body": [f"{cause}."]})
