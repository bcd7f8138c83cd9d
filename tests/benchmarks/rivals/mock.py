"""A provider of OpenAI's and Anthropic's protocols: `mock.py PORT TLS_PORT CERTIFICATE`."""

import asyncio
import json
import ssl
import sys
import time

import httptools
import uvloop

DELTAS = [f"w{number:03d} " for number in range(200)]
TEXT = "".join(DELTAS)
PACE = 0.02
STAMP = "@000000000"  # in a paced delta, when it was sent


def microseconds():
    return time.monotonic_ns() // 1000 % 10**9


def _chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def _event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return _chunk(f"{name}data: {json.dumps(event, separators=(',', ':'))}\n\n".encode())


def _openai(calls=False, stamp=""):
    head = {"id": "chatcmpl-1", "created": 1, "model": "gpt-4o-mini"}
    usage = {"prompt_tokens": 250, "completion_tokens": 200, "total_tokens": 450}

    def chunk(delta=None, finish=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        return _event(head | {"object": "chat.completion.chunk", "choices": choices} | more)

    function = {"name": "get_current_time", "arguments": "{}"}
    call = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}]}
    deltas = [call] if calls else [{"content": delta + stamp} for delta in DELTAS]
    stream = [chunk({"role": "assistant", "content": ""}), *map(chunk, deltas)]
    ending = chunk({}, "tool_calls" if calls else "stop") + chunk(usage=usage)
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": TEXT},
        "finish_reason": "stop",
    }
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*stream, ending + _chunk(b"data: [DONE]\n\n")]


def _anthropic(stamp=""):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-haiku-4-5"}
    usage = {"input_tokens": 250, "output_tokens": 200}
    opening = [
        {"type": "message_start", "message": head | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    ]
    deltas = [
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
        for text in (delta + stamp for delta in DELTAS)
    ]
    ending = [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = [b"".join(map(_event, opening)), *map(_event, deltas), b"".join(map(_event, ending))]
    content = {"content": [{"type": "text", "text": TEXT}], "stop_reason": "end_turn"}
    return head | content | {"stop_sequence": None, "usage": usage}, stream


def _ready(whole, stream):
    body = json.dumps(whole).encode()
    head = b"HTTP/1.1 200 OK\r\ncontent-type: %s\r\n%s\r\n\r\n"
    first = head % (b"text/event-stream", b"transfer-encoding: chunked") + stream[0]
    return (
        head % (b"application/json", b"content-length: %d" % len(body)) + body,
        [first, *stream[1:-1], stream[-1] + b"0\r\n\r\n"],
    )


CLAUDE, GPT, GPT_CALLS = _ready(*_anthropic()), _ready(*_openai()), _ready(*_openai(True))
PACED_CLAUDE, PACED_GPT = _ready(*_anthropic(STAMP))[1], _ready(*_openai(stamp=STAMP))[1]


class Provider(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.parser = transport, httptools.HttpRequestParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_url(self, url):
        self.url, self.body = url, bytearray()

    def on_body(self, body):
        self.body += body

    def on_message_complete(self):
        body = self.body
        calls = b"get_current_time" in body and b"tool_call_id" not in body
        whole, stream = CLAUDE if b"/messages" in self.url else GPT_CALLS if calls else GPT
        if b'"stream":true' not in body and b'"stream": true' not in body:
            self.transport.write(whole)
        elif b"PACED" in body:
            self.pace(iter(PACED_CLAUDE if b"/messages" in self.url else PACED_GPT))
        else:
            for piece in stream:
                self.transport.write(piece)

    def pace(self, pieces):
        if (piece := next(pieces, None)) and not self.transport.is_closing():
            self.transport.write(piece.replace(STAMP.encode(), b"@%09d" % microseconds()))
            asyncio.get_running_loop().call_later(PACE, self.pace, pieces)


async def listen(protocol, port, tls=None):
    # Several listeners, since uvloop takes one connection from each in a turn of the loop.
    loop = asyncio.get_running_loop()
    for _ in range(16):
        await loop.create_server(
            protocol, "127.0.0.1", int(port), backlog=4096, reuse_port=True, ssl=tls
        )


async def main(port, tls_port, certificate):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate)
    await listen(Provider, tls_port, tls)
    await listen(Provider, port)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
