"""One connection, which sends a request and reads its reply."""

import asyncio
import zlib
from collections.abc import Callable, Iterable
from typing import Any, cast

import httptools

Take = Callable[[bytes], bool]

MAX_HEAD_BYTES = 2**18
# With this much unread, the server is made to wait. It also bounds a piece that was unpacked.
PIECE_BYTES = 2**18
# How many times within its allowed silence a server is checked on.
SILENCE_CHECKS = 10
# Only gzip is asked for. Any word that is not here is a server's slip, such as "utf-8".
_PACKINGS = ("gzip", "deflate", "br", "zstd")


class HttpError(Exception):
    pass


class Unreachable(HttpError):
    """No connection was made, so nothing was sent."""


class Broken(HttpError):
    """The connection closed too early, or what came over it cannot be read."""


class Silent(HttpError):
    """The server neither sent nor took anything for too long."""


class Link(asyncio.Protocol):
    """Serves one request at a time: `send`, then `read_some` or `pump`, then `finish`."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        self.opening_seconds = 0.0  # at least a round trip
        self.idle_since = 0.0
        self._loop = asyncio.get_running_loop()
        self._pieces: list[bytes] = []
        self.on_body = self._pieces.append
        self._parser = httptools.HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )
        self._waiter: asyncio.Future[bool] | None = None
        self._take: Take | None = None
        self._watch: asyncio.TimerHandle | None = None
        self._rest: asyncio.TimerHandle | None = None
        self._error: Exception | None = None
        self._is_full = self._must_drain = False
        self._forget_reply()

    def _forget_reply(self) -> None:
        self.status = self.bytes_heard = self._heard_at_waking = self._parts_sent = 0
        self.headers: dict[str, str] = {}
        self._unzip: _Unzip | None = None
        self._is_asking = self._is_whole = self._keeps_alive = self._ends_by_closing = False
        self._sent_all = True

    async def send(self, parts: Iterable[bytes | memoryview], patience: float) -> None:
        """Send a request, and wait for the reply's `status` and `headers`.

        From now until `finish`, the server may be silent for `patience` seconds at a time.
        """
        self._is_asking = True
        self._check_silence(patience / SILENCE_CHECKS)
        for part in parts:
            while self._must_drain and not self._is_refused():
                await self._wait()
            if self._is_refused():
                self._sent_all = False
                break
            self.transport.write(part)
            self._parts_sent += 1
        while not self.status:
            await self._wait()

    async def read_some(self) -> bytes:
        """What has come of the body since the last read. Empty at its end."""
        while not (piece := self._unread()) and not self._is_whole:
            await self._wait()
        return piece

    async def pump(self, take: Take) -> bool:
        """Give `take` each piece as it comes, until it returns False. False at the body's end.

        It is called from the socket's callback, outside any task. What it raises is raised here.
        """
        while (piece := self._unread()) or not self._is_whole:
            if not (take(piece) if piece else await self._wait(take)):
                return True
        return False

    def rest(self, seconds: float) -> None:
        """Let what comes meanwhile gather in the socket, where it costs nothing."""
        if not (self._rest or self.transport.is_closing()):
            self.transport.pause_reading()
            self._rest = self._loop.call_later(seconds, self._read_on)

    def hand_over(self) -> asyncio.Transport:
        """Give up the connection, which a proxy has made a tunnel of."""
        if self._watch:
            self._watch.cancel()
        return self.transport

    def finish(self) -> bool:
        """End the request. The connection is closed, unless it can serve another."""
        if not (self._keeps_alive and self._sent_all) or self._error or self._must_drain:
            self.close()
            return False
        self._end_request()
        self._forget_reply()
        return True

    def close(self) -> None:
        """End the request and the connection."""
        self.transport.abort()
        self._end_request()
        self._error = None  # its traceback holds the request

    def _end_request(self) -> None:
        if self._watch:
            self._watch.cancel()
        if self._rest or self._is_full:
            self._read_on()
        self._pieces.clear()

    # The event loop calls these.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.bytes_heard += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail(Broken("its reply is not valid HTTP"))
            return
        if (take := self._take) and self._pieces and not self._is_whole:
            piece = b"".join(self._pieces)
            self._pieces.clear()
            try:
                if not take(piece):
                    self._wake(go_on=False)
            except Exception as error:
                self._fail(error)
        elif not self.status and self.bytes_heard > MAX_HEAD_BYTES:
            self._fail(Broken("its reply's headers are too long"))
        elif self._waiter:
            self._wake()
        elif self.bytes_heard - self._heard_at_waking > PIECE_BYTES:
            self._is_full = True
            self.transport.pause_reading()

    def connection_lost(self, error: Exception | None) -> None:
        if self.status and self._ends_by_closing and not (error or self._error):
            self._is_whole = True
        self._fail(Broken(str(error or "") or "it was closed"))
        del self._parser  # a cycle, which would keep the buffers of TLS until it is collected

    def pause_writing(self) -> None:
        self._must_drain = True

    def resume_writing(self) -> None:
        self._must_drain = False
        self._wake()

    # The parser calls these, and `on_body`.

    def on_message_begin(self) -> None:
        if self.status or not self._is_asking:
            raise Broken("Nothing was asked.")
        self.headers = {}

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            # Of two, the first is the server's own, and the second what a proxy added.
            self.headers.setdefault(name.decode().lower(), value.decode("latin-1").strip())

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            self.status, headers = status, self.headers
            chunked = headers.get("transfer-encoding", "").lower().endswith("chunked")
            self._ends_by_closing = not (chunked or "content-length" in headers)
            if (packing := headers.get("content-encoding", "").lower()) in _PACKINGS:
                self._unzip = _Unzip(packing)

    def on_message_complete(self) -> None:
        if self.status:
            self._is_whole, self._keeps_alive = True, self._parser.should_keep_alive()

    def _is_refused(self) -> bool:
        return self.status >= 300 or self.transport.is_closing()

    def _unread(self) -> bytes:
        if self._unzip:
            return self._unzip.some(self._pieces, self._is_whole)
        piece = b"".join(self._pieces)
        self._pieces.clear()
        return piece

    async def _wait(self, take: Take | None = None) -> bool:
        if self._error:
            raise self._error
        if self._is_full:
            self._read_on()
        self._waiter, self._take = self._loop.create_future(), None if self._unzip else take
        try:
            return await self._waiter
        finally:
            self._waiter = self._take = None

    def _wake(self, go_on: bool = True) -> None:
        waiter, self._waiter, self._take = self._waiter, None, None
        self._heard_at_waking = self.bytes_heard
        if waiter and not waiter.done():
            waiter.set_result(go_on)

    def _read_on(self) -> None:
        if self._rest:
            self._rest.cancel()
        self._rest, self._is_full = None, False
        if not self.transport.is_closing():
            self.transport.resume_reading()

    def _fail(self, error: Exception) -> None:
        self._error = self._error or error
        self.transport.abort()
        self._wake()

    def _check_silence(self, every: float, seen: Any = None, checks: int = 0) -> None:
        progress = self.bytes_heard, self._parts_sent
        # A slow reader holds the server up, and that is not the server's silence.
        checks = checks + 1 if progress == seen and self._waiter and not self._rest else 0
        if checks == SILENCE_CHECKS:
            self._fail(Silent())
        else:
            self._watch = self._loop.call_later(every, self._check_silence, every, progress, checks)


class _Unzip:
    """Unpacks gzip a bounded piece at a time, since a little of it can hold gigabytes."""

    def __init__(self, packing: str) -> None:
        self._packing = packing
        self._member: zlib._Decompress | None = None

    def some(self, pieces: list[bytes], is_all: bool) -> bytes:
        """Take from the start of `pieces`. Empty if more must come first."""
        while True:
            if not self._member and not pieces:
                return b""
            member = self._member = self._member or zlib.decompressobj(32 + zlib.MAX_WBITS)
            try:
                piece = member.decompress(pieces.pop(0) if pieces else b"", PIECE_BYTES)
            except zlib.error:
                raise Broken(f"its reply, marked as {self._packing}, is not valid gzip") from None
            if left := member.unused_data if member.eof else member.unconsumed_tail:
                pieces.insert(0, left)
            if member.eof:
                self._member = None
            if piece:
                return piece
            if self._member and not pieces:
                if is_all:
                    raise Broken("its reply's gzip is cut short")
                return b""
