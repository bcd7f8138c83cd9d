"""HTTP for batch and fine-tuning APIs. Unlike the transport of model calls, it never resends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

import httpx
import msgspec

from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError, from_response

CHUNK_BYTES = 2**18

_tls = cache(httpx.create_ssl_context)


class HttpCourier:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def ask(self, call: Call) -> Json:
        return self._exchange(call, json=call.body)

    def post(self, call: Call, before: bytes, file: IO[bytes], after: bytes) -> Json:
        size = len(before) + file.seek(0, os.SEEK_END) + len(after)
        file.seek(0)
        content = chain([before], iter(partial(file.read, CHUNK_BYTES), b""), [after])
        headers = {"content-type": "application/json", "content-length": str(size)}
        return self._exchange(call, content=content, headers=headers)

    def upload(self, call: Call, name: str, file: IO[bytes]) -> Json:
        return self._exchange(call, data=call.body, files={"file": (name, file, "text/plain")})

    def lines(self, call: Call) -> Iterator[Json]:
        # Through a file, so that the download does not stall while its rows are saved.
        with TemporaryFile() as file:
            with self._send(call) as response:
                file.writelines(response.iter_bytes())
            file.seek(0)
            yield from (_decode(line, call) for line in file if line.strip())

    def _exchange(self, call: Call, **options: Any) -> Json:
        with self._send(call, **options) as response:
            return _decode(response.read() or b"{}", call)

    @contextmanager
    def _send(
        self, call: Call, headers: dict[str, str] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        connection = self.connection
        if connection.fault:
            raise ProviderError(connection.fault, 401, code="instance_unusable")
        http = connection.address(call)
        try:
            with httpx.stream(
                http.method,
                http.url,
                headers={"user-agent": "turing"} | http.headers | (headers or {}),
                timeout=httpx.Timeout(connection.timeout, connect=10),
                verify=_tls(),
                **options,
            ) as response:
                if (status := response.status_code) >= 300:
                    error = from_response(status, response.headers, response.read())
                    raise connection.explained(error)
                yield response
        except httpx.HTTPError as error:
            message = f"The request to {httpx.URL(http.url).host} failed ({type(error).__name__})."
            raise ProviderError(message, code="connection_lost") from None


def _decode(data: bytes, call: Call) -> Json:
    try:
        return msgspec.json.decode(data, type=Json)
    except (ValueError, RecursionError):
        message = f"The reply to {call.path} is not JSON. Check the instance's URL."
        raise ProviderError(message, code="unreadable_reply", retryable=False) from None
