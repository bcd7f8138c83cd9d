"""Use the transport from code that has no event loop: a page, a REST view or a job."""

import asyncio
from collections.abc import Awaitable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, TypeVar, cast

import httpx

from capabilities.messages import Json
from llm_instances import transport
from llm_instances.connection import Connection
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from turing.core import tracing

T = TypeVar("T")

CHUNK_BYTES = 2**18


def run(work: Awaitable[T], seconds: float | None = None) -> T:
    """Wait for `work`, for at most `seconds`, and close the connections that it opened."""

    callers_trace = tracing.scope.get()

    async def then_close() -> T:
        tracing.scope.set(callers_trace)
        try:
            return await transport.within(seconds, work)
        finally:
            await transport.close()

    # A loop of its own: `async_to_sync` would borrow the server's, and close its connections.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, then_close()).result()


class BlockingClient:
    """The `PlatformClient` for batch and fine-tuning APIs. Bodies pass through files."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def ask(self, call: Call) -> Json:
        with self._send(call) as reply:
            return transport.decode(reply.read(), call)

    def post(self, call: Call, before: bytes, file: IO[bytes], after: bytes) -> Json:
        file.seek(0)
        chunks = chain([before], iter(partial(file.read, CHUNK_BYTES), b""), [after])
        return self._upload(call, "application/json", chunks)

    def upload(self, call: Call, name: str, file: IO[bytes]) -> Json:
        form = httpx.Request("POST", "", data=call.body, files={"file": (name, file, "text/plain")})
        return self._upload(call, form.headers["content-type"], cast(Iterable[bytes], form.stream))

    def lines(self, call: Call) -> Iterator[Json]:
        with self._send(call) as reply:
            yield from (transport.decode(line, call) for line in reply if line.strip())

    def _upload(self, call: Call, content_type: str, chunks: Iterable[bytes]) -> Json:
        # Written out first, because a signature covers the whole body.
        with TemporaryFile() as body:
            body.writelines(chunks)
            body.seek(0)
            with self._send(call, transport.Upload(body, content_type)) as reply:
                return transport.decode(reply.read(), call)

    @contextmanager
    def _send(self, call: Call, upload: transport.Upload | None = None) -> Iterator[IO[bytes]]:
        with TemporaryFile() as reply:
            try:
                run(transport.download(self.connection, call, reply, upload))
            except ProviderError as error:
                # Silence may pass, and each job looks for its submission before it sends another.
                # A server that lacks the API (501) will go on lacking it.
                if error.code == "timeout" or error.status == 501:
                    error.retryable = error.status != 501
                raise self.connection.explained(error) from None
            reply.seek(0)
            yield reply
