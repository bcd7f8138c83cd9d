"""CPU for one streamed gateway request, for each client dialect over each wire.

    python -m tests.benchmarks.translation [SHAPE ...] [--all] [--only TEXT] [--profile]

The served application is called in process, with its key check, gates and usage rows, and calls a
mock on loopback whose CPU is left out. Each figure is the least of several runs.
"""

import argparse
import asyncio
import cProfile
import json
import os
import random
import re
import statistics
import tempfile
import threading
import time
from base64 import b64encode
from contextlib import nullcontext
from dataclasses import dataclass

import django

from tests.benchmarks import scratch

SECONDS = 0.15  # of CPU spent on each figure, if one run takes less
WORDS = 'The "quick" brown fox jumps over the lazy dog in Zürich.\n'
SCHEMA = {
    "type": "object",
    "properties": {
        "path": {"type": "string", "description": "The file to change."},
        "mode": {"type": "string", "enum": ["read", "write"]},
        "lines": {"type": "array", "items": {"type": "integer", "minimum": 1}},
    },
    "required": ["path"],
}


@dataclass
class Job:
    """A request in no dialect's words, and its reply."""

    prompt: str = "Hello"
    tools: int = 0
    turns: int = 0
    image: str = ""
    says: str = "Done."
    argument: str = ""
    draws: str = ""


def words(size):
    return (WORDS * (size // len(WORDS) + 1))[:size]


def picture(size):
    return b64encode(random.Random(0).randbytes(size)).decode()


# Each shape's two sizes, and its job at a size.
SHAPES = {
    "deltas": (200, 2000, lambda n: Job(says=words(4 * n))),
    "prompt": (100_000, 5_000_000, lambda n: Job(prompt=words(n))),
    "tools": (200, 2000, lambda n: Job(tools=n)),
    "turns": (500, 5000, lambda n: Job(tools=5, turns=n)),
    "argument": (100_000, 1_000_000, lambda n: Job(tools=1, argument=words(n))),
    "image-in": (1_000_000, 10_000_000, lambda n: Job(image=picture(n))),
    "image-out": (1_000_000, 10_000_000, lambda n: Job(draws=picture(n))),
}


def tools(job):
    return [{"name": f"tool_{n}", "description": words(200)} for n in range(job.tools)]


def turns(job):
    """In each, the model says something and calls a tool, which answers."""
    for n in range(job.turns):
        yield f"call_{n:024}", words(80), {"path": f"src/{n}.py", "lines": [1, n]}, words(400)


def chat_body(job):
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{job.image}"}}
    said = [{"role": "user", "content": [image] if job.image else job.prompt}]
    for id, text, arguments, result in turns(job):
        function = {"name": "tool_0", "arguments": json.dumps(arguments)}
        calls = [{"id": id, "type": "function", "function": function}]
        said.append({"role": "assistant", "content": text, "tool_calls": calls})
        said.append({"role": "tool", "tool_call_id": id, "content": result})
    declared = [{"type": "function", "function": t | {"parameters": SCHEMA}} for t in tools(job)]
    return {"messages": said, "tools": declared}


def messages_body(job):
    source = {"type": "base64", "media_type": "image/png", "data": job.image}
    content = [{"type": "image", "source": source}] if job.image else job.prompt
    said = [{"role": "user", "content": content}]
    for id, text, arguments, result in turns(job):
        call = {"type": "tool_use", "id": id, "name": "tool_0", "input": arguments}
        answer = {"type": "tool_result", "tool_use_id": id, "content": result}
        said.append({"role": "assistant", "content": [{"type": "text", "text": text}, call]})
        said.append({"role": "user", "content": [answer]})
    declared = [tool | {"input_schema": SCHEMA} for tool in tools(job)]
    return {"messages": said, "tools": declared, "max_tokens": 1000}


def responses_body(job):
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{job.image}"}
    said = [{"role": "user", "content": [image] if job.image else job.prompt}]
    for id, text, arguments, result in turns(job):
        call = {"call_id": id, "name": "tool_0", "arguments": json.dumps(arguments)}
        said.append({"role": "assistant", "content": [{"type": "output_text", "text": text}]})
        said.append({"type": "function_call", **call})
        said.append({"type": "function_call_output", "call_id": id, "output": result})
    declared = [{"type": "function", **tool, "parameters": SCHEMA} for tool in tools(job)]
    return {"input": said, "tools": declared}


def gemini_body(job):
    image = {"inlineData": {"mimeType": "image/png", "data": job.image}}
    said = [{"role": "user", "parts": [image if job.image else {"text": job.prompt}]}]
    for id, text, arguments, result in turns(job):
        call = {"functionCall": {"id": id, "name": "tool_0", "args": arguments}}
        answer = {"id": id, "name": "tool_0", "response": {"output": result}}
        said.append({"role": "model", "parts": [{"text": text}, call]})
        said.append({"role": "user", "parts": [{"functionResponse": answer}]})
    declared = [tool | {"parameters": SCHEMA} for tool in tools(job)]
    return {"contents": said, "tools": declared and [{"functionDeclarations": declared}]}


# Each dialect's path, its body, and what only a whole reply holds.
DIALECTS = {
    "chat": ("/v1/chat/completions", chat_body, b"[DONE]"),
    "messages": ("/v1/messages", messages_body, b"event: message_stop"),
    "responses": ("/v1/responses", responses_body, b"event: response.completed"),
    "gemini": ("/v1beta/models/{}:streamGenerateContent?alt=sse", gemini_body, b"finishReason"),
}


def answer(wire, job):
    """None where the wire cannot give it."""
    from tests.support.chat import dialect
    from tests.support.provider import sse

    mock = dialect(wire)
    if job.argument:
        return mock.calls(("call_1", "tool_0", {"path": job.argument}), stream=True)
    if not job.draws:
        return mock.says(job.says, stream=True)
    if wire == "gemini":
        return mock.reply({"inlineData": {"mimeType": "image/png", "data": job.draws}}, stream=True)
    if wire == "openai-responses":
        drawn = mock.item("image_generation_call", status="completed", result=job.draws)
        return mock.answer([drawn], stream=True)
    if wire == "openai-chat":
        drawn = {"image_url": {"url": f"data:image/png;base64,{job.draws}"}}
        return sse(mock.chunk({"images": [drawn]}), mock.chunk({}, "stop"))
    return None


class Mock:
    """Gives the same answer to every request, in one write."""

    def __init__(self):
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        self.clock = time.pthread_getcpuclockid(thread.ident)

    def give(self, answer):
        self.response = self.response_for(answer)

    def response_for(self, answer):
        head = b"HTTP/1.1 200 OK\r\ncontent-type: %b\r\ncontent-length: %d\r\n\r\n"
        data = answer.data
        return head % (answer.content_type.encode(), len(data)) + data

    def respond(self, head):
        return self.response

    async def serve(self, reader, writer):
        while first := await reader.read(1):
            head = first + await reader.readuntil(b"\r\n\r\n")
            if length := re.search(rb"(?i)content-length: *(\d+)", head):
                await reader.readexactly(int(length[1]))
            writer.write(self.respond(head))

    def cpu_elsewhere(self):
        return time.process_time() - time.clock_gettime(self.clock)


def scope(method, address, secret, headers=((b"host", b"127.0.0.1"),)):
    path, _, query = address.partition("?")
    asked = {"type": "http", "method": method, "path": path, "query_string": query.encode()}
    asked["headers"] = [*headers, (b"authorization", f"Bearer {secret}".encode())]
    return asked | {"scheme": "http", "client": ("127.0.0.1", 1)}


async def call(application, method, address, secret, body, *headers):
    inbox, written = asyncio.Queue(), []
    inbox.put_nowait({"type": "http.request", "body": body})

    async def send(message):
        written.append(message.get("body", b""))

    await application(scope(method, address, secret, *headers), inbox.get, send)
    inbox.put_nowait({"type": "http.disconnect"})  # as a server says once the response has ended
    await asyncio.sleep(0)
    return written


async def measure(job, application, mock, secret, models, only, profile):
    """Milliseconds, by pair."""
    costs = {}
    for wire, model in models.items():
        pairs = {name: pair for name in DIALECTS if re.search(only, pair := f"{name} > {wire}")}
        if not (pairs and (given := answer(wire, job))):
            continue
        mock.give(given)
        del given
        for name, pair in pairs.items():
            path, write, ending = DIALECTS[name]
            fields = {name: value for name, value in write(job).items() if value}
            named = {} if "{}" in path else {"model": model, "stream": True}
            body = json.dumps(fields | named).encode()
            runs = []
            while sum(runs) < SECONDS or len(runs) < (2 if sum(runs) > 2 else 3):
                started = mock.cpu_elsewhere()
                with profile:
                    written = await call(application, "POST", path.format(model), secret, body)
                runs.append(mock.cpu_elsewhere() - started)
                assert ending in written[-1], (pair, b"".join(written)[-500:])
            costs[pair] = 1000 * min(runs)
    return costs


async def report(options, *setup):
    from llm_instances import transport

    await measure(Job(tools=1, turns=1), *setup, options.only, nullcontext())  # to warm up
    profile = cProfile.Profile(time.thread_time) if options.profile else nullcontext()
    print(f"{'shape':10}{'size':>11}{'median ms':>11}{'worst ms':>10}  {'worst pair':30}growth")
    for shape in options.shapes or SHAPES:
        *sizes, make = SHAPES[shape]
        usual = None
        for size in sizes[: 1 if options.usual else 2]:
            costs = await measure(make(size), *setup, options.only, profile)
            worst, median = max(costs, key=costs.get), statistics.median(costs.values())
            line = f"{shape:10}{size:11,}{median:11.2f}{costs[worst]:10.2f}  {worst:30}"
            if usual:
                growth = max(costs[pair] / usual[pair] for pair in costs)
                line += f"at most {growth:.1f} for {size // sizes[0]}"
            print(line, flush=True)
            for pair in costs if options.all else ():
                print(f"{costs[pair]:42.2f}  {pair}")
            usual = costs
    if options.profile:
        profile.print_stats("tottime")
    await transport.close()


def main(options):
    from tests.support.chat import WIRES, instance_on
    from tests.support.gateway import Gateway
    from turing.server import ServerConfig

    scratch.migrate()
    mock, served = Mock(), ServerConfig("turing.asgi:application", log_config=None)
    served.load()
    models = {wire: instance_on(wire, mock, title=wire).slug for wire in WIRES}
    asyncio.run(report(options, served.loaded_app, mock, Gateway.open("").secret, models))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shapes", nargs="*", help=f"Of {', '.join(SHAPES)}.")
    parser.add_argument("--all", action="store_true", help="Print each pair's figure too.")
    parser.add_argument("--usual", action="store_true", help="Leave the large sizes out.")
    parser.add_argument("--only", default="", help="A pattern for pairs, such as 'chat > gemini'.")
    parser.add_argument("--profile", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "turing.settings", "TURING_DATA_DIR": folder}
        os.environ |= {"DATABASE_URL": "", "REDIS_URL": ""}
        django.setup()
        main(parser.parse_args())
