"""OpenAI's Chat Completions client, answered by every wire."""

import json

import pytest

from tests.support.chat import WIRES, dialect
from tests.support.completions_client import (
    CITY,
    HELLO,
    IMAGE,
    ask,
    call,
    function,
    result,
    text,
    user,
)
from tests.support.dialects import anthropic, gemini, openai_chat
from tests.support.dialects import openai_responses as responses
from tests.support.gateway import both_ways, model_on
from tests.support.images import PIXEL_BASE64
from tests.support.provider import sse

OTHERS = [wire for wire in WIRES if wire != "openai-chat"]


@pytest.fixture
def client(gateway):
    return gateway.openai()


@pytest.mark.parametrize("wire", OTHERS)
def test_images_notes_and_foreign_ids_are_carried(client, provider, wire):
    notes = {"type": "file", "file": {"filename": "a.txt", "file_data": "R3Jhc3M="}}
    made = {"role": "assistant", "reasoning_content": "Hmm", "tool_calls": [call("functions.ls:0")]}
    messages = [user(IMAGE, notes), made, result("functions.ls:0", [text("Rain"), IMAGE])]
    provider.answer(dialect(wire).says("Hi", stream=False))
    model = model_on(wire, provider, model_rules_json={"vision": True})
    assert ask(client, model, messages).degraded == []
    dialect(wire).check(provider.bodies[0])
    sent = provider.requests[0].data.decode()
    assert (
        sent.count(PIXEL_BASE64) == 2 and "Grass" in sent and "Rain" in sent and "Hmm" not in sent
    )


def test_all_that_has_no_place_is_listed(client, provider):
    provider.answer(gemini.says("Hi", stream=False))
    audio = {"type": "input_audio", "input_audio": {"data": "AA==", "format": "wav"}}
    lost = {"logit_bias": {"1": 5}, "parallel_tool_calls": False, "novel": 1}
    lost |= {"store": True, "logprobs": True, "verbosity": "low"}
    idle = {"frequency_penalty": 0, "service_tier": "auto", "modalities": ["text"], "audio": None}
    tools = [function("f", strict=True), {"type": "custom", "custom": {"name": "c"}}, {"type": "x"}]
    messages = [user(text("Hi"), audio) | {"name": "Ann"}]
    fields = lost | idle | {"tools": tools, "web_search_options": {}}
    said = ask(client, model_on("gemini", provider), messages, **fields)
    names = [*lost, "x", "name", "server_tool_web_search"]
    assert sorted(said.degraded) == sorted(f"{name}_dropped" for name in names)


@both_ways
def test_search_options_become_the_targets_search(client, provider, stream):
    cited = {"type": "url_citation", "start_index": 0, "end_index": 4, **responses.PAGE}
    items = [responses.web_search(), responses.message("News", [cited])]
    provider.answer(responses.answer(items, stream=stream))
    model = model_on("openai-responses", provider, gates=["openai-web-search"])
    place = {"type": "approximate", "approximate": {"city": "Oslo"}}
    said = ask(client, model, stream=stream, web_search_options={"user_location": place})
    assert provider.bodies[0]["tools"][0]["user_location"]["city"] == "Oslo"
    assert said.message["annotations"][0]["url_citation"]["url"] == responses.PAGE["url"]
    assert (said.ids, said.finish, said.degraded) == ([], "stop", [])


@pytest.mark.parametrize("wire", WIRES)
def test_json_mode_works_or_is_reported(client, provider, wire):
    provider.answer(dialect(wire).says('{"a":1}', stream=False))
    said = ask(client, model_on(wire, provider), response_format={"type": "json_object"})
    dialect(wire).check(provider.bodies[0])
    if wire in ("anthropic", "bedrock-converse"):
        assert said.degraded == ["response_format_dropped"]
    else:
        assert said.degraded == [] and "json" in json.dumps(provider.bodies[0])


def test_a_schema_an_effort_and_a_zero_are_translated(client, provider):
    provider.answer(gemini.says('{"city":"Oslo"}', stream=False))
    shape = {"type": "json_schema", "json_schema": {"name": "place", "schema": CITY}}
    fields = {"response_format": shape, "reasoning_effort": "low", "temperature": 0}
    model = model_on("gemini", provider, model_name="gemini-2.5-flash")
    said = ask(client, model, stop="END", max_tokens=50, **fields)
    config = provider.bodies[0]["generationConfig"]
    assert (config["responseJsonSchema"], config["stopSequences"]) == (CITY, ["END"])
    assert (config["temperature"], config["maxOutputTokens"], said.degraded) == (0, 50, [])
    assert "thinkingConfig" in config


def test_the_cap_is_not_raised_for_thinking(client, provider):
    provider.answer(anthropic.says("Hi", stream=False))
    model = model_on("anthropic", provider, model_name="claude-haiku-4-5")
    said = ask(client, model, max_tokens=50, reasoning_effort="high")
    assert (provider.bodies[0]["max_tokens"], said.degraded) == (50, ["extended_thinking_dropped"])


def test_clients_see_their_own_tool_names(client, provider):
    def call_the_first(seen):
        return anthropic.calls(("a", seen.json["tools"][0]["name"], {}), stream=True)

    provider.answer(call_the_first)
    tools = [function("crm.find"), function("crm_find"), function("other")]
    choice = {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": tools[:2]}}
    said = ask(
        client, model_on("anthropic", provider), stream=True, tools=tools, tool_choice=choice
    )
    assert said.calls == [("crm.find", {})]
    assert len({tool["name"] for tool in provider.bodies[0]["tools"]}) == 2


def test_a_paused_turn_is_continued_and_its_usage_summed(client, provider):
    provider.answer(
        anthropic.reply(*anthropic.search(), stream=True, stop="pause_turn"),
        anthropic.says("News.", stream=True),
    )
    model = model_on("anthropic", provider, gates=["anthropic-web-search"])
    said = ask(client, model, stream=True, web_search_options={})
    assert (said.text, said.finish, said.tokens, said.degraded) == ("News.", "stop", (20, 10), [])


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("wire", ["openai-chat", "gemini"])
def test_a_stream_that_breaks_ends_in_an_error(client, provider, wire, cut):
    from openai import APIError

    start = openai_chat.chunk({"content": "Hel"})
    start = gemini.chunk({"text": "Hel"}) if wire == "gemini" else start
    failure = [] if cut else [{"error": {"code": 503, "message": "Overloaded"}}]
    provider.answer(sse(start, 0.1, *failure, cut=cut))
    heard = []
    with pytest.raises(APIError):
        model = model_on(wire, provider)
        for chunk in client.chat.completions.create(model=model, messages=[HELLO], stream=True):
            heard.append((chunk.choices[0].delta.content, chunk.choices[0].finish_reason))
    assert heard[-1] == ("Hel", None)


@pytest.mark.parametrize("wire", ["openai-chat", "gemini"])
def test_the_provider_is_hung_up_on_when_the_client_leaves(client, provider, wire):
    start = openai_chat.chunk({"content": "Hel"})
    provider.answer(sse(gemini.chunk({"text": "Hel"}) if wire == "gemini" else start, 30))
    model = model_on(wire, provider)
    with client.chat.completions.create(model=model, messages=[HELLO], stream=True) as chunks:
        next(chunks)
    assert provider.requests[0].hung_up.wait(10)
