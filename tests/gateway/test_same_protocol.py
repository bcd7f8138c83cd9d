"""A client keeps its own protocol where the vendor speaks it, and with it `n`."""

import pytest

from llm_instances.budgets.models import Budget
from llm_instances.models import InstanceCapability
from llm_instances.usage.models import UsageRecord
from tests.support.chat import dialect
from tests.support.dialects.openai_chat import chunk
from tests.support.gateway import Gateway, both_ways, degraded, make_route
from tests.support.live import make_instance
from tests.support.provider import Answer, sse

CHAT, RESPONSES = "/chat/completions", "/responses"
HELLO = [{"role": "user", "content": "Hello"}]
TOOL = {"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}
USAGE = {"prompt_tokens": 10, "completion_tokens": 30, "total_tokens": 40}


@pytest.fixture
def host(provider):
    def answer(seen):
        wire = "openai-chat" if seen.path.endswith(CHAT) else "openai-responses"
        return dialect(wire).says("Hi", stream=bool(seen.json.get("stream")))

    provider.default = answer
    return provider


def ask(gateway, model, **fields):
    return gateway.post(CHAT, {"model": model, "messages": HELLO} | fields)


@pytest.mark.parametrize("vendor", ["openai", "azure-openai"])
def test_a_chat_client_keeps_its_parameters(gateway, host, vendor):
    model = make_instance(vendor, host.url, model_name="gpt-4.1").slug
    own = {"stop": ["END"], "seed": 7, "presence_penalty": 0.5, "frequency_penalty": 0.25}
    response = ask(gateway, model, **own)
    gateway.post(RESPONSES, {"model": model, "input": "Hello"})

    assert (response.status_code, degraded(response)) == (200, [])
    assert host.bodies[0].items() >= own.items()
    assert [seen.path.partition("/v1")[2] for seen in host.requests] == [CHAT, RESPONSES]


@pytest.mark.parametrize(
    ("instance", "fields", "path", "lost"),
    [
        ({}, {"seed": 1}, CHAT, []),
        ({}, {"seed": 1, "stop": "a"}, CHAT, ["stop_adjusted"]),
        ({"wire": "openai-responses"}, {"seed": 1}, RESPONSES, ["seed_dropped"]),
        ({"model_name": "gpt-5.3-codex"}, {}, RESPONSES, []),
        ({"model_name": "gpt-5.5-pro"}, {}, RESPONSES, []),
        ({"model_rules_json": {"usualWireOnly": True}}, {}, RESPONSES, []),
        ({}, {"tools": [TOOL]}, RESPONSES, []),
        ({}, {"tools": [TOOL], "reasoning_effort": "none"}, CHAT, []),
        ({}, {"reasoning_effort": "max"}, RESPONSES, []),
        ({"gates": ["openai-web-search"]}, {"web_search_options": {}}, RESPONSES, []),
        ({}, {"web_search_options": {}}, CHAT, ["server_tool_web_search_dropped"]),
    ],
)
def test_the_protocol_that_serves_it_better_is_used(gateway, host, instance, fields, path, lost):
    response = ask(gateway, make_instance("openai", host.url, **instance).slug, **fields)
    [seen] = host.requests
    assert (seen.path, degraded(response)) == (f"/v1{path}", lost)
    assert "web_search_options" not in seen.json


def test_vetoes_hold(gateway, host):
    instance = make_instance("openai", host.url)
    for key in ("stored-completions", "service-tier"):
        InstanceCapability.put(instance, key, False, None)
    response = ask(gateway, instance.slug, store=True, service_tier="priority", seed=1)
    [body] = host.bodies
    assert (body["store"], body["seed"], "service_tier" in body) == (False, 1, False)
    assert sorted(degraded(response)) == ["service_tier_dropped", "store_dropped"]


def test_a_deployment_that_refuses_chat_is_asked_the_usual_way_from_then_on(gateway, host):
    model = make_instance("azure-openai", host.url, model_name="ours").slug
    said = "The chatCompletion operation does not work with the specified model."
    host.answer(Answer({"error": {"code": "OperationNotSupported", "message": said}}, 400))
    assert [ask(gateway, model).status_code for _ in range(2)] == [200, 200]
    assert [seen.path.partition("/v1")[2] for seen in host.requests] == [CHAT, *[RESPONSES] * 2]


def two_choices(stream):
    """The first says "AB", and the second calls a tool."""
    call = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    if not stream:
        body = dialect("openai-chat").says("AB", stream=False).body
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        second = {"index": 1, "message": message, "finish_reason": "tool_calls"}
        return Answer(body | {"choices": [*body["choices"], second], "usage": USAGE})
    pieces = [
        (0, {"role": "assistant", "content": "A"}, None),
        (1, {"role": "assistant", "tool_calls": [call | {"index": 0}]}, None),
        (0, {"content": "B"}, None),
        (1, {}, "tool_calls"),
        (0, {}, "stop"),
    ]
    chunks = [chunk(choices=[{"index": n, "delta": d, "finish_reason": f}]) for n, d, f in pieces]
    return sse(*chunks, chunk(usage=USAGE), "data: [DONE]\n\n")


@both_ways
def test_each_choice_arrives_whole(gateway, provider, stream):
    provider.answer(two_choices(stream))
    claude = make_instance("anthropic", provider.url)
    model = make_route(claude, make_instance("openai", provider.url))
    completions, asked = gateway.openai().chat.completions, {"model": model, "messages": HELLO}
    if stream:
        with completions.stream(n=2, **asked) as events:
            reply = events.get_final_completion()
    else:
        reply = completions.create(n=2, **asked)

    first, second = reply.choices
    assert (first.message.content, first.finish_reason) == ("AB", "stop")
    assert (second.message.tool_calls[0].id, second.finish_reason) == ("c1", "tool_calls")
    assert second.message.role == "assistant"
    assert ([body["n"] for body in provider.bodies], UsageRecord.objects.get().output_tokens) == (
        [2],
        30,
    )


def test_a_host_that_ignores_n_is_told_of(gateway, host):
    response = ask(gateway, make_instance("openai-compatible", host.url).slug, n=3)
    assert degraded(response) == ["n_adjusted"]


@pytest.mark.parametrize("vendor", ["deepseek", "anthropic"])
def test_a_host_without_n_refuses_it(gateway, host, vendor):
    response = ask(gateway, make_instance(vendor, host.url).slug, n=2)
    assert (response.status_code, host.requests) == (400, [])
    assert "cannot give 2 choices" in response.text


def test_a_budget_covers_every_choice(gateway, provider):
    provider.default = two_choices(stream=False)
    model = make_instance("openai", provider.url, model_name="gpt-4.1").slug
    Budget.objects.create(scope="install", period="day", max_tokens=1500)
    strict = Gateway.open(gateway.url, strict=True)

    assert ask(strict, model, n=2, max_tokens=1000).status_code == 429
    assert ask(gateway, model, n=2, max_tokens=1000).status_code == 200
    assert 700 < provider.bodies[0]["max_completion_tokens"] <= 750
