"""Quiet providers, clients that leave, and errors that say too much."""

import json

import httpx
import pytest

from llm_instances.usage.models import UsageRecord
from tests.support.calls import KEY
from tests.support.chat import dialect, instance_on
from tests.support.gateway import both_ways, degraded, make_route, model_on
from tests.support.live import eventually
from tests.support.messages_client import HELLO, MARKER, read, text, user
from tests.support.provider import Answer, sse

CLAUDE = dialect("anthropic")
BODIES = {
    "/messages": {"messages": [HELLO], "max_tokens": 9},
    "/chat/completions": {"messages": [HELLO]},
    "/responses": {"input": "Hello"},
}
each_dialect = pytest.mark.parametrize("path", BODIES)


@pytest.fixture
def quick_pulse(monkeypatch):
    monkeypatch.setattr("turing.core.web.presence.HEARTBEAT_SECONDS", 0.05)


def opened(gateway, path, model, **fields):
    body = BODIES[path] | {"model": model, "stream": True} | fields
    headers = {"x-api-key": gateway.secret, "accept-encoding": "gzip"}
    url = f"{gateway.url}/v1{path}"
    return httpx.stream("POST", url, json=body, headers=headers, verify=False, timeout=20)


@each_dialect
def test_a_token_arrives_at_once_and_heartbeats_follow(gateway, provider, quick_pulse, path):
    provider.answer(sse(*CLAUDE.events(text("Hi"))[:-3], 60))
    with opened(gateway, path, model_on("anthropic", provider)) as reply:
        lines = reply.iter_lines()
        assert any('"H' in line for line in lines) and ": ping" in lines
    assert reply.headers["x-accel-buffering"] == "no" and "content-encoding" not in reply.headers
    assert eventually(UsageRecord.objects.first).status == "cancelled"


def test_a_route_fails_over_after_a_heartbeat_unless_that_hides_a_loss(
    gateway, servers, quick_pulse
):
    slow, lossy, whole = servers(), servers(), servers()
    slow.default = Answer((0.5, {"error": {"message": "Down."}}), 503)
    whole.default = CLAUDE.says("Hi", stream=True)
    first, second = instance_on("anthropic", slow), instance_on("gemini", lossy)
    marked = {"messages": [user(text("Hello", **MARKER))]}

    model = make_route(first, instance_on("anthropic", whole))
    with opened(gateway, "/messages", model, **marked) as reply:
        assert reply.read().startswith(b": ping")
    assert read(reply.content, stream=True).text == "Hi"
    assert "x-gateway-instance" not in reply.headers

    with opened(gateway, "/messages", make_route(first, second, model="other"), **marked) as reply:
        assert b"event: error" in reply.read() and "Down." in reply.text
    assert degraded(reply) == lossy.requests == []


@both_ways
@each_dialect
def test_leaving_before_any_output_closes_the_call_and_records_it_once(
    gateway, provider, path, stream
):
    provider.answer(Answer((60, "{}")))
    body = BODIES[path] | {"model": model_on("anthropic", provider), "stream": stream}
    with gateway.connection(path, body):
        seen = provider.wait_for(1)
    assert seen.hung_up.wait(20)
    eventually(UsageRecord.objects.exists)
    assert [*UsageRecord.objects.values_list("status", "estimated")] == [("cancelled", True)]


def test_an_image_is_not_estimated_by_the_length_of_its_base64(gateway, provider):
    provider.answer(Answer((60, "{}")))
    source = {"type": "base64", "media_type": "image/png", "data": "cG5n" * 500_000}
    messages = [user({"type": "image", "source": source})]
    body = {"model": model_on("anthropic", provider), "max_tokens": 9, "messages": messages}
    with gateway.connection("/messages", body):
        provider.wait_for(1)
    assert 1000 < eventually(UsageRecord.objects.first).input_tokens < 1100


@both_ways
@each_dialect
def test_an_error_that_echoes_the_providers_key_does_not_pass_it_on(
    gateway, provider, caplog, path, stream
):
    error = {"type": "error", "error": {"type": "api_error", "message": f"Bad key {KEY}."}}
    provider.answer(
        sse(*CLAUDE.events(text("Hi"))[:-3], 0.05, error) if stream else Answer(error, 401)
    )
    body = BODIES[path] | {"model": model_on("anthropic", provider), "stream": stream}
    reply = gateway.post(path, body)
    assert "Bad key" in reply.text
    assert KEY not in reply.text + caplog.text + UsageRecord.objects.get().error


@each_dialect
def test_a_body_that_nests_too_deeply_is_refused(gateway, provider, path):
    deep = json.loads("[" * 70 + "]" * 70)
    reply = gateway.post(path, BODIES[path] | {"model": model_on("anthropic", provider), "a": deep})
    assert (reply.status_code, provider.requests) == (400, [])
    assert "64 levels" in reply.json()["error"]["message"]
