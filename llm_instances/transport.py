"""Carry a call to its provider, on aiohttp, and turn every failure into a `ProviderError`."""

import asyncio
import mmap
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import IO, Any, NamedTuple, TypeVar, cast
from urllib.request import getproxies, proxy_bypass
from weakref import WeakKeyDictionary

import aiohttp
import msgspec
from yarl import URL

from capabilities.messages import Json
from llm_instances import hearing_out
from llm_instances.connection import Connection
from llm_instances.vendors.base import Http
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError, from_response
from llm_instances.wires.framing import Framing
from turing.core import tls
from turing.core.masking import MASK

T = TypeVar("T")

CONNECT_SECONDS = 10
# How many times in a timeout's length a stream is checked for silence.
SILENCE_CHECKS = 10
# A socket that was closed while idle fails within a round trip. This allows for a busy loop too.
STALE_SOCKET_SECONDS = 0.1

_sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, aiohttp.ClientSession] = WeakKeyDictionary()
# How long each socket took to open, which is at least a round trip.
_opening_seconds: WeakKeyDictionary[object, float] = WeakKeyDictionary()
_resend_until = ContextVar("resend_until", default=0.0)


class Upload(NamedTuple):
    """A request body that is not JSON, or too large for memory. It replaces the call's own."""

    file: IO[bytes] | bytes
    content_type: str


class Response:
    """`async with` opens a successful one. Leaving the block early closes the upstream socket."""

    content_type: str
    read_some: Callable[[], Awaitable[bytes]]  # what has come so far; empty at the end

    def __init__(
        self,
        connection: Connection,
        call: Call,
        upload: Upload | None = None,
        *,
        resend: bool = True,
        http: Http | None = None,  # the call, if it is addressed already
    ) -> None:
        if connection.fault:
            raise ProviderError(connection.fault, 503, code="instance_unusable", retryable=False)
        self._connection = connection
        self._http = http or connection.address(call)
        self._upload, self._resend = upload, resend
        self._raw: aiohttp.ClientResponse | None = None
        self._watch: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> "Response":
        if script := self._connection.vendor.script:
            self.content_type, body = script(self._http.body or {})
            self.read_some = _once(body)
            return self
        try:
            raw = self._raw = await _request(
                self._connection, self._http, self._upload, self._resend
            )
            self.content_type = raw.headers.get("content-type", "").partition(";")[0]
            self.read_some = raw.content.readany
            if raw.status >= 300:
                raise from_response(raw.status, raw.headers, self._unsigned(await self.read()))
        except BaseException as error:
            self._close(error)
            raise
        if raw.connection and (protocol := raw.connection.protocol) is not None:
            # aiohttp would set its timer anew for each piece, which costs a tenth of a stream.
            protocol.read_timeout = None
            protocol.start_timeout()
            self._check_silence(raw, -1, 0)
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._close(error)

    async def read(self, most_bytes: int | None = None) -> bytes:
        whole = Framing()
        whole.most_bytes = most_bytes
        while chunk := await self.read_some():
            whole.feed(chunk)
        return whole.close()[0]

    async def rest(self, seconds: float) -> None:
        """Let what comes meanwhile gather in the socket, where it costs nothing."""
        link = self._raw and self._raw.connection
        if link and (socket := link.transport) and socket.is_reading():
            socket.pause_reading()
            await asyncio.sleep(seconds)
            if not socket.is_closing():
                socket.resume_reading()

    def _unsigned(self, refusal: bytes) -> bytes:
        """A refusal without the tokens that were fetched for this call, which it may quote."""
        for name in ("authorization", "X-Amz-Security-Token"):
            if len(token := self._http.headers.get(name, "").rpartition(" ")[2]) >= 16:
                refusal = refusal.replace(token.encode(), MASK.encode())
        return refusal

    def _check_silence(self, raw: aiohttp.ClientResponse, seen: int, checks: int) -> None:
        if not (raw.connection and raw.connection.transport):
            return
        size = raw.content.total_raw_bytes
        # A slow client holds the provider up, and that is not the provider's silence.
        checks = checks + 1 if size == seen and raw.connection.transport.is_reading() else 0
        if checks == SILENCE_CHECKS:
            raw.content.set_exception(aiohttp.SocketTimeoutError())
        else:
            self._watch = asyncio.get_running_loop().call_later(
                self._connection.timeout / SILENCE_CHECKS, self._check_silence, raw, size, checks
            )

    def _close(self, error: BaseException | None) -> None:
        if self._watch:
            self._watch.cancel()
        if self._raw:
            self._raw.release()
        if isinstance(error, aiohttp.ClientError):
            raise _failure(error, _route(self._http.url)[0], self._connection.timeout) from None


async def fetch(connection: Connection, call: Call) -> Json:
    """Make a call whose reply is one JSON object."""
    async with Response(connection, call) as response:
        return decode(await response.read(), call)


async def download(
    connection: Connection, call: Call, into: IO[bytes], upload: Upload | None = None
) -> None:
    """Make a call, never twice, and write its reply to a file."""
    async with Response(connection, call, upload, resend=False) as response:
        while chunk := await response.read_some():
            into.write(chunk)


async def within(seconds: float | None, work: Awaitable[T]) -> T:
    """Await `work`, or raise a `ProviderError` once `seconds` have passed."""
    try:
        return await asyncio.wait_for(work, seconds)
    except TimeoutError:
        message = f"The provider did not answer within {seconds} seconds."
        raise ProviderError(message, 504, code="timeout") from None


def decode(body: bytes, call: Call) -> Json:
    try:
        return msgspec.json.decode(body or b"{}", type=Json)
    except (ValueError, RecursionError):
        message = f"The reply to {call.path} is not a JSON object. Check the URL."
        raise ProviderError(message, code="unreadable_reply", retryable=False) from None


async def close() -> None:
    """Close the running loop's connections. Call it before a loop ends."""
    await hearing_out.finish()
    if session := _sessions.pop(asyncio.get_running_loop(), None):
        await session.close()


async def _signed_body(
    connection: Connection, http: Http, upload: Upload | None
) -> bytes | IO[bytes]:
    """Return what to send, and add its type and the vendor's signature to the headers."""
    if upload:
        http.headers["content-type"] = upload.content_type
        if isinstance(upload.file, bytes):
            await connection.vendor.sign(connection.endpoint, http, upload.file)
            return upload.file
        # Mapped, the file reads as bytes without being loaded.
        with mmap.mmap(upload.file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            await connection.vendor.sign(connection.endpoint, http, cast(bytes, mapped))
        return upload.file
    payload = b""
    if http.body is not None:
        payload = msgspec.json.encode(http.body)
        http.headers["content-type"] = "application/json"
    await connection.vendor.sign(connection.endpoint, http, payload)
    return payload


async def _request(
    connection: Connection, http: Http, upload: Upload | None, resend: bool
) -> aiohttp.ClientResponse:
    payload = await _signed_body(connection, http, upload)
    url, proxy = _route(http.url)
    send = partial(
        _session().request,
        http.method,
        url,
        data=payload or None,
        headers=http.headers,
        proxy=proxy,
        allow_redirects=False,
        timeout=_timeout(connection.timeout),
    )
    if not resend:
        return await send()
    try:
        return await send()
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        # An idle socket may be closed under us, as llama.cpp's is after every stream. If it was
        # new, or lasted, the provider may be at work, so only `maxRetries` may send again.
        if time.monotonic() > _resend_until.get():
            raise
        return await send()


class _Connector(aiohttp.TCPConnector):
    """Notes in `_resend_until` by when a reused socket would fail, if it was closed already."""

    async def connect(self, *args: Any, **kwargs: Any) -> aiohttp.connector.Connection:
        _resend_until.set(0.0)
        started = time.monotonic()
        link = await super().connect(*args, **kwargs)
        if (round_trip := _opening_seconds.get(link.protocol)) is None:
            _opening_seconds[link.protocol] = time.monotonic() - started
        else:
            _resend_until.set(started + round_trip + STALE_SOCKET_SECONDS)
        return link


def _failure(error: aiohttp.ClientError, url: URL, timeout: float) -> ProviderError:
    if isinstance(error, aiohttp.SocketTimeoutError):
        # The provider may still be working, and charging: so it is not asked again.
        message = f"{url.host} was silent for {timeout:g} seconds."
        return ProviderError(message, 504, code="timeout", retryable=False)
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return ProviderError(f"Could not connect to {url.origin()}: {error}.", code="unreachable")
    message = f"The connection to {url.host} broke ({type(error).__name__})."
    return ProviderError(message, code="connection_lost")


def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if (session := _sessions.get(loop)) is None:
        session = _sessions[loop] = aiohttp.ClientSession(
            connector=_Connector(limit=0, ssl=tls.context()),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"user-agent": "turing"},
        )
    return session


@lru_cache(maxsize=64)
def _timeout(seconds: float) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=seconds)


@lru_cache(maxsize=1024)
def _route(address: str) -> tuple[URL, str | None]:
    # aiohttp's `trust_env` would look the proxy up in a thread for every request.
    url = URL(address, encoded=True)
    return url, None if proxy_bypass(url.host or "") else getproxies().get(url.scheme)


def _once(body: bytes) -> Callable[[], Awaitable[bytes]]:
    chunks = [b"", body]

    async def read_some() -> bytes:
        return chunks.pop()

    return read_some
