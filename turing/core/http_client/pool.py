"""Open connections, and keep them for the next request."""

import asyncio
import socket
import time
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import aiohappyeyeballs

from turing.core import tls
from turing.core.http_client.link import Broken, HttpError, Link, Unreachable
from turing.core.http_client.route import Body, Host, Route, head, proxy_login

CONNECT_SECONDS = 10
IDLE_SECONDS = 15
LOOKUP_LIFE_SECONDS = 10
# After this long, a host's next address is tried too (RFC 8305).
NEXT_ADDRESS_SECONDS = 0.25
# A socket that was closed while idle fails within a round trip. This allows for a busy loop too.
STALE_SOCKET_SECONDS = 0.1

_pools: WeakKeyDictionary[asyncio.AbstractEventLoop, "Pool"] = WeakKeyDictionary()


class Pool:
    """One event loop's connections. It follows no redirect, and keeps no cookie."""

    def __init__(self) -> None:
        self._idle: dict[tuple[Host, Host | None], list[Link]] = {}
        self._lookups: dict[Host, asyncio.Future[Any]] = {}
        self._sweep: asyncio.TimerHandle | None = None

    async def request(
        self,
        method: str,
        route: Route,
        headers: Mapping[str, str],
        body: Body,
        patience: float,
        *,
        resend: bool,
    ) -> Link:
        """Return a link whose reply has begun. It must be given to `release`."""
        parts = route.request(method, headers, body)
        link = kept = self._kept(route)
        link = link or await self._open(route)
        began = time.monotonic()
        try:
            await link.send(parts, patience)
        except BaseException as error:
            # An idle socket may be closed under us, as llama.cpp's is after every stream. If it
            # was new, or lasted, the server may be at work, so only the caller may send again.
            at_once = time.monotonic() - began < link.opening_seconds + STALE_SOCKET_SECONDS
            was_stale = kept and at_once and isinstance(error, Broken) and not link.bytes_heard
            link.close()
            if not (was_stale and resend):
                raise
            self._close_idle(route[:2], before=began)
            return await self.request(method, route, headers, body, patience, resend=False)
        return link

    def release(self, route: Route, link: Link) -> None:
        if link.finish():
            link.idle_since = time.monotonic()
            self._idle.setdefault(route[:2], []).append(link)
            self._sweep = self._sweep or self._plan_sweep()

    def close(self) -> None:
        if self._sweep:
            self._sweep.cancel()
        for way in list(self._idle):
            self._close_idle(way, before=float("inf"))

    def _kept(self, route: Route) -> Link | None:
        links = self._idle.get(route[:2])
        while links:
            if not (link := links.pop()).transport.is_closing():
                return link
        return None

    def _close_idle(self, way: tuple[Host, Host | None], before: float) -> None:
        links = self._idle.pop(way, [])
        for link in links:
            if link.idle_since < before:
                link.transport.abort()
            else:
                self._idle.setdefault(way, []).append(link)

    def _plan_sweep(self) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(IDLE_SECONDS / 3, self._close_old)

    def _close_old(self) -> None:
        for way in list(self._idle):
            self._close_idle(way, before=time.monotonic() - IDLE_SECONDS)
        self._sweep = self._plan_sweep() if self._idle else None

    async def _open(self, route: Route) -> Link:
        began = time.monotonic()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                link = await self._connect(route.proxy or route.host)
                if route.proxy and route.host.is_secure:
                    link = await _tunnel(link, route.proxy, route.host)
        except (OSError, HttpError) as error:
            way = f", by the proxy at {route.proxy.authority}" if route.proxy else ""
            raise Unreachable(f"{str(error) or 'no answer'}{way}") from None
        link.opening_seconds = time.monotonic() - began
        return link

    async def _connect(self, host: Host) -> Link:
        loop = asyncio.get_running_loop()
        opened = await aiohappyeyeballs.start_connection(
            await self._addresses(host), happy_eyeballs_delay=NEXT_ADDRESS_SECONDS
        )
        context, name = (tls.context(), host.name.rstrip(".")) if host.is_secure else (None, None)
        _, link = await loop.create_connection(Link, sock=opened, ssl=context, server_hostname=name)
        return link

    def _addresses(self, host: Host) -> asyncio.Future[Any]:
        """One lookup serves all who ask within its life, unless it has failed."""
        loop, lookup = asyncio.get_running_loop(), self._lookups.get(host)
        if not lookup or (lookup.done() and lookup.exception()):
            asked = loop.getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
            lookup = self._lookups[host] = asyncio.ensure_future(asked)
            loop.call_later(LOOKUP_LIFE_SECONDS, self._lookups.pop, host, None)
        return asyncio.shield(lookup)


async def _tunnel(outer: Link, proxy: Host, host: Host) -> Link:
    """Have a proxy connect us to a host, and speak TLS to that."""
    request = head("CONNECT", host.authority, {"host": host.authority} | proxy_login(proxy))
    inner, loop = Link(), asyncio.get_running_loop()
    try:
        await outer.send([request], CONNECT_SECONDS)
        if outer.status >= 300:
            raise Unreachable(f"refused with status {outer.status}")
        secured = await loop.start_tls(
            outer.hand_over(), inner, tls.context(), server_hostname=host.name.rstrip(".")
        )
    except BaseException:
        outer.close()
        raise
    assert secured
    inner.connection_made(secured)
    return inner


def pool() -> Pool:
    loop = asyncio.get_running_loop()
    return _pools.get(loop) or _pools.setdefault(loop, Pool())


async def close_pool() -> None:
    """Close the running loop's idle connections."""
    if ours := _pools.pop(asyncio.get_running_loop(), None):
        ours.close()
        await asyncio.sleep(0)  # the sockets close in the loop's next turn
