"""The client for model calls, against servers and proxies that do all that HTTP allows."""

import asyncio
import gc
import gzip
import ssl
import weakref
import zlib
from contextlib import asynccontextmanager, suppress
from io import BytesIO

import pytest
import trustme
import uvloop

from turing.core.http_client import pool as pools
from turing.core.http_client.link import PIECE_BYTES, Broken, Silent, Unreachable
from turing.core.http_client.route import route_to

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = OK + b"content-length: 5\r\n\r\nHello"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
CLOSE = None


def sized(body, more=b""):
    return OK + more + b"content-length: %d\r\n\r\n%b" % (len(body), body)


def zipped(body):
    return sized(body, b"content-encoding: gzip\r\n")


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    yield
    route_to.cache_clear()


@pytest.fixture(params=[asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def run(request):
    """Runs the function that it decorates."""

    def run(test):
        async def then_close():
            try:
                await asyncio.wait_for(test(), 30)
            finally:
                await pools.close_pool()

        request.param(then_close())

    return run


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def secure(authority, monkeypatch):
    """A server's context for 127.0.0.1, which the client trusts."""
    authority.configure_trust(theirs := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    monkeypatch.setattr("turing.core.tls.context", lambda: theirs)
    authority.issue_cert("127.0.0.1").configure_cert(
        ours := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    )
    return ours


@pytest.fixture(params=["http", "https"])
def tls(request, secure):
    return secure if request.param == "https" else None


@asynccontextmanager
async def listening(serve, tls=None):
    async def then_close(reader, writer):
        server.connections += 1
        with suppress(OSError, EOFError, asyncio.CancelledError):
            await serve(reader, writer)
        writer.close()

    class server:
        connections = 0

    real = await asyncio.start_server(then_close, "127.0.0.1", 0, ssl=tls)
    server.authority = f"127.0.0.1:{real.sockets[0].getsockname()[1]}"
    server.url = f"{'https' if tls else 'http'}://{server.authority}"
    try:
        yield server
    finally:
        real.close()


@asynccontextmanager
async def answering(*answers, tls=None):
    """Each answer is bytes, or a list of bytes, pauses and `CLOSE`."""
    left, heads, bodies = list(answers), [], []

    async def serve(reader, writer):
        while True:
            heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
            size = head.partition("content-length: ")[2].partition("\r")[0]
            bodies.append(await reader.readexactly(int(size or 0)))
            for step in answer if isinstance(answer := left.pop(0), list) else [answer]:
                if step is CLOSE:
                    return
                await asyncio.sleep(0.001 if isinstance(step, bytes) else step)
                writer.write(step if isinstance(step, bytes) else b"")

    async with listening(serve, tls) as server:
        server.heads, server.bodies = heads, bodies
        yield server


async def ask(url, body=b"{}", headers=None, *, patience=10, resend=True, pause=0):
    """The status, and the pieces of the body."""
    route, pieces = route_to(url), []
    link = await pools.pool().request("POST", route, headers or {}, body, patience, resend=resend)
    try:
        await asyncio.sleep(pause)
        while piece := await link.read_some():
            pieces.append(piece)
        return link.status, pieces
    finally:
        pools.pool().release(route, link)


async def fetch(url, *args, **options):
    return b"".join((await ask(url, *args, **options))[1])


WAYS_TO_SAY_HELLO = {
    "sized": [HELLO],
    "chunked": [CHUNKED + b"2;x=y\r\nHe\r\n3 \r\nllo\r\n0\r\ntrailer: yes\r\n\r\n"],
    "closed": [b"HTTP/1.0 200 OK\r\n\r\nHello", CLOSE],
    "hinted": [b"HTTP/1.1 103 Early Hints\r\ncontent-encoding: gzip\r\n\r\n" + HELLO],
    "bare line ends": [b"HTTP/1.1 200 OK\ncontent-length: 5\n\nHello"],
    "folded": [sized(b"Hello", b"x: a\r\n b\x01\r\n")],
    "mislabelled": [sized(b"Hello", b"content-encoding: utf-8\r\n")],
    "gzip": [zipped(gzip.compress(b"Hello"))],
    "two gzips": [zipped(gzip.compress(b"He") + gzip.compress(b"llo"))],
    "deflate": [sized(zlib.compress(b"Hello"), b"Content-Encoding: Deflate\r\n")],
}


@pytest.mark.parametrize("way", WAYS_TO_SAY_HELLO)
def test_a_reply_is_read_however_it_is_framed_and_cut(run, tls, way):
    data, *end = WAYS_TO_SAY_HELLO[way]
    in_bits = [data[at : at + 3] for at in range(0, len(data), 3)]

    @run
    async def _():
        async with answering([data, *end], in_bits + end, tls=tls) as server:
            assert [await fetch(server.url) for _ in range(2)] == [b"Hello"] * 2
            assert server.connections == (2 if end else 1)


FLAWS = {
    "nothing": [CLOSE],
    "half a head": [OK, CLOSE],
    "half a body": [HELLO[:-1], CLOSE],
    "no last chunk": [CHUNKED + b"2\r\nHe\r\n", CLOSE],
    "a bad chunk": [CHUNKED + b"zz\r\n"],
    "another protocol": [b"SSH-2.0-OpenSSH\r\n"],
    "an upgrade": [b"HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: other\r\n\r\n"],
    "an endless head": [OK + b"x: " + b"y" * 2**20],
    "brotli": [sized(b"\x0b\x02\x80Hello\x03", b"content-encoding: br\r\n")],
    "two lengths": [sized(b"Hello", b"content-length: 2\r\n")],
    "bad gzip": [zipped(b"Hello")],
    "half a gzip": [zipped(gzip.compress(b"Hello")[:-4])],
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_reply_is_an_error_and_the_next_is_whole(run, tls, flaw):
    @run
    async def _():
        async with answering(FLAWS[flaw], HELLO, tls=tls) as server:
            with pytest.raises(Broken):
                await fetch(server.url)
            assert len(server.heads) == 1
            assert await fetch(server.url) == b"Hello"


@pytest.mark.parametrize("answer", [[HELLO + sized(b"Extra")], [HELLO, 0.02, sized(b"Extra")]])
def test_a_reply_that_nobody_asked_for_reaches_nobody(run, answer):
    @run
    async def _():
        async with answering(answer, sized(b"Second")) as server:
            assert await fetch(server.url) == b"Hello"
            await asyncio.sleep(0.3)
            assert await fetch(server.url) == b"Second"


def test_a_connection_that_was_left_midway_is_not_used_again(run, tls):
    @run
    async def _():
        async with answering([HELLO[:-2], 0.2, b"lo"], sized(b"Second"), tls=tls) as server:
            route = route_to(server.url)
            link = await pools.pool().request("POST", route, {}, b"", 10, resend=True)
            pools.pool().release(route, link)
            assert (await fetch(server.url), server.connections) == (b"Second", 2)


@pytest.mark.parametrize(
    ("second", "resend", "is_sent_again"),
    [([CLOSE], True, True), ([CLOSE], False, False), ([OK, CLOSE], True, False)],
)
def test_a_request_is_sent_again_only_if_an_idle_socket_had_closed(
    run, monkeypatch, second, resend, is_sent_again
):
    monkeypatch.setattr(pools, "STALE_SOCKET_SECONDS", 10)

    @run
    async def _():
        async with answering(HELLO, second, HELLO) as server:
            await fetch(server.url)
            with suppress(Broken):
                assert await fetch(server.url, BytesIO(b"file"), resend=resend) == b"Hello"
            assert server.bodies == [b"{}", b"file", *[b"file"] * is_sent_again]


def test_idle_connections_are_closed(run, monkeypatch):
    monkeypatch.setattr(pools, "IDLE_SECONDS", 0.03)

    @run
    async def _():
        async with answering(HELLO, HELLO) as server:
            await fetch(server.url)
            await asyncio.sleep(0.3)
            assert (await fetch(server.url), server.connections) == (b"Hello", 2)


@pytest.mark.parametrize("closes", [False, True])
@pytest.mark.parametrize("packed", [False, True])
def test_a_slow_reader_gets_a_large_reply_whole_and_in_pieces(run, tls, packed, closes):
    body = bytes(range(256)) * 20_000
    answer = zipped(gzip.compress(body, 1)) if packed else sized(body)

    @run
    async def _():
        async with answering([answer, *[CLOSE] * closes], tls=tls) as server:
            _, pieces = await ask(server.url, pause=0.2)
            assert b"".join(pieces) == body
            assert not packed or max(map(len, pieces)) <= PIECE_BYTES


@pytest.mark.parametrize("kind", [bytes, BytesIO])
def test_a_large_body_is_sent_whole(run, tls, kind):
    body = bytes(range(251)) * 40_000

    @run
    async def _():
        async with answering(HELLO, tls=tls) as server:
            assert (await fetch(server.url, kind(body)), server.bodies) == (b"Hello", [body])


@pytest.mark.parametrize("refuses", [False, True])
def test_an_upload_that_is_not_taken_ends(run, tls, refuses):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n" * refuses)
        await asyncio.sleep(30)

    @run
    async def _():
        async with listening(serve, tls) as server:
            sending = ask(server.url, bytes(2**26), patience=10 if refuses else 0.3)
            if refuses:
                assert await sending == (413, [])
            else:
                with pytest.raises(Silent):
                    await sending


def test_a_request_says_what_it_was_given(run):
    @run
    async def _():
        async with answering(HELLO) as server:
            url = f"http://me:p%40ss@{server.authority}/a%2Fb/é x?q=1&r=%20"
            await fetch(url, headers={"User-Agent": "ours"})
            assert server.heads[0].split("\r\n")[:-2] == [
                "POST /a%2Fb/%C3%A9%20x?q=1&r=%20 HTTP/1.1",
                f"host: {server.authority}",
                "user-agent: ours",
                "accept: */*",
                "authorization: Basic bWU6cEBzcw==",
                "content-length: 2",
            ]
            with pytest.raises(ValueError, match="line break"):
                await fetch(server.url, headers={"x-beta": "a\r\nx-other: b"})
            assert len(server.heads) == 1


@pytest.mark.parametrize("flaw", ["another name", "another authority"])
def test_a_certificate_is_checked(run, authority, secure, flaw):
    other = authority.issue_cert("other.test")
    issued = other if flaw == "another name" else trustme.CA().issue_cert("127.0.0.1")
    issued.configure_cert(wrong := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))

    @run
    async def _():
        async with answering(HELLO, tls=wrong) as server:
            with pytest.raises(Unreachable, match="certificate verify failed"):
                await fetch(server.url)
            assert not server.heads


@asynccontextmanager
async def tunnelling(tls=None):
    heads = []

    async def copy(reader, writer):
        while data := await reader.read(2**16):
            writer.write(data)
        writer.close()

    async def serve(reader, writer):
        heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
        far = await asyncio.open_connection("127.0.0.1", int(head.split()[1].rpartition(":")[2]))
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await asyncio.gather(copy(reader, far[1]), copy(far[0], writer))

    async with listening(serve, tls) as proxy:
        proxy.heads = heads
        yield proxy


def test_tls_goes_through_a_tunnel_that_is_kept(run, secure, tls, monkeypatch):
    large = bytes(2**21)

    @run
    async def _():
        async with answering(HELLO, sized(large), tls=secure) as server, tunnelling(tls) as proxy:
            monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//me:secret@"))
            assert await fetch(server.url, headers={"x-api-key": "key"}) == b"Hello"
            assert await fetch(server.url, large, pause=0.1) == large
            assert proxy.heads == [
                f"CONNECT {server.authority} HTTP/1.1\r\nhost: {server.authority}\r\n"
                "proxy-authorization: Basic bWU6c2VjcmV0\r\n\r\n"
            ]
            assert "proxy" not in "".join(server.heads)


def test_a_proxy_is_given_plain_requests_unless_the_host_is_exempt(run, monkeypatch):
    @run
    async def _():
        async with answering(HELLO) as server, answering(sized(b"Proxied")) as proxy:
            monkeypatch.setenv("http_proxy", f"me:secret@{proxy.authority}")
            assert await fetch(f"{server.url}/a") == b"Proxied"
            assert proxy.heads[0].startswith(f"POST {server.url}/a HTTP/1.1")
            assert "proxy-authorization: Basic bWU6c2VjcmV0" in proxy.heads[0]
            monkeypatch.setenv("no_proxy", "127.0.0.1")
            assert await fetch(f"{server.url}/b") == b"Hello"


def test_a_proxys_refusal_names_it_without_its_password(run, secure, monkeypatch):
    refusal = b"HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n"

    @run
    async def _():
        async with answering(tls=secure) as server, answering(refusal) as proxy:
            monkeypatch.setenv("https_proxy", f"http://me:secret@{proxy.authority}")
            with pytest.raises(Unreachable) as raised:
                await fetch(server.url)
            said = f"refused with status 407, by the proxy at {proxy.authority}"
            assert (str(raised.value), server.connections) == (said, 0)


def test_a_tunnel_that_is_refused_is_closed(run, secure, monkeypatch):
    @run
    async def _():
        async def serve(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")
            await reader.read()
            closed.set()

        closed = asyncio.Event()
        async with answering(tls=secure) as server, listening(serve) as proxy:
            monkeypatch.setenv("https_proxy", proxy.url)
            with pytest.raises(Unreachable, match="403"):
                await fetch(server.url)
            await closed.wait()


def test_a_proxy_that_is_miswritten_is_refused_without_its_password(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://me:secret#1@127.0.0.1:1")
    with pytest.raises(Unreachable, match="percent-encode") as raised:
        route_to("https://127.0.0.1:2")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("status", [204, 304])
def test_a_reply_that_has_no_body_ends_with_its_head(run, status):
    @run
    async def _():
        async with answering(b"HTTP/1.1 %d None\r\n\r\n" % status, HELLO) as server:
            assert await ask(server.url) == (status, [])
            assert (await fetch(server.url), server.connections) == (b"Hello", 1)


def test_the_first_of_two_headers_counts(run):
    types = b"content-type: application/json\r\nContent-Type: text/event-stream\r\n"

    @run
    async def _():
        async with answering(sized(b"{}", types)) as server:
            link = await pools.pool().request("GET", route_to(server.url), {}, b"", 10, resend=True)
            link.close()
            assert link.headers["content-type"] == "application/json"


def test_a_call_that_is_cancelled_at_any_point_leaves_nothing_behind(run, tls):
    """No socket stays open, and the next caller gets its own answer."""
    served = []

    async def echo(reader, writer):
        served.append(asyncio.current_task())
        while await reader.readuntil(b"\r\n\r\n"):
            writer.write(sized(await reader.readexactly(4)))

    async def cancel_after(url, turns):
        call = asyncio.create_task(fetch(url, b"Mine"))
        for _ in range(turns):
            await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])

    @run
    async def _():
        async with listening(echo, tls) as server:
            for is_kept in (False, True):
                for turns in range(25):
                    if not is_kept:
                        pools.pool().close()
                    await cancel_after(server.url, turns)
                    assert await fetch(server.url, b"Next") == b"Next"
            await pools.close_pool()
            _, still_open = await asyncio.wait(served, timeout=5)
            assert not still_open


def test_a_closed_link_is_freed_without_the_collector(run, tls):
    @run
    async def _():
        async with answering(HELLO, tls=tls) as server:
            link = await pools.pool().request("GET", route_to(server.url), {}, b"", 10, resend=True)
            gc.disable()
            try:
                link.close()
                link = weakref.ref(link)
                await asyncio.sleep(0.05)
                assert link() is None
            finally:
                gc.enable()
