"""Send a bounded load to a server on loopback, and check every reply."""

import asyncio
import re
import time
from dataclasses import dataclass

import aiohttp
import msgspec

from tests.benchmarks.rivals.mock import TEXT
from tests.benchmarks.translation import Job, chat_body, messages_body

WORD = re.compile(rb"w\d\d\d ")
EXPECTED = WORD.findall(TEXT.encode())


@dataclass(frozen=True)
class Load:
    requests: int
    connections: int
    stream: bool = True
    paced: bool = False
    prompt_bytes: int = 1000
    session: Job | None = None  # tools and earlier turns, in place of the prompt
    seconds: float = 8  # no request starts after this, so a slow server costs little time
    ramp: float = 0  # the connections open evenly over this many seconds


async def send(url, headers, fields, load):
    """The seconds that each reply's first word took."""
    prompt = ("PACED " if load.paced else "").ljust(load.prompt_bytes, "x")
    said = {"message": prompt}
    if "model" in fields:
        said = {"messages": [{"role": "user", "content": prompt}]}
    if load.session:
        said = (messages_body if url.endswith("/messages") else chat_body)(load.session)
    body = msgspec.json.encode(fields | said | {"stream": load.stream})
    headers = headers | {"content-type": "application/json"}
    waits, left, deadline = [], iter(range(load.requests)), time.monotonic() + load.seconds

    async def one(session):
        started, data = time.monotonic(), bytearray()
        async with session.post(url, data=body, headers=headers) as response:
            while not WORD.search(data) and (chunk := await response.content.readany()):
                data += chunk
            waits.append(time.monotonic() - started)
            data += await response.content.read()
        words = WORD.findall(data)
        # The chat endpoint ends with the whole reply again.
        assert response.status == 200 and words in (EXPECTED, EXPECTED * 2), data[-400:]

    async def client(session, number):
        await asyncio.sleep(load.ramp * number / load.connections)
        for _ in left:
            await one(session)
            if time.monotonic() > deadline:
                return

    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=120)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        await asyncio.gather(*(client(session, number) for number in range(load.connections)))
    return waits
