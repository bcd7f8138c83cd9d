"""A Responses client on a Responses instance: gated, kept apart by key, else untouched."""

import pytest

from llm_instances.models import InstanceCapability
from tests.support.chat import dialect, instance_on
from tests.support.clients import frames
from tests.support.dialects import openai_responses as responses
from tests.support.gateway import Gateway, degraded, held_by_provider, make_route, model_on
from tests.support.open_responses import keeps
from tests.support.responses_client import CRM, HELLO, IMAGE, PATCH, SEARCH, WEATHER, user

WIRE = "openai-responses"


@pytest.fixture
def gateway(live, provider):
    provider.default = responses.says("Hi", stream=False)
    return Gateway.open(live)


@pytest.fixture
def send(gateway, provider):
    """What the provider is sent, and what the client is told was lost."""

    def send(*, gates=(), vetoes=(), rules=None, **fields):
        instance = instance_on(WIRE, provider, gates=gates, model_rules_json=rules or {})
        for key in vetoes:
            InstanceCapability.put(instance, key, False)
        response = gateway.post("/responses", {"model": instance.slug, "input": "Hi"} | fields)
        assert response.status_code == 200, response.text
        return provider.bodies[-1], sorted(degraded(response))

    return send


def test_codex_passes_through_untouched(gateway, provider):
    call = responses.item("custom_tool_call", call_id="c", name="apply_patch", input="***")
    events = responses.events([call], novelty=1)
    events.insert(1, {"type": "response.novelty"})
    provider.answer(responses.sse(*events))
    thought = responses.reasoning("Hmm", encrypted_content="c2lnbmVk")
    answer = {"type": "custom_tool_call_output", "call_id": "c", "output": "x" * 5_000_000}
    local = [{"type": kind} for kind in ("local_shell", "shell")]
    body = {
        "instructions": "You code.",
        "input": [user("Hi", IMAGE), thought, call, answer, {"type": "novelty", "x": 1}],
        "tools": [WEATHER, PATCH, CRM, *local, {"type": "tool_search", "execution": "client"}],
        "tool_choice": "auto",
        "parallel_tool_calls": False,
        "reasoning": {"effort": "high", "summary": "auto"},
        "store": False,
        "stream": True,
        "include": ["reasoning.encrypted_content"],
        "text": {"verbosity": "low"},
        "prompt_cache_key": "session",
        "client_metadata": {"turn": "1"},
    }
    instance = instance_on(WIRE, provider)
    response = gateway.post("/responses", body | {"model": instance.slug})
    assert provider.bodies == [body | {"model": instance.model_name}]
    assert keeps(frames(response.content), events)
    assert (frames(response.content)[1:-1], degraded(response)) == (events[1:-1], [])
    # The SDK's types know all of it but Codex's own `client_metadata`, and the item made up here.
    (sent,) = provider.bodies
    del sent["client_metadata"], sent["input"][-1]
    responses.check(sent)


def test_hosted_tools_need_their_gates(send):
    hosted = [
        SEARCH,
        {"type": "mcp", "server_label": "a", "server_url": "https://a.example"},
        {"type": "shell", "environment": {"type": "container_auto"}},
        {"type": "novelty"},
    ]
    sent, lost = send(tools=[WEATHER, *hosted], tool_choice=SEARCH)
    assert (sent["tools"], sent.get("tool_choice")) == ([WEATHER], None)
    names = ("mcp", "novelty", "server_tool_web_search", "shell", "tool_choice")
    assert lost == [f"{name}_dropped" for name in names]
    sent, lost = send(gates=["openai-web-search", "openai-mcp"], tools=hosted[:2])
    assert (sent["tools"], lost) == (hosted[:2], [])


def test_the_input_cannot_bring_a_hosted_tool(send):
    brought = {"type": "additional_tools", "role": "developer", "tools": [WEATHER, SEARCH]}
    update = {"type": "configuration_update", "tools": {"add": [{"definition": SEARCH}]}}
    sent, lost = send(input=[brought, update, HELLO], tools=[CRM | {"tools": [SEARCH]}])
    assert "web_search" not in str(sent)
    assert sent["input"][0]["tools"] == [WEATHER]
    assert lost == ["namespace_dropped", "web_search_dropped"]


def test_the_operators_limits_bound_the_clients(send):
    gates = {"openai-web-search": {"allowedDomains": ["a.example"], "maxUses": 2}}
    wide = {"filters": {"allowed_domains": ["a.example", "b.example"]}}
    tool = SEARCH | wide | {"external_web_access": False}
    sent, _ = send(gates=gates, tools=[tool], max_tool_calls=9)
    responses.check(sent)
    assert sent["tools"] == [tool | {"filters": {"allowed_domains": ["a.example"]}}]
    assert sent["max_tool_calls"] == 2


@pytest.mark.parametrize(("fields", "lost"), [({}, []), ({"store": True}, ["store_dropped"])])
def test_a_veto_of_storing_holds_although_storing_is_the_default(send, fields, lost):
    sent, told = send(vetoes=["stored-completions"], **fields)
    assert (sent["store"], told) == (False, lost)
    assert "reasoning.encrypted_content" in sent["include"]


def test_vetoed_options_and_background_are_left_out(send):
    fields = {"service_tier": "priority", "prompt_cache_key": "a", "background": True}
    sent, lost = send(vetoes=["service-tier", "prompt-caching"], **fields)
    assert not sent.keys() & fields.keys()
    assert lost == ["background_dropped", "prompt_caching_dropped", "service_tier_dropped"]


def test_the_models_rules_apply(send):
    rules = {"reasoning": "none", "vision": False, "maxOutputTokens": 100}
    fields = {"reasoning": {"effort": "low"}, "max_output_tokens": 500}
    sent, lost = send(rules=rules, input=[user("Look", IMAGE)], **fields)
    responses.check(sent)
    assert (sent["max_output_tokens"], sent.get("reasoning")) == (100, None)
    assert "input_image" not in str(sent)
    assert len(lost) == 3


def test_reasoning_that_is_only_an_id_is_not_looked_up(send):
    call = responses.function_call("c", "get_weather", "{}")
    output = {"type": "function_call_output", "call_id": "c", "output": "Rain"}
    sent, lost = send(input=[HELLO, responses.reasoning(), call, output])
    responses.check(sent)
    assert [item.get("id") for item in sent["input"]] == [None] * 3
    assert lost == ["reasoning_item_dropped"]


def test_what_only_a_provider_stored_is_continued_on_that_instance(gateway, provider):
    first, second = instance_on(WIRE, provider), instance_on(WIRE, provider, model_name="second")
    held_by_provider(gateway, second)
    onward = {"model": make_route(first, second), "input": "Go", "previous_response_id": "resp_1"}
    assert gateway.post("/responses", onward).status_code == 200
    [sent] = provider.bodies
    assert (sent["model"], sent["previous_response_id"]) == ("second", "resp_1")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id"),
        ({"conversation": "conv_1"}, "conversation"),
        ({"prompt": {"id": "pmpt_1"}}, "prompt"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "input.0"),
        ({"input": [{"id": "msg_1"}]}, "input.0"),
        ({"input": [{"type": "web_search_call", "id": "ws_1", "status": "completed"}]}, "input.0"),
        ({"tools": [{"type": "code_interpreter", "container": "cntr_1"}]}, "tools.0.container"),
    ],
)
def test_a_key_cannot_read_what_another_stored(live, gateway, provider, fields, named):
    body = {"model": model_on(WIRE, provider, gates=["openai-code-interpreter"]), "input": "Hi"}
    assert gateway.post("/responses", body).json()["id"] == "resp_1"
    response = Gateway.open(live).post("/responses", body | fields)
    assert response.status_code == 400
    assert named in response.json()["error"]["message"]
    assert len(provider.requests) == 1


@pytest.mark.parametrize(("wire", "fields"), [(w, {"store": False}) for w in ("gemini", WIRE)])
def test_a_reply_that_nobody_stored_cannot_be_continued(gateway, provider, wire, fields):
    provider.answer(dialect(wire).says("Hi", stream=False))
    body = {"model": model_on(wire, provider), "input": "Hi"} | fields
    first = gateway.post("/responses", body)
    response = gateway.post("/responses", body | {"previous_response_id": first.json()["id"]})
    assert (degraded(first), response.status_code, len(provider.requests)) == ([], 400, 1)
    assert "Send the whole conversation" in response.json()["error"]["message"]


def test_reasoning_is_restored_for_a_freeform_call(gateway, provider):
    thought = responses.reasoning("Hmm", encrypted_content="c2lnbmVk")
    call = responses.item("custom_tool_call", call_id="c", name="apply_patch", input="***")
    provider.answer(responses.answer([thought, call], stream=False))
    body = {"model": model_on(WIRE, provider), "tools": [PATCH]}
    gateway.post("/responses", body | {"input": [HELLO]})
    output = {"type": "custom_tool_call_output", "call_id": "c", "output": "Done"}
    gateway.post("/responses", body | {"input": [HELLO, call, output]})
    assert provider.bodies[1]["input"] == [HELLO, thought, call, output]


def test_a_preset_brings_no_search_past_the_operators_list(send):
    body, lost = send(gates={"openai-web-search": {"allowedDomains": ["a.example"]}}, preset="pro")
    assert ("preset" in body, lost) == (False, ["preset_dropped"])


def allowing(*domains):
    return {"network_policy": {"type": "allowlist", "allowed_domains": [*domains]}}


@pytest.mark.parametrize(
    ("key", "kind", "field", "auto"),
    [
        ("openai-hosted-shell", "shell", "environment", "container_auto"),
        ("openai-code-interpreter", "code_interpreter", "container", "auto"),
    ],
)
def test_a_container_reaches_what_both_its_client_and_its_gate_name(
    gateway, provider, key, kind, field, auto
):
    instance = instance_on(WIRE, provider)
    for listed, asked, sent in [
        ([], allowing("a.org"), {}),
        (["a.org"], {}, {}),
        (["a.org", "b.org"], allowing("a.org"), allowing("a.org")),
        (["a.org"], allowing("a.org", "c.org"), allowing("a.org")),
    ]:
        InstanceCapability.put(instance, key, True, {"networkDomains": listed} if listed else {})
        tool = {"type": kind, field: {"type": auto} | asked}
        reply = gateway.post("/responses", {"model": instance.slug, "input": "Hi", "tools": [tool]})
        assert provider.bodies[-1]["tools"] == [tool | {field: {"type": auto} | sent}]
        assert degraded(reply) == ["network_policy_dropped"] * (asked != sent)
