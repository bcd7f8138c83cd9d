"""What every request gets, whichever stack serves it: an id, a log line and a bounded body."""

import asyncio
import gc
import random
import re
import sys
import time
from collections.abc import Awaitable, Mapping
from typing import Any

from django.conf import settings

from turing.core import tracing
from turing.core.problems import Problem, too_large
from turing.core.web.exchange import Exchange, Receive, Scope, Send
from turing.core.web.router import App, as_problem, send_problem
from turing.logs import UNANSWERED, log_request, request_id

BODY_SILENCE_SECONDS = 60
BODY_SECONDS = 900
# A failure's traceback holds its request in a cycle, and the collector counts objects, not bytes.
COLLECT_AFTER_BYTES = 128 * 2**20

_is_id = re.compile(rb"[\w.:=/+-]{1,128}").fullmatch


class EdgeMiddleware:
    def __init__(self, app: App) -> None:
        self.app = app
        self.uncollected = 0
        self.modules = len(sys.modules)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            if scope["type"] == "websocket":  # its turns share one id, and one trace
                request_id.set(TrackedRequest(scope, receive, send).id.decode())
            await self.app(scope, receive, send)
            return
        request = TrackedRequest(scope, receive, send)
        earlier = request_id.set(request.id.decode())
        try:
            await self.app(scope, request.receive, request.send)
        except Problem as problem:
            # Django reads a whole body before any of its handlers could catch this.
            await send_problem(Exchange(scope, receive, request.send), problem)
        except asyncio.CancelledError as error:
            if request.status != UNANSWERED:
                raise
            await send_problem(Exchange(scope, receive, request.send), as_problem(error))
        finally:
            log_request(scope["method"], scope, request.status, request.began)
            self.uncollected += request.size
            if self.uncollected > COLLECT_AFTER_BYTES:
                self._collect()
        # Not on a crash, which the server has yet to log.
        request_id.reset(earlier)

    def _collect(self) -> None:
        self.uncollected = 0
        gc.collect()
        # What was imported since the start, such as the pages, need not be walked each time.
        if len(sys.modules) > self.modules:
            self.modules = len(sys.modules)
            gc.freeze()


class TrackedRequest:
    """Wraps one request's `receive` and `send`, to limit its body and note its status."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        given = headers.get(b"x-request-id", b"")
        self.id: bytes = given if _is_id(given) else b"%032x" % random.getrandbits(128)
        self.began = time.monotonic()
        if tracing.exporter:
            tracing.join(headers, self.id.decode())
        self.status = UNANSWERED
        self._receive, self._send = receive, send
        self._announced = int(headers.get(b"content-length", 0))
        self.size = 0
        self._most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        self._reading = True
        self._overdue: asyncio.Task[Any] | None = None

    def receive(self) -> Awaitable[Mapping[str, Any]]:
        return self._read_body() if self._reading else self._receive()

    async def _read_body(self) -> Mapping[str, Any]:
        self._check_size(self._announced)
        left = min(self.began + BODY_SECONDS - time.monotonic(), BODY_SILENCE_SECONDS)
        # `asyncio.timeout` would cost a twentieth of a gateway request.
        loop = asyncio.get_running_loop()
        timer = loop.call_later(left, self._give_up, asyncio.current_task(loop))
        try:
            message = await self._receive()
        except asyncio.CancelledError:
            if not self._overdue or self._overdue.uncancel():
                raise
            detail = (
                f"The request body came too slowly. It may pause for {BODY_SILENCE_SECONDS} "
                f"seconds, and take {BODY_SECONDS} in all."
            )
            raise Problem(408, "body_timeout", detail, headers={"connection": "close"}) from None
        finally:
            timer.cancel()
        self.size += len(message.get("body", b""))
        self._check_size(self.size)
        self._reading = message.get("more_body", False)
        return message

    def send(self, message: Mapping[str, Any]) -> Any:
        # Not a coroutine of its own: each piece of a stream passes through here.
        if "status" in message:
            self.status = message["status"]
            message = {**message, "headers": [*message["headers"], (b"x-request-id", self.id)]}
        return self._send(message)

    def _give_up(self, reader: "asyncio.Task[Any] | None") -> None:
        if reader and reader.cancel():
            self._overdue = reader

    def _check_size(self, size: int) -> None:
        if size > self._most:
            raise too_large()
