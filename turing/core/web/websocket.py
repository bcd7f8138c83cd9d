"""One WebSocket connection."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

from django.conf import settings

from turing.core.web.exchange import ClientLeft, Exchange, Receive, Scope, Send

METHOD = "WEBSOCKET"  # what a route has in place of an HTTP method
GOING_AWAY, POLICY_VIOLATION, TOO_BIG, RESTARTING = 1001, 1008, 1009, 1012
MOST_WAITING = 64


class WebSocket(Exchange):
    """Until it is accepted, it can be refused with an HTTP response, as any exchange can."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        super().__init__(scope, receive, self._refuse)
        self._send = send
        self._waiting: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._waiting_bytes = 0
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @asynccontextmanager
    async def accepted(self) -> AsyncIterator[None]:
        """Accept the connection. It is read all the while, so that a client's leaving is seen."""
        await self.receive()
        self.started = True
        await self._transmit({"type": "websocket.accept"})
        reader = asyncio.create_task(self._read())
        try:
            yield
        finally:
            reader.cancel()

    async def next_message(self, seconds: float) -> bytes | None:
        """The next message, or None if none comes in that time. Raises `ClientLeft`."""
        message = None
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                message = await self._waiting.get()
        if self.closed.done():
            raise ClientLeft
        self._waiting_bytes -= len(message or b"")
        return message

    async def send_text(self, text: bytes) -> None:
        await self._transmit({"type": "websocket.send", "text": text.decode(errors="replace")})

    async def close(self, code: int, reason: str = "") -> None:
        await self._transmit({"type": "websocket.close", "code": code, "reason": reason})
        self._end()

    async def _read(self) -> None:
        while (message := await self.receive())["type"] == "websocket.receive":
            data = message.get("bytes") or (message.get("text") or "").encode()
            self._waiting_bytes += len(data)
            is_full = self._waiting.qsize() >= MOST_WAITING
            if is_full or self._waiting_bytes > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
                return await self.close(TOO_BIG, "Too much is waiting. Wait for the answers.")
            self._waiting.put_nowait(data)
        return self._end()

    def _end(self) -> None:
        if not self.closed.done():
            self.closed.set_result(None)
            self._waiting.put_nowait(None)

    async def _transmit(self, message: Mapping[str, Any]) -> None:
        if not self.closed.done():
            with suppress(OSError):  # the client has left, which the reader is about to hear
                await self._send(message)

    async def _refuse(self, message: Mapping[str, Any]) -> None:
        await self._transmit({**message, "type": f"websocket.{message['type']}"})
