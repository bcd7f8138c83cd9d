"""CPU for one request at each of the gateway's other doors, at a usual size and at ten times it.

    python -m tests.benchmarks.doors [DOOR ...] [--traces {on,prompts}] [--profile]

The served application is called in process, as in `translation`, and the mock's CPU is left out.
Each figure is the mean of as many requests as take a fifth of a second, after a first one.
"""

import argparse
import asyncio
import cProfile
import json
import os
import random
import re
import tempfile
from base64 import b64decode
from contextlib import nullcontext
from itertools import count, cycle

import django
import httpx

from tests.benchmarks import scratch, translation
from tests.benchmarks.translation import Job, picture, words

SECONDS = 0.2
DOORS = {}


class Mock(translation.Mock):
    """Gives each path's answers in turn. It stands in for the collector of traces too."""

    def __init__(self):
        super().__init__()
        self.answers = {}
        self.on("/v1/traces", {})

    def on(self, path, *answers):
        from tests.support.provider import Answer

        responses = [self.response_for(a if isinstance(a, Answer) else Answer(a)) for a in answers]
        self.answers[path.encode()] = cycle(responses)

    def respond(self, head):
        return next(self.answers[re.match(rb"\w+ ([^? ]+)", head)[1]])


class Client:
    def __init__(self, application, secret):
        self.application, self.secret = application, secret

    def request(self, method, path, expected=b"", **content):
        """A function that makes the request. Its body is encoded only once."""
        built = httpx.Request(method, f"http://127.0.0.1{path}", **content)
        body, headers = built.read(), [(n.lower(), v) for n, v in built.headers.raw]

        async def make():
            written = await translation.call(
                self.application, method, path, self.secret, body, headers
            )
            assert expected in written[-1] and b'"error":{' not in written[-1], written[-1][-500:]

        return make

    async def socket(self):
        """A function that sends one message, and returns the event that ends its turn."""
        inbox, ended = asyncio.Queue(), asyncio.Queue()

        async def send(message):
            if message.get("text", "").startswith(('{"type":"response.completed', '{"type":"err')):
                ended.put_nowait(message["text"])

        async def turn(**fields):
            text = json.dumps({"type": "response.create", **fields})
            inbox.put_nowait({"type": "websocket.receive", "text": text})
            return json.loads(await ended.get())["response"]

        inbox.put_nowait({"type": "websocket.connect"})
        scope = translation.scope("GET", "/v1/responses", self.secret) | {"type": "websocket"}
        turn.task = asyncio.create_task(self.application(scope, inbox.get, send))
        return turn


def door(name, size, unit):
    return lambda prepare: DOORS.setdefault(name, (size, unit, prepare))


def claude():
    from tests.support.chat import dialect

    return dialect("anthropic")


def vectors(number):
    vector = [random.Random(n).uniform(-0.1, 0.1) for n in range(1536)]
    data = [{"index": n, "embedding": vector} for n in range(number)]
    return {"data": data, "usage": {"prompt_tokens": 200 * number}}


@door("messages", 900, "bytes of prompt")
async def messages(client, mock, size):
    mock.on("/v1/messages", claude().says(words(800), stream=False))
    body = translation.messages_body(Job(prompt=words(size))) | {"model": "claude"}
    return client.request("POST", "/v1/messages", b"end_turn", json=body)


@door("embeddings", 100, "texts")
async def embeddings(client, mock, size):
    mock.on("/v1/embeddings", vectors(size))
    body = {"model": "embedder", "input": [words(800)] * size, "encoding_format": "base64"}
    return client.request("POST", "/v1/embeddings", b"embedding", json=body)


@door("gemini-embeddings", 100, "texts")
async def gemini_embeddings(client, mock, size):
    mock.on("/v1/embeddings", vectors(size))
    body = {"requests": [{"content": {"parts": [{"text": words(800)}]}}] * size}
    path = "/v1beta/models/embedder:batchEmbedContents"
    return client.request("POST", path, b"values", json=body)


@door("image", 1_000_000, "bytes")
async def image(client, mock, size):
    mock.on("/v1/images/generations", {"data": [{"b64_json": picture(size)}]})
    body = {"model": "painter", "prompt": "A cat"}
    return client.request("POST", "/v1/images/generations", b"b64_json", json=body)


@door("image-edit", 1_000_000, "bytes")
async def image_edit(client, mock, size):
    mock.on("/v1/images/edits", {"data": [{"b64_json": picture(size)}]})
    form = {"data": {"model": "painter", "prompt": "A hat"}}
    form["files"] = {"image": ("a.png", b64decode(picture(size)))}
    return client.request("POST", "/v1/images/edits", b"b64_json", **form)


@door("transcription", 300, "seconds")
async def transcription(client, mock, size):
    from tests.support.tool_services import wav

    mock.on("/v1/audio/transcriptions", {"text": words(15 * size)})
    form = {"data": {"model": "listener"}, "files": {"file": ("a.wav", wav(size))}}
    return client.request("POST", "/v1/audio/transcriptions", b"text", **form)


@door("speech", 400, "characters")
async def speech(client, mock, size):
    from tests.support.provider import Answer

    mock.on("/v1/audio/speech", Answer(bytes(1000 * size), content_type="audio/mpeg"))
    body = {"model": "speaker", "input": words(size), "voice": "ash"}
    return client.request("POST", "/v1/audio/speech", json=body)


@door("moderation", 30, "texts")
async def moderation(client, mock, size):
    scores = {f"category-{n}": 1e-5 * n for n in range(13)}
    mock.on("/v1/moderations", {"results": [{"category_scores": scores}] * size})
    body = {"model": "gpt", "input": [words(800)] * size}
    return client.request("POST", "/v1/moderations", b"results", json=body)


@door("file-upload", 1_000_000, "bytes")
async def file_upload(client, mock, size):
    mock.on("/v1/files", {"id": "file-0"})
    form = {"data": {"purpose": "user_data"}, "files": {"file": b64decode(picture(size))}}
    return client.request("POST", "/v1/files", b"file-0", **form)


@door("file-list", 1000, "files")
async def file_list(client, mock, size):
    from llm_instances.models import LlmInstance
    from turing.gateway.models import Key, StoredFile

    held = {"key": await Key.objects.aget(), "llm_instance": await LlmInstance.objects.afirst()}
    await StoredFile.objects.all().adelete()
    await StoredFile.objects.abulk_create(
        StoredFile(file_id=f"file-{n}", family="openai", description=f'{{"id":"file-{n}"}}', **held)
        for n in range(size)
    )
    return client.request("GET", "/v1/files", b"file-0")


@door("websocket", 200, "deltas")
async def websocket(client, mock, size):
    mock.on("/v1/messages", claude().says(words(4 * size), stream=True))
    turn = await client.socket()
    return lambda: turn(model="claude", input="Hello", store=False)


@door("websocket-session", 50, "turns before")
async def websocket_session(client, mock, size):
    mock.on("/v1/messages", claude().says(words(80), stream=True))
    turn, asked = await client.socket(), {"model": "claude", "store": False}
    last = await turn(**asked, **translation.responses_body(Job(tools=5, turns=size)))

    async def go_on():
        nonlocal last
        last = await turn(**asked, input="And then?", previous_response_id=last["id"])

    return go_on


@door("search", 20, "turns before")
async def search(client, mock, size):
    looks = claude().calls(("s1", "search_web", {"query": "harbour"}), stream=True)
    mock.on("/v1/messages", looks, claude().says(f"{words(800)} [1]", stream=True))
    pages = ({"url": f"https://example.com/{n}", "content": words(400)} for n in count())
    mock.on("/search", {"results": [next(pages) | {"title": "Page"} for _ in range(10)]})
    body = translation.messages_body(Job(tools=5, turns=size)) | {"model": "claude", "stream": True}
    body["messages"] += [{"role": "assistant", "content": "Done."}, body["messages"][0]]
    body["tools"].append({"type": "web_search_20250305", "name": "web_search"})
    return client.request("POST", "/v1/messages", b"message_stop", json=body)


async def report(options, client, mock):
    from llm_instances import transport
    from turing.core import tracing

    profile = cProfile.Profile() if options.profile else nullcontext()
    for name in options.doors or DOORS:
        usual, unit, prepare = DOORS[name]
        figures = []
        for size in (usual, 10 * usual):
            make = await prepare(client, mock, size)
            await make()
            started, made = mock.cpu_elsewhere(), 0
            with profile:
                while made < 2 or mock.cpu_elsewhere() - started < SECONDS:
                    await make()
                    made += 1
            if tracing.exporter:
                tracing.exporter.provider.force_flush()
            figures.append(f"{size:12,}{1000 * (mock.cpu_elsewhere() - started) / made:8.2f} ms")
        print(f"{name:18}{unit:16}", *figures, flush=True)
    if options.profile:
        profile.print_stats("cumulative")
    await transport.close()


def main(options, mock):
    from tests.support.gateway import Gateway
    from tests.support.live import make_instance
    from tests.support.tool_services import make_service
    from turing.server import ServerConfig

    scratch.migrate()
    served = ServerConfig("turing.asgi:application", log_config=None)
    served.load()
    fills = {"turing-web-search": {"fillsIn": True}}
    make_instance("anthropic", mock.url, fills, title="claude")
    make_service("searxng", mock)
    gates = ("openai-image-generation", "gateway-speech", "gateway-transcription")
    models = {"gpt": "gpt-4o-mini", "embedder": "text-embedding-3-small", "speaker": "tts-1"}
    for title, model in (models | {"painter": "gpt-image-1", "listener": "whisper-1"}).items():
        make_instance("openai", mock.url, gates, title=title, model_name=model)
    asyncio.run(report(options, Client(served.loaded_app, Gateway.open("").secret), mock))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("doors", nargs="*", help=f"Of {', '.join(DOORS)}.")
    parser.add_argument("--traces", choices=("on", "prompts"))
    parser.add_argument("--profile", action="store_true")
    options, mock = parser.parse_args(), Mock()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "turing.settings", "TURING_DATA_DIR": folder}
        os.environ |= {"DATABASE_URL": "", "REDIS_URL": ""}
        os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] = mock.url if options.traces else ""
        content = str(options.traces == "prompts")
        os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = content
        django.setup()
        main(options, mock)
