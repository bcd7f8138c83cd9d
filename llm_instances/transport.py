"""Carry a call to its provider, on aiohttp, and turn every failure into a `ProviderError`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache
from urllib.request import getproxies, proxy_bypass
from weakref import WeakKeyDictionary

import aiohttp
import msgspec
from yarl import URL

from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError, from_response
from llm_instances.wires.framing import Framing

CONNECT_SECONDS = 10

_sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, aiohttp.ClientSession] = WeakKeyDictionary()


@dataclass
class Response:
    content_type: str
    chunks: AsyncIterator[bytes]

    async def read(self) -> bytes:
        whole = Framing()
        async for chunk in self.chunks:
            whole.feed(chunk)
        return whole.close()[0]


@asynccontextmanager
async def send(connection: Connection, call: Call) -> AsyncIterator[Response]:
    """Open a successful response. Leaving the block early closes the upstream socket."""
    if connection.fault:
        raise ProviderError(connection.fault, 503, code="instance_unusable", retryable=False)
    http = connection.address(call)
    if script := connection.vendor.script:
        content_type, body = script(http.body or {})
        yield Response(content_type, _once(body))
        return
    payload = b""
    if http.body is not None:
        payload = msgspec.json.encode(http.body)
        http.headers["content-type"] = "application/json"
    await connection.vendor.sign(connection.site, http, payload)
    url, proxy = _route(http.url)
    try:
        async with _session().request(
            http.method,
            url,
            data=payload or None,
            headers=http.headers,
            proxy=proxy,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=connection.timeout),
        ) as raw:
            content_type = raw.headers.get("content-type", "").partition(";")[0]
            response = Response(content_type, raw.content.iter_any())
            if raw.status >= 300:
                raise from_response(raw.status, raw.headers, await response.read())
            yield response
    except aiohttp.SocketTimeoutError:
        # The provider may still be working, and charging: so it is not asked again.
        message = f"{url.host} was silent for {connection.timeout:g} seconds."
        raise ProviderError(message, 504, code="timeout", retryable=False) from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        message = f"Could not connect to {url.origin()}: {error}."
        raise ProviderError(message, code="unreachable") from None
    except aiohttp.ClientError as error:
        message = f"The connection to {url.host} broke ({type(error).__name__})."
        raise ProviderError(message, code="connection_lost") from None


async def fetch(connection: Connection, call: Call) -> Json:
    """A side call whose reply is one JSON object."""
    async with send(connection, call) as response:
        body = await response.read()
    try:
        return msgspec.json.decode(body or b"{}", type=Json)
    except ValueError:
        message = f"The reply to {call.path} is not a JSON object. Check the URL."
        raise ProviderError(message, code="unreadable_reply", retryable=False) from None


async def close() -> None:
    """Close the running loop's connections. Call it before a loop ends."""
    if session := _sessions.pop(asyncio.get_running_loop(), None):
        await session.close()


def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        _sessions[loop] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"user-agent": "turing"},
            middlewares=(_resend_once,),
        )
    return _sessions[loop]


async def _resend_once(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """A kept-alive socket may be closed under us, as llama.cpp's is after every stream."""
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        return await handler(request)


@lru_cache(maxsize=1024)
def _route(address: str) -> tuple[URL, str | None]:
    # aiohttp's `trust_env` would look the proxy up in a thread for every request.
    url = URL(address, encoded=True)
    return url, None if proxy_bypass(url.host or "") else getproxies().get(url.scheme)


async def _once(body: bytes) -> AsyncIterator[bytes]:
    yield body
