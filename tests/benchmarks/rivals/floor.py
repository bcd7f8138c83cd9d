"""The least that a relay can cost: bytes forwarded unread. `floor.py PORT URL TLS_URL`."""

import asyncio
import ssl
import sys
from urllib.parse import urlsplit

import uvloop

from tests.benchmarks.rivals.mock import listen

PLAIN, SECURE = (urlsplit(url).port for url in sys.argv[2:])
TRUSTED = ssl.create_default_context()


class Provider(asyncio.Protocol):
    def __init__(self, client):
        self.data_received = client.write


class Client(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.provider, self.early = transport, None, b""

    async def connect(self):
        port, tls = (SECURE, TRUSTED) if b"x-tls" in self.early else (PLAIN, None)
        self.provider, _ = await asyncio.get_running_loop().create_connection(
            lambda: Provider(self.transport), "127.0.0.1", port, ssl=tls
        )
        self.provider.write(self.early)

    def data_received(self, data):
        if self.provider:
            self.provider.write(data)
            return
        if not self.early:
            self.connecting = asyncio.create_task(self.connect())
        self.early += data

    def connection_lost(self, error):
        if self.provider:
            self.provider.close()


async def main():
    await listen(Client, sys.argv[1])
    await asyncio.Event().wait()


uvloop.run(main())
