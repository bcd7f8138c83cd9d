"""Send a bounded load to a server on loopback, and check every reply."""

import asyncio
import itertools
import re
import secrets
import time
from dataclasses import dataclass, field

import aiohttp
import msgspec

from tests.benchmarks.rivals.mock import TEXT, microseconds
from tests.benchmarks.translation import Job, chat_body, messages_body

WORD = re.compile(rb"w\d\d\d ")
STAMP = re.compile(rb"@(\d{9})")
EXPECTED = WORD.findall(TEXT.encode())


@dataclass(frozen=True)
class Load:
    requests: int
    connections: int
    stream: bool = True
    paced: bool = False
    timed: bool = False  # whether to note the delay of each paced token
    prompt_bytes: int = 1000
    session: Job | None = None  # in place of the prompt: it grows to this in even steps
    seconds: float = 8  # no request starts after this, so a slow server costs little time
    ramp: float = 0  # the connections open evenly over this many seconds
    patience: float = 120  # the seconds that one request may take


@dataclass
class Waits:
    """In seconds."""

    first_tokens: list = field(default_factory=list)  # from the request, one for each
    tokens: list = field(default_factory=list)  # from the provider's write to the client's read


def bodies(url, fields, load):
    fields = fields | {"stream": load.stream}
    if load.session:
        whole = (messages_body if url.endswith("/messages") else chat_body)(load.session)
        return _growing(fields | whole, load.session.turns // load.requests)
    prompt = ("PACED " if load.paced else "").ljust(load.prompt_bytes, "x")
    said = {"message": prompt}
    if "model" in fields:
        said = {"messages": [{"role": "user", "content": prompt}]}
    return itertools.repeat(msgspec.json.encode(fields | said), load.requests)


def _growing(whole, turns_a_step):
    """The requests of one session, whose calls have ids that no other session has."""
    own_ids = b"call_" + secrets.token_hex(4).encode()
    whole = msgspec.json.decode(msgspec.json.encode(whole).replace(b"call_00000000", own_ids))
    said, step = whole["messages"], 2 * turns_a_step
    for end in range(1 + step, len(said) + 1, step):
        yield msgspec.json.encode(whole | {"messages": said[:end]})


async def send(url, headers, fields, load):
    headers = headers | {"content-type": "application/json"}
    waits, left, deadline = Waits(), bodies(url, fields, load), time.monotonic() + load.seconds

    async def one(session, body):
        started, data = time.monotonic(), bytearray()
        async with session.post(url, data=body, headers=headers) as response:
            while not WORD.search(data) and (chunk := await response.content.readany()):
                data += chunk
            waits.first_tokens.append(time.monotonic() - started)
            while load.timed and (chunk := await response.content.readany()):
                now = microseconds()
                waits.tokens += [(now - int(sent)) % 10**9 / 1e6 for sent in STAMP.findall(chunk)]
                data += chunk
            data += await response.content.read()
        words = WORD.findall(data)
        # The chat endpoint ends with the whole reply again.
        assert response.status == 200 and words in (EXPECTED, EXPECTED * 2), data[-400:]

    async def client(session, number):
        await asyncio.sleep(load.ramp * number / load.connections)
        for body in left:
            await one(session, body)
            if time.monotonic() > deadline:
                return

    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(load.patience)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        await asyncio.gather(*(client(session, number) for number in range(load.connections)))
    return waits
