"""A Chat Completions server that answers "<x>" with "x!" at once, for very little CPU."""

import asyncio
import re
import threading
from contextlib import suppress

LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
PROMPT = re.compile(rb"<(\w+)>")
BODY = (
    b'{"id":"1","object":"chat.completion","model":"instant","choices":[{"index":0,"message":'
    b'{"role":"assistant","content":"%s!"},"finish_reason":"stop"}],'
    b'"usage":{"prompt_tokens":10,"completion_tokens":5}}'
)
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"


class Instant:
    """The calls after the first `stall_after` get no answer."""

    def __init__(self, stall_after=None):
        self.calls, self.stall_after = 0, stall_after
        self.loop = asyncio.new_event_loop()
        self.server = self.loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                asked = await reader.readexactly(int(LENGTH.search(head)[1]))
                self.calls += 1
                if self.stall_after is None or self.calls <= self.stall_after:
                    body = BODY % PROMPT.search(asked)[1]
                    writer.write(HEAD % len(body) + body)
        writer.close()

    def close(self):
        self.loop.call_soon_threadsafe(self.server.close)
