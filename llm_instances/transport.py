"""Carry a call to its provider, and turn every failure into a `ProviderError`."""

import asyncio
import mmap
from collections.abc import Awaitable, Iterable
from typing import IO, NamedTuple, TypeVar, cast
from urllib.parse import urlsplit

import msgspec

from capabilities.messages import Json
from llm_instances import hearing_out
from llm_instances.connection import Connection
from llm_instances.vendors.base import Http
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError, from_response
from llm_instances.wires.framing import Framing
from turing.core.http_client.link import HttpError, Link, Silent, Take, Unreachable
from turing.core.http_client.pool import close_pool, pool
from turing.core.http_client.route import Body, route_to
from turing.core.masking import MASK

T = TypeVar("T")


class Upload(NamedTuple):
    """A request body that is not JSON, or too large for memory. It replaces the call's own."""

    file: Body
    content_type: str

    @classmethod
    def form(cls, fields: Iterable[tuple[str, str | tuple[str, bytes, str]]]) -> "Upload":
        """A multipart form. A file is its name, its content and its media type."""
        from urllib3 import encode_multipart_formdata

        return cls(*encode_multipart_formdata(list(fields)))


class Response:
    """`async with` opens a successful one. Leaving the block early closes the upstream socket."""

    content_type: str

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
        self._connection, self._call = connection, call
        self._http = http or connection.address(call)
        self._upload, self._resend = upload, resend
        self._link: Link | None = None
        self._scripted = b""

    async def __aenter__(self) -> "Response":
        connection, http = self._connection, self._http
        if script := connection.vendor.script:
            self.content_type, self._scripted = script(http.body or {})
            return self
        body = await _signed_body(connection, http, self._upload)
        # Packing would add to the cost of each of a stream's small pieces.
        headers = http.headers | {"accept-encoding": "identity" if self._call.stream else "gzip"}
        try:
            self._route = route_to(http.url)
            link = self._link = await pool().request(
                http.method, self._route, headers, body, connection.timeout, resend=self._resend
            )
            self.content_type = link.headers.get("content-type", "").partition(";")[0]
            if link.status >= 300:
                raise from_response(link.status, link.headers, self._unsigned(await self.read()))
        except BaseException as error:
            self._close(error)
            raise
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._close(error)

    async def read_some(self) -> bytes:
        """What has come since the last read. Empty at the end."""
        if self._link:
            return await self._link.read_some()
        body, self._scripted = self._scripted, b""
        return body

    async def read(self, most_bytes: int | None = None) -> bytes:
        whole = Framing()
        whole.most_bytes = most_bytes
        while chunk := await self.read_some():
            whole.feed(chunk)
        return whole.close()[0]

    async def pump(self, take: Take) -> bool:
        """See `Link.pump`."""
        if self._link:
            return await self._link.pump(take)
        return bool(body := await self.read_some()) and not take(body)

    def rest(self, seconds: float) -> None:
        if self._link:
            self._link.rest(seconds)

    def _unsigned(self, refusal: bytes) -> bytes:
        """A refusal without the tokens that were fetched for this call, which it may quote."""
        for name in ("authorization", "X-Amz-Security-Token"):
            if len(token := self._http.headers.get(name, "").rpartition(" ")[2]) >= 16:
                refusal = refusal.replace(token.encode(), MASK.encode())
        return refusal

    def _close(self, error: BaseException | None) -> None:
        if link := self._link:
            self._link = None
            pool().release(self._route, link)
        if isinstance(error, HttpError):
            raise _failure(error, self._http.url, self._connection.timeout) from None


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
    await close_pool()


async def _signed_body(connection: Connection, http: Http, upload: Upload | None) -> Body:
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


def _failure(error: HttpError, address: str, timeout: float) -> ProviderError:
    url = urlsplit(address)
    if isinstance(error, Silent):
        # The provider may still be working, and charging: so it is not asked again.
        message = f"{url.hostname} was silent for {timeout:g} seconds."
        return ProviderError(message, 504, code="timeout", retryable=False)
    if isinstance(error, Unreachable):
        origin = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        return ProviderError(f"Could not connect to {origin}: {error}.", code="unreachable")
    message = f"The connection to {url.hostname} broke ({error})."
    return ProviderError(message, code="connection_lost")
