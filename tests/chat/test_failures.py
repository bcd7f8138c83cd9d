import json
from dataclasses import replace

import pytest

from agents.models import Turn
from llm_instances import failover
from llm_instances.usage.models import UsageRecord
from tests.support.calls import KEY
from tests.support.chat import Talk, dialect, http_tool, instance_on, talk_on
from tests.support.live import make_agent
from tests.support.provider import Answer, sse
from turing.core import config_cache

CLAUDE, GPT = dialect("anthropic"), dialect("openai-responses")
HEL = (
    {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 25}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hel"}},
)
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


def refusal(status, message="No", **headers):
    return Answer({"error": {"message": message}}, status, headers=headers)


@pytest.fixture(autouse=True)
def quick_backoff(monkeypatch):
    monkeypatch.setattr(failover, "FIRST_BACKOFF", 0.001)


@pytest.mark.parametrize("answer", [sse(*HEL, OVERLOADED), sse(*HEL, cut=True), sse(*HEL)])
def test_a_failure_after_output_is_an_error_and_is_not_retried(api, servers, answer):
    first, second = servers().answer(answer), servers()
    agent = make_agent(
        instance_on("anthropic", first, max_retries=2), instance_on("gemini", second)
    )
    talk = Talk(api, agent, stream=True)
    talk.say()

    assert [event["type"] for event in talk.events] == ["start", "text", "error"]
    assert (len(first.requests), second.requests) == (1, [])
    row, turn = UsageRecord.objects.get(), Turn.objects.get()
    assert (row.status, row.input_tokens, row.estimated) == ("error", 25, True)
    assert (turn.status, turn.messages[-1].text) == ("failed", "Hel")


def test_a_failure_before_output_is_retried(api, provider, stream):
    provider.answer(refusal(500), sse(HEL[0], OVERLOADED), CLAUDE.says("Hi", stream=stream))
    agent = make_agent(instance_on("anthropic", provider, max_retries=2))
    assert Talk(api, agent, stream).say()["text"] == "Hi"


def test_a_rate_limit_keeps_its_status_and_its_delay(api, provider, stream):
    provider.answer(refusal(429, **{"retry-after": "7"}))
    talk = Talk(api, make_agent(instance_on("anthropic", provider, max_retries=2)), stream)
    problem = talk.say()
    assert (problem["status"], problem["retryAfter"]) == (429, 7)
    if not stream:
        assert (talk.response.status_code, talk.response.headers["retry-after"]) == (429, "7")


def test_a_key_that_the_provider_echoes_goes_nowhere(api, provider, stream, caplog):
    provider.answer(refusal(401, f"Incorrect API key provided: {KEY}"))
    talk = talk_on(api, "anthropic", provider, stream=stream)
    problem = talk.say()
    assert (problem["status"], problem["providerStatus"]) == (502, 401)
    assert "Check the instance's API key" in problem["detail"]
    seen = talk.response.text + caplog.text + UsageRecord.objects.get().error
    assert KEY not in seen + Turn.objects.get().reply_json


def test_a_model_call_follows_no_redirect(api, servers):
    provider, elsewhere = servers(), servers()
    provider.answer(Answer(b"", 307, headers={"location": elsewhere.url}))
    assert "redirect" in talk_on(api, "anthropic", provider).say()["detail"]
    assert elsewhere.requests == []


@pytest.mark.parametrize("status", [404, 429, 529])
def test_fallback_keeps_finished_tool_results_and_makes_a_new_plan(api, servers, stream, status):
    first, second, site = servers(), servers(), servers().answer(Answer("found it"))
    first.answer(CLAUDE.calls(("c", "lookup", {"q": "x"}), stream=stream), refusal(status))
    second.answer(GPT.says("Here.", stream=stream))
    claude = instance_on("anthropic", first, gates=["anthropic-web-search"])
    gpt = instance_on("openai-responses", second, gates=["openai-web-search"])
    agent = make_agent(claude, gpt, picks=["anthropic-web-search"], tools=[http_tool(site)])

    reply = Talk(api, agent, stream).say()
    assert (reply["text"], reply["llmInstanceId"]) == ("Here.", str(gpt.pk))
    assert [fallback["llmInstanceId"] for fallback in reply["fallbacks"]] == [str(claude.pk)]
    assert [(v["status"], v["replacedBy"]) for v in reply["degraded"]] == [
        ("replaced", "openai-web-search")
    ]
    GPT.check(second.bodies[0])
    assert (GPT.tool_results(second.bodies[0]), len(site.requests)) == (["found it"], 1)
    assert [row.status for row in UsageRecord.objects.order_by("id")] == ["ok", "error", "ok"]


def test_a_refused_request_does_not_fall_back_or_spoil_the_conversation(api, servers):
    first = servers().answer(refusal(400, "Too long"), CLAUDE.says("Hi", stream=False))
    second = servers()
    talk = Talk(api, make_agent(instance_on("anthropic", first), instance_on("gemini", second)))
    assert talk.say("poison")["status"] == 400
    assert talk.say("Hello")["text"] == "Hi"
    assert "poison" not in json.dumps(first.bodies[1])
    assert second.requests == []


def test_a_strict_agent_passes_over_an_instance_that_would_drop_something(api, servers):
    first, second = servers(), servers().answer(CLAUDE.says("Hi", stream=False))
    key = "anthropic-web-search"
    closed, opened = instance_on("anthropic", first), instance_on("anthropic", second, gates=[key])
    reply = Talk(api, make_agent(closed, opened, picks=[key], strict=True)).say()
    assert reply["llmInstanceId"] == str(opened.pk)
    assert reply["fallbacks"][0]["code"] == "capability_dropped"


@pytest.mark.parametrize("by", ["retry", "idempotency key"])
def test_a_retry_goes_on_from_the_saved_results_and_reruns_no_tool(api, servers, by):
    provider, site = servers(), servers().answer(Answer("paid"))
    provider.answer(
        CLAUDE.calls(("c", "lookup", {"q": "x"}), stream=True),
        replace(sse(*HEL), cut=True),
        CLAUDE.says("Hello.", stream=True),
    )
    talk = talk_on(api, "anthropic", provider, stream=True, tools=[http_tool(site)])
    headers = {"idempotency-key": "k"}
    assert talk.say(headers=headers)["type"] == "error"

    if by == "retry":
        reply = talk.say("", retry=True)
    else:
        reply = talk.say(headers=headers, conversationId=None)
    assert (reply["text"], reply["toolCalls"][0]["result"]) == ("Hello.", "paid")
    assert len(site.requests) == 1
    assert provider.bodies[2] == provider.bodies[1]
    assert Turn.objects.get().status == "done"


def test_a_model_that_refuses_tools_gets_them_inline_from_then_on(api, provider):
    config_cache.catch_up()  # so that the agent is made just after a check
    ollama = dialect("ollama")
    provider.answer(Answer({"error": "smol does not support tools"}, 400))
    provider.default = ollama.says("Hi", stream=False)
    talk = talk_on(api, "ollama", provider, picks=["turing-date-time"])
    for _ in range(2):
        assert [verdict["key"] for verdict in talk.say()["degraded"]] == ["tool-calling"]
        config_cache.catch_up()
    assert ["tools" in body for body in provider.bodies] == [True, False, False]
