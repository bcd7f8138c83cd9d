"""`store: false` and the vetoes keep nothing, here or at the provider, and tools still work."""

import json

import pytest

from llm_instances.models import InstanceCapability
from tests.support.chat import http_tool, instance_on
from tests.support.dialects import anthropic as claude
from tests.support.dialects import openai_responses as gpt
from tests.support.gateway import Gateway, both_ways, degraded
from tests.support.live import make_agent
from tests.support.open_responses import conforming, final, turn
from tests.support.provider import Answer
from tests.support.responses_client import HELLO, WEATHER, ask
from turing.core.encryption import keyring
from turing.erasure import erase
from turing.gateway.models import CarriedState, SavedResponse, StoredResponse

THINKING = {"type": "thinking", "thinking": "Hmm", "signature": "c2lnbmVk"}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "get_weather", "input": {}}
THINKS = {"tools": [WEATHER], "reasoning": {"effort": "high"}}


def is_anything_kept():
    return any(kept.objects.exists() for kept in (CarriedState, SavedResponse, StoredResponse))


def answering(output):
    [call] = [item for item in output if item["type"] == "function_call"]
    return {"type": "function_call_output", "call_id": call["call_id"], "output": "Rain"}


@pytest.fixture(params=["store: false", "key", "server", "instance"])
def veto(request, gateway, settings):
    """Has nothing stored of an instance, and gives the fields for a request."""

    def veto(instance):
        if request.param == "instance":
            InstanceCapability.put(instance, "stored-completions", False, None)
        gateway.key.stores_responses = request.param != "key"
        gateway.key.save()
        settings.RESPONSE_DAYS = 0 if request.param == "server" else 30
        return {"store": request.param != "store: false"}

    return veto


@both_ways
def test_the_client_carries_claudes_thinking(gateway, provider, veto, stream):
    instance, client = instance_on("anthropic", provider), gateway.openai()
    provider.answer(claude.reply(THINKING, CALL, stream=stream), claude.says("Wet", stream=False))
    fields = THINKS | veto(instance)
    first = ask(client, instance.slug, stream=stream, **fields)
    assert "c2lnbmVk" not in json.dumps(first.output)
    onward = [HELLO, *first.output, answering(first.output)]
    assert client.responses.create(model=instance.slug, input=onward, **fields).output_text == "Wet"
    assert provider.bodies[1]["messages"][1]["content"][0] == THINKING
    assert not is_anything_kept()


def test_the_provider_is_told_to_keep_nothing(gateway, provider, veto):
    gates = {"stored-completions": {"metadata": {"team": "a"}}}
    instance = instance_on("openai-responses", provider, gates=gates)
    thought = gpt.reasoning("Hmm", encrypted_content="c2lnbmVk")
    provider.answer(
        gpt.answer([thought, gpt.function_call("c", "get_weather", "{}")], stream=False)
    )
    fields = veto(instance)
    reply = gateway.post("/responses", {"model": instance.slug, "input": "Hi"} | THINKS | fields)
    assert degraded(reply) == (["store_dropped"] if fields["store"] else [])
    assert (provider.bodies[0]["store"], is_anything_kept()) == (False, False)


def test_the_client_carries_an_agents_work_for_its_own_key_and_no_model_sees_the_item(
    gateway, provider, servers, veto
):
    site, instance = servers().answer(Answer("17 in stock")), instance_on("anthropic", provider)
    gateway.key.agents.add(agent := make_agent(instance, tools=[http_tool(site)]))
    calls = ("own", "lookup", {"q": "stock"}), ("theirs", "get_weather", {})
    provider.answer(claude.calls(*calls, stream=False)).default = claude.says("Hi", stream=False)
    body = {"model": "agent/helper", "tools": [WEATHER]} | veto(instance)
    first = gateway.post("/responses", body | {"input": [HELLO]})
    output = conforming("ResponseResource", first.json())["output"]
    body["input"] = [HELLO, *output, answering(output)]
    gateway.post("/responses", body)
    assert "17 in stock" in json.dumps(provider.bodies[1])
    assert ("17 in stock" in first.text, is_anything_kept()) == (False, False)

    stranger = Gateway.open(gateway.url)
    stranger.key.agents.add(agent)
    assert "earlier_tool_calls_adjusted" in degraded(stranger.post("/responses", body))
    assert "17 in stock" not in json.dumps(provider.bodies[2])
    provider.answer(gpt.says("Hi", stream=False))
    gateway.post("/responses", body | {"model": instance_on("openai-responses", provider).slug})
    assert "turing.state" not in json.dumps(provider.bodies[3])


operators_vetoes = pytest.mark.parametrize("veto", ["key", "server", "instance"], indirect=True)
FUNCTION = {"type": "function", "function": {"name": "get_weather"}}


def second_turn(gateway, body):
    """A Chat client's two requests: one that gets a call, and one that answers it."""
    first = gateway.post("/chat/completions", body | {"messages": [HELLO]})
    said = first.json()["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "Rain"}
    return first, gateway.post("/chat/completions", body | {"messages": [HELLO, said, result]})


@operators_vetoes
def test_a_chat_client_goes_on_without_the_reasoning_and_is_told(gateway, provider, veto):
    veto(instance := instance_on("anthropic", provider))
    provider.answer(claude.reply(THINKING, CALL, stream=False), claude.says("Wet", stream=False))
    body = {"model": instance.slug, "tools": [FUNCTION], "reasoning_effort": "high"}
    first, second = second_turn(gateway, body)
    assert "reasoning_state_dropped" in degraded(first)
    assert second.json()["choices"][0]["message"]["content"] == "Wet"
    assert ("c2lnbmVk" in json.dumps(provider.bodies[1]), is_anything_kept()) == (False, False)


@operators_vetoes
@pytest.mark.parametrize("has_worked", [True, False])
def test_an_agent_keeps_only_its_count_of_tokens_for_a_chat_client(
    gateway, provider, servers, veto, has_worked
):
    site, instance = servers().answer(Answer("17 in stock")), instance_on("anthropic", provider)
    gateway.key.agents.add(make_agent(instance, tools=[http_tool(site)]))
    veto(instance)
    calls = [("own", "lookup", {"q": "stock"})] * has_worked + [("theirs", "get_weather", {})]
    provider.answer(claude.calls(*calls, stream=False), claude.says("Wet", stream=False))
    _, second = second_turn(gateway, {"model": "agent/helper", "tools": [FUNCTION]})
    assert degraded(second) == ["earlier_tool_calls_adjusted"] * has_worked
    kept = json.loads(keyring().decrypt(CarriedState.objects.get().sealed))
    assert (kept["messages"], kept["calls"]) == ([], {})


def test_a_socket_carries_it_and_logs_each_turn(gateway, provider, caplog):
    caplog.set_level("INFO", "turing.requests")
    provider.answer(claude.reply(THINKING, CALL, stream=True), claude.says("Wet", stream=True))
    fields = {"model": instance_on("anthropic", provider).slug, "store": False} | THINKS
    with gateway.openai().responses.connect() as connection:
        first = final(turn(connection, input="Hi", **fields))
        result = answering(first["output"])
        final(turn(connection, input=[result], previous_response_id=first["id"], **fields))
        for _ in range(2):  # a turn is logged once it has ended
            turn(connection, model="none", input="Hi")
    assert provider.bodies[1]["messages"][1]["content"][0] == THINKING
    assert not is_anything_kept()
    logged = [r.fields["status"] for r in caplog.records if r.name == "turing.requests"]
    assert logged[:3] == [200, 200, 404]


def test_state_goes_with_its_response_its_end_user_and_its_key(gateway, provider):
    model = instance_on("anthropic", provider).slug
    for user in ("ada", "bob", "cy"):
        provider.answer(claude.reply(THINKING, CALL | {"id": user}, stream=False))
        last = gateway.post("/responses", {"model": model, "input": "Hi", "user": user} | THINKS)
    gateway.openai().responses.delete(last.json()["id"])
    erase("ada")
    assert CarriedState.objects.get().end_user_id == "bob"
    gateway.key.delete()
    assert not is_anything_kept()
