"""The least that a relay can cost: bytes forwarded unread. `floor.py PORT PROVIDER_PORT`."""

import asyncio
import sys

import uvloop

from tests.benchmarks.rivals.mock import serve


class Provider(asyncio.Protocol):
    def __init__(self, client):
        self.data_received = client.write


class Client(asyncio.Protocol):
    def connection_made(self, transport):
        self.provider, self.early = None, b""
        self.connecting = asyncio.create_task(self.connect(transport))

    async def connect(self, transport):
        self.provider, _ = await asyncio.get_running_loop().create_connection(
            lambda: Provider(transport), "127.0.0.1", int(sys.argv[2])
        )
        self.provider.write(self.early)

    def data_received(self, data):
        if self.provider:
            self.provider.write(data)
        else:
            self.early += data

    def connection_lost(self, error):
        if self.provider:
            self.provider.close()


uvloop.run(serve(Client, int(sys.argv[1])))
