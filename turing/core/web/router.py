"""Send a few paths to async handlers, and all the rest to Django."""

import asyncio
import errno
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import msgspec
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http.request import split_domain_port, validate_host

from turing.core.backlog import NoRoom
from turing.core.problems import CONTENT_TYPE, Problem, not_found
from turing.core.web import stopping, websocket
from turing.core.web.exchange import ClientLeft, Exchange, Receive, Scope, Send

logger = logging.getLogger(__name__)

# What a handler catches for `as_problem`.
FAILURES = (Exception, asyncio.CancelledError)

App = Callable[[Scope, Receive, Send], Awaitable[None]]


async def send_problem(exchange: Exchange, problem: Problem) -> None:
    body = msgspec.json.encode(problem.document)
    await exchange.respond(problem.status, body, CONTENT_TYPE, problem.headers)


@dataclass(frozen=True)
class AsgiRoute:
    """A method and path pattern. Its handler is given the exchange and the pattern's groups."""

    method: str
    pattern: str
    handler: Callable[..., Awaitable[None]]
    on_problem: Callable[[Exchange, Problem], Awaitable[None]] = send_problem


class AsgiRouter:
    def __init__(
        self,
        routes: Sequence[AsgiRoute],
        fallback: App,
        on_shutdown: Sequence[Callable[[], Awaitable[None]]] = (),
        rewrite: Callable[[Scope], Scope | None] = lambda scope: None,
    ) -> None:
        """`rewrite` may give a request that no route matches another path, to be routed by."""
        self.rewrite = rewrite
        self.routes = [(re.compile(f"{route.pattern}/?").fullmatch, route) for route in routes]
        self.fallback = fallback
        self.on_shutdown = on_shutdown

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._lifespan(receive, send)
        if scope["type"] == "websocket":
            return await self._connect(websocket.WebSocket(scope, receive, send))
        for match, route in self.routes:
            if scope.get("method") == route.method and (found := match(scope["path"])):
                return await self._serve(route, Exchange(scope, receive, send), found.groups())
        if rewritten := self.rewrite(scope):
            return await self(rewritten, receive, send)
        return await self.fallback(scope, receive, send)

    async def _connect(self, socket: websocket.WebSocket) -> None:
        for match, route in self.routes:
            if route.method == websocket.METHOD and (found := match(socket.scope["path"])):
                return await self._serve(route, socket, found.groups())
        if rewritten := self.rewrite(socket.scope):
            socket.scope = rewritten
            return await self._connect(socket)
        return await send_problem(socket, not_found("WebSocket"))

    async def _serve(self, route: AsgiRoute, exchange: Exchange, arguments: Sequence[str]) -> None:
        try:
            _check_host(exchange.headers.get("host", ""))
            await route.handler(exchange, *arguments)
        except ClientLeft:
            pass
        except FAILURES as error:
            problem = as_problem(error)
            if not exchange.started:
                await route.on_problem(exchange, problem)

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        for close in self.on_shutdown:
            await close()
        await send({"type": "lifespan.shutdown.complete"})


def as_problem(error: BaseException) -> Problem:
    """The problem to send for any exception. An unexpected one is logged.

    A cancellation is raised again, unless it came because the server has to stop.
    """
    if isinstance(error, asyncio.CancelledError):
        if not stopping.out_of_time.is_set():
            raise error
        detail = "The server stopped before this call was done. Send it again."
        return Problem(503, "server_stopping", detail, headers={"retry-after": "1"})
    if isinstance(error, Problem):
        return error
    logger.error("A request failed.", exc_info=error)
    if is_disk_full(error):
        return NoRoom()
    if isinstance(error, OperationalError | InterfaceError):
        return Problem(503, "database_unavailable", "The database is not answering. Try again.")
    return Problem(500, "server_error", "Turing failed unexpectedly. The cause is in its log.")


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_FULL"


def host_not_allowed() -> Problem:
    return Problem(400, "host_not_allowed", "Add this host to TURING_ALLOWED_HOSTS.")


@lru_cache(maxsize=64)
def _check_host(host: str) -> None:
    domain, _ = split_domain_port(host)
    if not (domain and validate_host(domain, settings.ALLOWED_HOSTS)):
        raise host_not_allowed()
