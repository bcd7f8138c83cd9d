"""A stream in time: silence, a slow client and a crowded process, on both loops and over TLS."""

import asyncio
import ssl
import time
import zlib
from contextlib import asynccontextmanager, suppress

import pytest
import trustme
import uvloop

from llm_instances import crowding, transport
from llm_instances.calls import ModelCall
from tests.support.calls import Run, connect, request_for, run
from tests.support.dialects.openai_chat import chunk
from tests.support.provider import sse

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n"
END = chunk({}, "stop")


def said(text):
    return chunk({"content": text})


@pytest.fixture(params=["asyncio", "uvloop"])
def on_loop(request):
    return asyncio.run if request.param == "asyncio" else uvloop.run


@pytest.fixture(params=["http", "https"])
def streaming(request, monkeypatch):
    """`streaming(*events)` gives a connection to a server that sends them. Numbers are pauses."""
    ours = None
    if request.param == "https":
        authority, ours = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(ours)
        authority.configure_trust(theirs := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        monkeypatch.setattr("turing.core.tls.context", lambda: theirs)

    @asynccontextmanager
    async def start(*events, cut=False, gzip=False, **fields):
        async def serve(reader, writer):
            await reader.readuntil(b"}")
            writer.write(HEAD + b"content-encoding: gzip\r\n" * gzip + b"\r\n")
            pieces = sse(*events).chunks
            with suppress(asyncio.CancelledError):
                for piece in [zlib.compress(b"".join(pieces), wbits=31)] if gzip else pieces:
                    if isinstance(piece, bytes):
                        writer.write(b"%x\r\n%s\r\n" % (len(piece), piece))
                    else:
                        await asyncio.sleep(piece)
            writer.write(b"" if cut else b"0\r\n\r\n")
            writer.close()

        server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=ours)
        url = f"{request.param}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield connect("openai", "gpt-4o-mini", url, wire="openai-chat", **fields)
        finally:
            await transport.close()
            server.close()

    return start


@pytest.fixture
def hear(on_loop, streaming):
    def hear(*events, **options):
        async def call():
            async with streaming(*events, **options) as connection:
                return await run(connection, request_for(connection, stream=True))

        return on_loop(call())

    return hear


def test_silence_ends_a_stream_but_length_does_not(hear):
    steady = [part for _ in range(24) for part in (said("a"), 0.05)]
    heard = hear(*steady, 60, END, timeout=1)
    assert (heard.story, heard.error.code) == (["a" * 24], "timeout")
    assert heard.outcomes[0].billable


@pytest.mark.parametrize("gzip", [False, True])
def test_a_slow_client_is_not_the_providers_silence(on_loop, streaming, gzip):
    heard = Run()
    long = [said("a"), *[said("b" * 10_000)] * 500, END]

    async def dawdle(events):
        if not heard.events:
            await asyncio.sleep(1.5)
        await heard.emit(events)

    async def call():
        async with streaming(*long, gzip=gzip, timeout=1) as connection:
            request = request_for(connection, stream=True)
            return await ModelCall(connection, request, dawdle, heard).run()

    assert len(on_loop(call()).message.text) == 5_000_001


@pytest.mark.parametrize("cut", [False, True])
def test_a_stream_that_rests_loses_nothing(hear, monkeypatch, cut):
    crowd = crowding.StreamPacer()
    crowd.rest = 0.1
    monkeypatch.setattr("llm_instances.calls.stream_pacer", lambda: crowd)
    letters = [part for letter in "abcdefghij" for part in (said(letter), 0.002)]
    heard = hear(*letters, *([] if cut else [END]), cut=cut)
    assert heard.story == ["abcdefghij"]
    assert (heard.error and heard.error.code) == ("connection_lost" if cut else None)


@pytest.mark.parametrize(("streams", "rests"), [(20, False), (1000, True)])
async def test_only_many_streams_on_a_loop_that_lags_take_rests(streams, rests):
    crowd = crowding.stream_pacer()
    for _ in range(streams):
        crowd.__enter__()
    assert not crowd.rest
    for _ in range(4):
        time.sleep(2 * crowding.CHECK_SECONDS)  # noqa: ASYNC251
        await asyncio.sleep(0.001)
    assert bool(crowd.rest) == rests

    for _ in range(streams):
        crowd.__exit__()
    await asyncio.sleep(2 * crowding.CHECK_SECONDS)
    assert not crowd.rest
