"""Azure's paths, compressed bodies, Cursor's requests and the rate-limit headers."""

import gzip
import json
import sys
from datetime import UTC, datetime

import httpx
import pytest

from llm_instances.budgets.models import Budget
from llm_instances.models import LlmInstance
from tests.support.chat import dialect
from tests.support.completions_client import HELLO
from tests.support.gateway import Gateway, both_ways, degraded, model_on
from tests.support.live import make_agent
from tests.support.provider import Answer

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CLAUDE = dialect("anthropic")
PACKERS = {"gzip": gzip.compress, "zstd": zstd.compress}


@pytest.fixture
def model(provider):
    provider.default = CLAUDE.says("Hi", stream=False)
    return model_on("anthropic", provider)


def azure(gateway, **options):
    from openai import AzureOpenAI

    options = {"api_key": gateway.secret, "max_retries": 0} | options
    return AzureOpenAI(azure_endpoint=gateway.url, api_version="2025-04-01-preview", **options)


def test_azures_client_reaches_each_endpoint(gateway, provider, model):
    client = azure(gateway)
    assert client.chat.completions.create(model=model, messages=[HELLO]).choices[0].message.content
    assert client.responses.create(model=model, input="Hello").output_text == "Hi"
    assert [each.id for each in client.models.list()] == [model]
    provider.answer(Answer({"embeddings": [[0.5]]}))
    embedded = client.embeddings.create(model=model_on("ollama", provider), input="a")
    assert embedded.data[0].embedding == [0.5]
    newer = gateway.openai().with_options(base_url=f"{gateway.url}/openai/v1")
    assert newer.responses.create(model=model, input="Hello").output_text == "Hi"


def test_azures_path_takes_a_websocket(gateway, provider, model):
    from websockets.sync.client import connect

    provider.default = CLAUDE.says("Hi", stream=True)
    url = f"{gateway.url.replace('http', 'ws')}/openai/v1/responses"
    with connect(url, additional_headers={"api-key": gateway.secret}, proxy=None) as socket:
        socket.send(json.dumps({"type": "response.create", "model": model, "input": "Hello"}))
        kinds = (json.loads(message)["type"] for message in socket)
        assert next(k for k in kinds if k in ("error", "response.completed")) != "error"


def test_a_deployment_is_the_model_whatever_the_body_says(live, gateway, model):
    from openai import PermissionDeniedError

    agent = make_agent(LlmInstance.objects.get())
    gateway.key.agents.add(agent)
    for name in (model, f"agent/{agent.slug}"):
        ask = azure(gateway, azure_deployment=name).chat.completions.create
        assert ask(model="gpt-4o", messages=[HELLO]).choices[0].message.content == "Hi"
    ask = azure(Gateway.open(live), azure_deployment=f"agent/{agent.slug}").chat.completions.create
    with pytest.raises(PermissionDeniedError):
        ask(model=model, messages=[HELLO])


@pytest.mark.parametrize("body", [b"[]", b"{", b"", b"\xff"])
def test_a_bad_body_for_a_deployment_is_named_as_anywhere(gateway, body):
    url = f"{gateway.url}/openai/deployments/any/chat/completions"
    reply = httpx.post(url, content=body, headers={"api-key": gateway.secret}, verify=False)
    assert (reply.status_code, "body" in reply.json()["error"]["message"]) == (400, True)


def post_packed(gateway, data, encoding):
    headers = {"x-api-key": gateway.secret, "content-encoding": encoding}
    return httpx.post(f"{gateway.url}/v1/responses", content=data, headers=headers, verify=False)


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_compressed_body_is_read(gateway, provider, model, encoding):
    data = PACKERS[encoding](json.dumps({"model": model, "input": "né" * 5000}).encode())
    assert post_packed(gateway, data, encoding.upper()).status_code == 200
    assert provider.bodies[0]["messages"][0]["content"][0]["text"] == "né" * 5000
    for bad, why in (
        (data[:-5], "cut short"),
        (data + data, "more follows"),
        (b"{}{}{}", encoding),
    ):
        reply = post_packed(gateway, bad, encoding)
        assert (reply.status_code, why in reply.text) == (400, True)


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_body_is_held_to_the_limit_once_decompressed(gateway, settings, model, encoding):
    most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    body = json.dumps({"model": model, "input": "Hello"}).encode()
    replies = [
        post_packed(gateway, PACKERS[encoding](body.ljust(n)), encoding) for n in (most, most + 1)
    ]
    assert [reply.status_code for reply in replies] == [200, 413]


def test_an_unknown_encoding_is_named(gateway):
    reply = post_packed(gateway, b"{}", "br")
    assert (reply.status_code, reply.headers["accept-encoding"]) == (415, "gzip, zstd")


@both_ways
@pytest.mark.parametrize("wire", ["anthropic", "openai-responses"])
def test_cursors_responses_body_gets_a_chat_reply(gateway, provider, wire, stream):
    from openai.lib.streaming.chat import ChatCompletionStreamState

    mock, patch = dialect(wire), "*** Begin Patch\n*** End Patch"
    made = [("call_1", "Read", {"path": "a"}), ("call_2", "ApplyPatch", {"input": patch})]
    provider.answer(mock.calls(*made, stream=stream), mock.says("Done.", stream=stream))
    tools = [
        {"type": "function", "name": "Read", "parameters": {"type": "object"}, "strict": False},
        {"type": "custom", "name": "ApplyPatch"},
    ]
    create, model = (
        gateway.openai().chat.completions.with_raw_response.create,
        model_on(wire, provider),
    )

    def ask(*items):
        fields = {"input": [HELLO, *items], "tools": tools, "store": False}
        fields |= {
            "include": ["reasoning.encrypted_content"],
            "stream_options": {"include_usage": True},
        }
        response = create(model=model, messages=[], stream=stream, extra_body=fields)
        assert degraded(response) == []
        if not stream:
            return response.parse()
        state = ChatCompletionStreamState()
        for chunk in response.parse():
            state.handle_chunk(chunk)
        return state.current_completion_snapshot

    calls = ask().choices[0].message.tool_calls
    assert (json.loads(calls[0].function.arguments), calls[1].function.arguments) == (
        made[0][2],
        patch,
    )
    history = [
        {"type": "function_call", "call_id": c.id, "name": c.function.name}
        | {"arguments": c.function.arguments}
        for c in calls
    ]
    last = ask(
        *history,
        *({"type": "function_call_output", "call_id": c.id, "output": "ok"} for c in calls),
    )
    assert (last.choices[0].message.content, last.usage.total_tokens) == ("Done.", 15)
    mock.check(provider.bodies[1])
    assert "Begin Patch" in json.dumps(provider.bodies[1])


def limits(response):
    return {name: value for name, value in response.headers.items() if "ratelimit" in name}


def test_each_dialect_is_told_what_is_left_of_the_tightest_limit(gateway, model):
    body = {"model": model, "messages": [HELLO], "max_tokens": 100}
    instance = LlmInstance.objects.get()
    Budget.objects.create(scope="instance", subject=instance.pk, max_requests=50)
    assert limits(gateway.post("/chat/completions", body)) == {}

    gateway.key.set_limits(1000, None, "month")
    Budget.objects.create(scope="key", subject=gateway.key.pk, max_requests=4, max_tokens=9000)
    told = limits(gateway.post("/chat/completions", body))
    assert (told["x-ratelimit-limit-requests"], told["x-ratelimit-remaining-requests"]) == (
        "4",
        "2",
    )
    assert 8000 < int(told["x-ratelimit-remaining-tokens"]) < int(told["x-ratelimit-limit-tokens"])
    assert told["x-ratelimit-reset-requests"].endswith("s")

    told = limits(gateway.post("/messages", body | {"stream": True}))
    assert told["anthropic-ratelimit-requests-remaining"] == "1"
    assert datetime.fromisoformat(told["anthropic-ratelimit-tokens-reset"]) > datetime.now(UTC)

    asked = {"contents": {"parts": {"text": "Hello"}}}
    last, refused = (gateway.gemini(model, asked) for _ in range(2))
    assert (last.status_code, refused.status_code) == (200, 429)
    assert {limits(each)["x-ratelimit-remaining-requests"] for each in (last, refused)} == {"0"}
