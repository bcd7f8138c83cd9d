"""`store: false` and the vetoes keep nothing, here or at the provider, and tools still work."""

import json
import re
from functools import partial

import pytest

from llm_instances.models import InstanceCapability
from tests.support.chat import WIRES, dialect, http_tool, instance_on
from tests.support.dialects import anthropic as claude
from tests.support.dialects import gemini
from tests.support.dialects import openai_responses as gpt
from tests.support.gateway import Gateway, both_ways, degraded
from tests.support.live import make_agent, make_instance
from tests.support.open_responses import conforming, final, turn
from tests.support.provider import Answer
from tests.support.responses_client import HELLO, WEATHER, ask
from tests.support.thinking import thinks_and_calls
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


def thinker(wire, provider):
    if wire == "openai-chat":
        return make_instance("deepseek", provider.url)
    return instance_on(wire, provider)


@both_ways
@pytest.mark.parametrize("wire", [wire for wire in WIRES if wire != "ollama"])
@pytest.mark.parametrize("is_agent", [False, True], ids=["model", "agent"])
def test_only_an_unstored_round_of_a_bare_client_loses_its_state_and_it_is_told(
    gateway, provider, wire, is_agent, stream
):
    instance, client, mock = thinker(wire, provider), gateway.openai(), dialect(wire)
    gateway.key.agents.add(make_agent(instance))
    model = "agent/helper" if is_agent else instance.slug
    loss = "earlier_tool_calls_adjusted" if is_agent else "reasoning_state_dropped"
    provider.default = mock.says("Rain.", stream=stream)
    for store in (False, True):
        fields = {"tools": [WEATHER], "store": store, "stream": stream}
        provider.answer(thinks_and_calls(wire, stream))
        first = ask(client, model, **fields)
        for bare in (False, True):
            onward = first.answered(*["Rain"] * len(first.calls), bare=bare)
            last, sent = ask(client, model, onward, **fields), json.dumps(provider.bodies[-1])
            mock.check(provider.bodies[-1])
            is_lost = bare and not store
            assert (last.text, first.degraded, last.degraded) == ("Rain.", [], [loss] * is_lost)
            assert sent.count("c2lnbmVk") == (not is_lost)
            assert mock.tool_results(provider.bodies[-1]) == ["Rain"] * len(first.calls)
            assert "_trs" not in sent
        assert is_anything_kept() == store


@both_ways
@pytest.mark.parametrize("wire", ["anthropic", "openai-responses", "openai-chat"])
def test_a_call_with_no_reasoning_keeps_its_id_and_loses_nothing(gateway, provider, wire, stream):
    mock, model = dialect(wire), thinker(wire, provider).slug
    provider.answer(mock.calls(("c", "get_weather", {}), stream=stream))
    provider.answer(mock.says("Wet", stream=stream))
    asking = partial(ask, gateway.openai(), model, tools=[WEATHER], store=False, stream=stream)
    first = asking()
    assert (first.calls[0][0], asking(first.answered("Rain", bare=True)).degraded) == ("c", [])


@pytest.mark.parametrize("wire", ["anthropic", "openai-responses"])
@pytest.mark.parametrize("include", [[], ["reasoning.encrypted_content"]])
def test_a_call_has_one_id_in_all_its_events(gateway, provider, wire, include):
    provider.answer(thinks_and_calls(wire, True))
    body = {"model": thinker(wire, provider).slug, "input": "Hi", "tools": [WEATHER]}
    reply = gateway.post("/responses", body | {"store": False, "stream": True, "include": include})
    is_untouched = include and wire == "openai-responses"
    ids = re.findall(r'"call_id": ?"(\w+)"', reply.text)
    assert ids == ["call_1" if is_untouched else "call_1_trs"] * 3


def test_under_every_veto_a_strict_key_is_told_how_to_keep_the_reasoning(gateway, provider, veto):
    instance = instance_on("gemini", provider)
    provider.answer(thinks_and_calls("gemini", False)).default = gemini.says("Wet", stream=False)
    fields = {"tools": [WEATHER]} | ({} if veto(instance)["store"] else {"store": False})
    gateway.key.strict = True
    gateway.key.save()
    first = ask(gateway.openai(), instance.slug, **fields)
    bare, body = first.answered("Rain", "Sun", bare=True), fields | {"model": instance.slug}
    refused = gateway.post("/responses", body | {"input": bare})
    assert (refused.status_code, degraded(refused)) == (400, ["reasoning_state_dropped"])
    assert "output items back" in refused.json()["error"]["message"]
    later = [*bare, {"role": "assistant", "content": "Wet"}, HELLO]
    assert gateway.post("/responses", body | {"input": later}).status_code == 200


def test_state_that_another_key_sends_is_reported_as_lost(gateway, provider):
    provider.answer(thinks_and_calls("anthropic", False), claude.says("Wet", stream=False))
    model, fields = instance_on("anthropic", provider).slug, {"tools": [WEATHER], "store": False}
    onward = ask(gateway.openai(), model, **fields).answered("Rain")
    last = ask(Gateway.open(gateway.url).openai(), model, onward, **fields)
    assert last.degraded == ["reasoning_state_dropped"]
    assert "c2lnbmVk" not in json.dumps(provider.bodies[1])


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
