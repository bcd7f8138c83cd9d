"""Anthropic's client, answered by every wire."""

import json
from base64 import b64encode

import pytest

from tests.support.chat import WIRES, dialect
from tests.support.dialects import anthropic, bedrock_converse, gemini, openai_chat
from tests.support.dialects import openai_responses as responses
from tests.support.gateway import both_ways, make_route, model_on
from tests.support.images import PIXEL_BASE64
from tests.support.live import eventually, make_instance
from tests.support.messages_client import (
    BUDGET,
    HELLO,
    IMAGE,
    MARKER,
    SEARCH,
    WEATHER,
    ask,
    text,
    user,
)
from tests.support.provider import sse
from tests.support.thinking import CALL


@pytest.fixture
def client(gateway):
    return gateway.anthropic()


@both_ways
@pytest.mark.parametrize("wire", ["openai-chat", "ollama"])
def test_all_three_of_claudes_features_are_listed_when_dropped(client, provider, wire, stream):
    model = model_on(wire, provider, model_name="plain", model_rules_json={"reasoning": "none"})
    provider.answer(dialect(wire).says("Hi", stream=stream))
    fields = {"tools": [SEARCH], "thinking": BUDGET, "system": [text("Be brief.", **MARKER)]}
    assert ask(client, model, stream=stream, **fields).degraded == [
        "server_tool_web_search_dropped",
        "extended_thinking_dropped",
        "prompt_caching_dropped",
    ]
    dialect(wire).check(provider.bodies[0])


@pytest.mark.parametrize(
    ("fields", "effort"),
    [
        ({"thinking": BUDGET}, "low"),
        ({"thinking": BUDGET | {"budget_tokens": 31999}}, "high"),
        ({"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}, "high"),
        ({"thinking": {"type": "disabled"}}, "none"),
    ],
)
def test_thinking_becomes_the_targets_reasoning(client, provider, fields, effort):
    provider.answer(responses.says("Hi", stream=False))
    said = ask(client, model_on("openai-responses", provider), **fields)
    assert said.degraded == ["extended_thinking_adjusted"] * ("budget_tokens" in fields["thinking"])
    assert provider.bodies[0]["reasoning"]["effort"] == effort


@both_ways
@pytest.mark.parametrize(
    ("wire", "key"), [("openai-responses", "openai-web-search"), ("gemini", "gemini-google-search")]
)
def test_another_vendors_search_comes_back_as_claudes(client, provider, wire, key, stream):
    provider.answer(dialect(wire).calls(stream=stream, text="News.", searched=True))
    said = ask(client, model_on(wire, provider, gates=[key]), stream=stream, tools=[SEARCH])
    call, result = (block for block in said.content if block["type"] != "text")
    assert (call["name"], call["input"]) == ("web_search", {"query": "news"})
    assert result["tool_use_id"] == call["id"]
    assert [page["url"] for page in result["content"]] == ["https://example.com/news"]
    assert (said.text, said.degraded) == ("News.", [])
    dialect(wire).check(provider.bodies[0])


def test_a_real_claude_is_sent_nothing_that_the_gateway_made_up(client, provider):
    items = [responses.reasoning("Hmm"), responses.web_search()]
    cited = {"type": "url_citation", "start_index": 0, "end_index": 4, **responses.PAGE}
    items += [responses.message("News", [cited])]
    items += [responses.function_call("functions.ls:0", "get_weather", "{}")]
    provider.answer(responses.answer(items, stream=False), anthropic.says("Hi", stream=False))
    other = model_on("openai-responses", provider, gates=["openai-web-search"])
    first = ask(client, other, tools=[SEARCH, WEATHER])
    assert first.kinds[:4] == ["thinking", "server_tool_use", "web_search_tool_result", "text"]
    assert first.content[3]["citations"][0]["url"] == responses.PAGE["url"]
    ask(client, model_on("anthropic", provider), first.answered("Rain"), tools=[WEATHER])
    anthropic.check(provider.bodies[1])
    _, (answer, call), (result,) = (m["content"] for m in provider.bodies[1]["messages"])
    assert answer == text("News")
    assert call["id"].isalnum() and result["tool_use_id"] == call["id"]


def test_the_route_prefers_the_instance_that_can_search(client, servers):
    plain, searching = servers(), servers().answer(anthropic.says("Hi", stream=False))
    route = make_route(
        make_instance("anthropic", plain.url, title="Plain"),
        make_instance("anthropic", searching.url, gates=["anthropic-web-search"]),
    )
    assert ask(client, route, tools=[SEARCH]).degraded == []
    assert not plain.requests


@pytest.mark.parametrize("wire", [wire for wire in WIRES if wire != "anthropic"])
def test_images_documents_and_failed_results_are_carried(client, provider, wire):
    notes = {"type": "text", "media_type": "text/plain", "data": "Grass is green."}
    call = {"type": "tool_use", "id": "a", "name": "get_weather", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "a", "is_error": True}
    messages = [
        user(IMAGE, {"type": "document", "source": notes}),
        {"role": "assistant", "content": [*anthropic.search(), call]},
        user(text("Quickly."), result | {"content": [text("Broken"), IMAGE]}),
    ]
    provider.answer(dialect(wire).says("Hi", stream=False))
    model = model_on(wire, provider, model_rules_json={"vision": True})
    assert ask(client, model, messages).degraded == ["earlier_tool_calls_adjusted"]
    dialect(wire).check(provider.bodies[0])
    sent = provider.requests[0].data.decode()
    assert sent.count(PIXEL_BASE64) == 2
    assert all(words in sent for words in ("Grass is green.", "Broken", "Quickly."))


def test_a_plain_pdf_is_no_loss(client, provider):
    data = b64encode(b"%PDF-1.4").decode()
    source = {"type": "base64", "media_type": "application/pdf", "data": data}
    provider.default = gemini.says("Hi", stream=False)
    model, pdf = model_on("gemini", provider), {"type": "document", "source": source}
    assert ask(client, model, [user(pdf)]).degraded == []
    assert data in provider.requests[0].data.decode()
    call = {"type": "tool_use", "id": "a", "name": "read", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "a", "content": [pdf]}
    history = [HELLO, {"role": "assistant", "content": [call]}, user(result)]
    assert ask(client, model, history).degraded == []
    assert data in provider.requests[1].data.decode()
    cited = pdf | {"citations": {"enabled": True}}
    assert ask(client, model, [user(cited)]).degraded == ["citations_dropped"]


def test_nothing_is_lost_without_an_entry(client, provider):
    provider.answer(responses.says("Hi", stream=False))
    said = ask(
        client,
        model_on("openai-responses", provider),
        [user(text("Hi"), {"type": "hologram"}, IMAGE | {"source": {"type": "file"}})],
        betas="some-beta-2027",
        tools=[WEATHER | {"strict": True}, {"type": "advisor_20260301", "name": "advisor"}],
        tool_choice={"type": "auto", "disable_parallel_tool_use": True},
        context_management={"edits": [{"type": "clear_thinking_20251015"}]},
        top_k=3,
        novelty=0,
        service_tier="auto",
        metadata={"user_id": "someone"},
    )
    assert {value.removesuffix("_dropped") for value in said.degraded} == {
        *("anthropic_beta", "hologram", "file_id", "strict", "advisor", "top_k", "novelty"),
        "context_management",
    }
    assert "anthropic-beta" not in provider.requests[0].headers


def test_parameters_take_the_targets_names_and_zero_stays(client, provider):
    provider.answer(openai_chat.calls(("a", "crm_find", {}), stream=False))
    schema = {"type": "object", "properties": {"a": {"type": "string"}}}
    ask(
        client,
        model_on("openai-chat", provider),
        max_tokens=50,
        temperature=0,
        stop_sequences=["END"],
        system=[text("x-anthropic-billing-header: cch=1a2b;"), text("Be brief.")],
        tools=[WEATHER | {"name": "crm.find"}, WEATHER | {"name": "crm_find"}],
        tool_choice={"type": "tool", "name": "crm.find"},
        output_config={"format": {"type": "json_schema", "schema": schema}},
    )
    (body,) = provider.bodies
    assert (body["max_tokens"], body["temperature"], body["stop"]) == (50, 0, ["END"])
    assert body["messages"][0]["content"] == "Be brief."
    assert body["response_format"]["json_schema"]["schema"] == schema
    aliased, plain = (tool["function"]["name"] for tool in body["tools"])
    assert plain != aliased == body["tool_choice"]["function"]["name"]


def test_an_aliased_call_reaches_the_client_under_its_own_name(client, provider):
    def answer(seen):
        (declared,) = seen.json["tools"][0]["functionDeclarations"]
        return gemini.calls(("a", declared["name"], {"pattern": "x"}), stream=True)

    provider.answer(answer)
    schema = {"type": "object", "properties": {"pattern": {"const": "x"}}, "required": ["absent"]}
    tool = {"name": "crm." + "n" * 75, "input_schema": schema}
    said = ask(client, model_on("gemini", provider), stream=True, tools=[tool])
    gemini.check(provider.bodies[0])
    assert said.calls == [("a", tool["name"], {"pattern": "x"})]


def test_an_untidy_stream_gives_the_clean_answer(client, provider):
    def piece(call_id, arguments):
        call = {"index": 0, "id": call_id, "function": {"name": "now", "arguments": arguments}}
        return openai_chat.chunk({"tool_calls": [call]})

    usage = {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 800}}
    stream = sse(
        *(": waiting\r\n\r\n", "data:\n\n", openai_chat.chunk()),
        *(openai_chat.chunk({"content": "né🙂"}), piece("a", '{"x":1}'), piece("b", "")),
        *(
            openai_chat.chunk({}, "stop"),
            openai_chat.chunk(usage=usage | {"completion_tokens": 12}),
        ),
        "data: [DONE]\n\n",
    )
    stream.body = tuple(bytes([byte]) for byte in stream.data)
    said = ask(client, model_on("openai-chat", provider.answer(stream)), stream=True)
    assert (said.text, said.calls) == ("né🙂", [("a", "now", {"x": 1}), ("b", "now", {})])
    assert said.message["stop_reason"] == "tool_use"
    assert said.message["usage"]["input_tokens"] == 200


@pytest.mark.parametrize("wire", ["anthropic", "openai-chat"])
@pytest.mark.parametrize("ending", ["error", "cut"])
def test_a_stream_that_fails_midway_ends_in_an_error(client, provider, wire, ending):
    from anthropic import APIStatusError

    start = {
        "anthropic": anthropic.events(text("Hello"))[:3],
        "openai-chat": [openai_chat.chunk({"content": "Hel"})],
    }[wire]
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}
    provider.answer(sse(*start, 0.05, error) if ending == "error" else sse(*start, 0.05, cut=True))
    with pytest.raises(APIStatusError) as raised:
        ask(client, model_on(wire, provider), stream=True)
    assert raised.value.status_code == 200
    expected = "overloaded_error" if ending == "error" else "api_error"
    assert raised.value.body["error"]["type"] == expected


@pytest.mark.parametrize("wire", ["anthropic", "openai-chat"])
def test_a_client_that_leaves_closes_the_upstream_call(client, provider, api, wire):
    answer = dialect(wire).says("Hello there", stream=True)
    answer.body = (*answer.body[:3], 30, *answer.body[3:])
    model = model_on(wire, provider.answer(answer))
    with client.messages.stream(model=model, max_tokens=9, messages=[HELLO]) as stream:
        assert next(iter(stream.text_stream))
    assert provider.requests[0].hung_up.wait(10)
    assert len(eventually(lambda: api.get("/api/usage").json()["results"])) == 1


def test_converse_is_given_the_tool_config_that_its_history_needs(client, provider):
    provider.answer(
        bedrock_converse.calls(CALL, stream=False), bedrock_converse.says("Hi", stream=False)
    )
    model = model_on("bedrock-converse", provider)
    ask(client, model, ask(client, model, tools=[WEATHER]).answered("Rain"))
    bedrock_converse.check(sent := provider.bodies[1])
    assert "Rain" in json.dumps(sent)
    assert ("toolUse" in json.dumps(sent["messages"])) == ("toolConfig" in sent)
