"""Gemini's dialect, translated for other vendors and for agents, as Google's SDK sees it."""

import json
from base64 import b64decode

import httpx
import pytest
from pydantic import BaseModel

from llm_instances.models import LlmInstance
from llm_instances.usage.models import UsageRecord
from llm_instances.wires.gemini.inbound.spelling import json_schema
from tests.support.chat import WIRES, dialect, instance_on
from tests.support.gateway import Gateway, both_ways, degraded, make_route, model_on
from tests.support.gemini_client import HELLO, WEATHER, ask
from tests.support.images import PIXEL_BASE64
from tests.support.live import make_agent
from tests.support.mangling import statuses_when_mangled
from tests.support.provider import Answer, sse
from tests.support.thinking import thinks_and_calls
from turing.core.web import presence

CLAUDE = dialect("anthropic")
ASKED = {"contents": [HELLO]}
CALLED = {"id": "1", "name": "get_weather"}
IMAGE = {"inlineData": {"mimeType": "image/png", "data": PIXEL_BASE64}}
SHAPE = {
    "type": "ARRAY",
    "min_items": "1",
    "items": {"any_of": [{"type": "INTEGER", "enum": ["1"]}]},
}
RICH = {
    "systemInstruction": {"parts": [{"text": "Be brief."}]},
    "contents": [
        {"role": "user", "parts": [{"text": "Hello"}, IMAGE]},
        {
            "role": "model",
            "parts": [
                {"text": "Hmm", "thought": True},
                {"functionCall": CALLED | {"args": {}}, "thoughtSignature": "dHVyaW5nOnYxMQ=="},
            ],
        },
        {
            "parts": [
                {"functionResponse": CALLED | {"response": {"output": "Rain"}, "parts": [IMAGE]}}
            ]
        },
    ],
    "tools": [WEATHER, {"googleSearch": {"excludeDomains": ["a.example"]}}],
    "toolConfig": {
        "functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["get_weather"]}
    },
    "generationConfig": {
        "maxOutputTokens": 4000,
        "stopSequences": ["."],
        "responseModalities": ["TEXT"],
        "responseMimeType": "application/json",
        "responseSchema": SHAPE,
        "thinkingConfig": {"thinkingBudget": 2000, "includeThoughts": True},
    },
}


class City(BaseModel):
    name: str
    mayor: str | None = None


@both_ways
def test_a_chat_runs_a_function_by_itself_and_goes_on(gateway, provider, stream):
    def get_weather(city: str) -> str:
        """The weather in a city."""
        return f"Rain in {city}"

    made = [(f"toolu_{city}", "get_weather", {"city": city}) for city in ("Oslo", "Lima")]
    provider.answer(CLAUDE.calls(*made, stream=stream, text="Looking now."))
    provider.default = CLAUDE.says("It rains.", stream=stream)
    client = gateway.google()
    chat = client.chats.create(
        model=model_on("anthropic", provider), config={"tools": [get_weather]}
    )
    for said in ("Weather?", "Sure?"):
        chunks = list(chat.send_message_stream(said)) if stream else [chat.send_message(said)]
        parts = [part for chunk in chunks for part in chunk.parts]
        assert "".join(part.text or "" for part in parts).endswith("It rains.")
    for body in provider.bodies:
        CLAUDE.check(body)
    results = [json.loads(result)["result"] for result in CLAUDE.tool_results(provider.bodies[2])]
    assert results == ["Rain in Oslo", "Rain in Lima"]
    assert provider.bodies[2]["messages"][3]["content"][0]["text"] == "It rains."


@pytest.mark.parametrize("wire", [wire for wire in WIRES if wire not in ("ollama", "openai-chat")])
def test_a_signature_alone_brings_back_a_providers_state(gateway, provider, wire):
    provider.answer(thinks_and_calls(wire, False), dialect(wire).says("Rain.", stream=False))
    client, model = gateway.google(), model_on(wire, provider)
    first = ask(client, model, tools=[WEATHER])
    history = first.answered(*["Rain"] * len(first.calls), keeps=("name", "args"))
    assert ask(client, model, history, tools=[WEATHER]).text == "Rain."
    assert json.dumps(provider.bodies[1]).count("c2lnbmVk") == 1


def test_results_find_their_calls_by_id_or_else_by_name_and_order(gateway, provider):
    def call(name, **fields):
        return {"function_call": {"name": name, "args": {"n": len(fields)}, **fields}}

    def result(name, said, **fields):
        return {"function_response": {"name": name, "response": said, **fields}}

    provider.default = CLAUDE.says("Hi", stream=False)
    calls = [call("a"), call("a"), call("b", id="one"), call("b", id="two")]
    results = [
        result("b", {"error": "4th"}, id="two"),
        *(
            result(name, {"output": said})
            for name, said in zip("aab", ["1st", "2nd", "3rd"], strict=True)
        ),
    ]
    contents = [HELLO, {"role": "model", "parts": calls}, {"role": "function", "parts": results}]
    model = model_on("anthropic", provider)
    assert gateway.gemini(model, {"contents": contents}).status_code == 200
    _, made, answered = (message["content"] for message in provider.bodies[0]["messages"])
    by_id = {block["tool_use_id"]: block for block in answered}
    assert ["1st2nd3rd4th"[n * 3 :][:3] in str(by_id[b["id"]]) for n, b in enumerate(made)] == [
        True
    ] * 4
    assert by_id["two"]["is_error"]
    results.append(result("a", {}))
    assert "no unanswered call of 'a'" in gateway.gemini(model, {"contents": contents}).text


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    "schema", [{"response_schema": City}, {"response_json_schema": City.model_json_schema()}]
)
def test_typed_output(gateway, provider, wire, schema):
    provider.answer(dialect(wire).says('{"name": "Lima", "mayor": null}', stream=False))
    model = model_on(wire, provider)
    said = ask(gateway.google(), model, response_mime_type="application/json", **schema)
    assert (dict(said.chunks[0].parsed), said.degraded) == ({"name": "Lima", "mayor": None}, [])
    dialect(wire).check(provider.bodies[0])
    assert "mayor" in str(provider.bodies[0])
    assert wire == "gemini" or "STRING" not in str(provider.bodies[0])


@both_ways
@pytest.mark.parametrize("door", ["openai-responses", "anthropic", "agent"])
def test_a_list_is_asked_for_inside_an_object(gateway, provider, door, stream):
    wire = "openai-chat" if door == "agent" else door
    provider.answer(dialect(wire).says('{"answer": [{"name": "Lima"}]}', stream=stream))
    model = model_on(wire, provider)
    if door == "agent":
        gateway.key.agents.add(agent := make_agent(LlmInstance.objects.get()))
        model = f"agent/{agent.slug}"
    config = {"response_mime_type": "application/json", "response_schema": list[City]}
    said = ask(gateway.google(), model, stream=stream, **config)
    assert (said.chunks[0].parsed, said.degraded) == ([City(name="Lima")], [])
    assert '"required": ["answer"]' in json.dumps(provider.bodies[0])


@pytest.mark.parametrize(
    ("wire", "written"), [("anthropic", '{"answer": "red"}'), ("gemini", "red")]
)
def test_an_enum_is_answered_bare(gateway, provider, wire, written):
    provider.answer(dialect(wire).says(written, stream=False))
    config = {
        "response_mime_type": "text/x.enum",
        "response_schema": {"type": "STRING", "enum": ["red"]},
    }
    said = ask(gateway.google(), model_on(wire, provider), **config)
    assert (said.text, said.degraded, "red" in str(provider.bodies[0])) == ("red", [], True)


def test_allowed_names_narrow_the_functions_and_any_forces_one(gateway, provider):
    provider.default = dialect("openai-chat").says("Hi", stream=False)
    tools, model = (
        [{"function_declarations": [{"name": name} for name in "abc"]}],
        model_on("openai-chat", provider),
    )
    for names in (["a", "c"], ["b"]):
        calling = {"function_calling_config": {"mode": "ANY", "allowed_function_names": names}}
        ask(gateway.google(), model, tools=tools, tool_config=calling)
        assert [tool["function"]["name"] for tool in provider.bodies[-1]["tools"]] == names
    named = {"type": "function", "function": {"name": "b"}}
    assert [body["tool_choice"] for body in provider.bodies] == ["required", named]


def test_googles_kind_of_schema_becomes_a_json_schema():
    size = {"type": "INTEGER", "format": "enum", "enum": ["1", "2"], "nullable": True}
    tags = {"type": "ARRAY", "min_items": "1", "items": {"any_of": [{"type": "STRING"}]}}
    tags["enum"] = None
    given = {"type": "OBJECT", "properties": {"any_of": size, "tags": tags}}
    converted = json_schema(given | {"property_ordering": ["tags", "any_of"]})
    assert list(converted["properties"].items()) == [
        ("tags", {"type": "array", "minItems": 1, "items": {"anyOf": [{"type": "string"}]}}),
        ("any_of", {"anyOf": [{"type": "integer", "enum": [1, 2]}, {"type": "null"}]}),
    ]
    assert json_schema(converted) == converted


@both_ways
@pytest.mark.parametrize("shown", [True, False])
def test_a_budget_turns_thinking_on_and_thoughts_show_if_asked_for(
    gateway, provider, shown, stream
):
    thought = {"type": "thinking", "thinking": "Hmm", "signature": "c2lnbmVk"}
    provider.answer(CLAUDE.reply(thought, {"type": "text", "text": "Hi"}, stream=stream))
    model = model_on("anthropic", provider, model_name="claude-sonnet-4-5")
    thinking = {"thinking_budget": 2000, "include_thoughts": shown}
    said = ask(gateway.google(), model, stream=stream, tools=[WEATHER], thinking_config=thinking)
    assert provider.bodies[0]["thinking"]["budget_tokens"] == 2000
    assert (any(part.get("thought") for part in said.parts), said.degraded) == (shown, [])


def test_files_arrive_in_the_sdks_own_base64(gateway, provider):
    provider.answer(CLAUDE.says("Hi", stream=False))
    files = {"image/png": b64decode(PIXEL_BASE64), "text/plain": b"???>>>", "audio/wav": b"RIFF"}
    parts = [{"inline_data": {"mime_type": kind, "data": data}} for kind, data in files.items()]
    said = ask(
        gateway.google(), model_on("anthropic", provider), [{"role": "user", "parts": parts}]
    )
    sent = json.dumps(provider.bodies[0])
    assert (PIXEL_BASE64 in sent, "???>>>" in sent, said.degraded) == (
        True,
        True,
        ["inlineData_dropped"],
    )


@both_ways
def test_google_search_is_another_vendors_if_its_gate_is_open(gateway, provider, stream):
    page = {"url": "https://example.com/news", "title": "News"}
    cited = {"type": "web_search_result_location", "cited_text": "Open", "encrypted_index": "x"}
    found = [{"type": "web_search_result", "encrypted_content": "x", **page}]
    blocks = [
        {
            "type": "server_tool_use",
            "id": "srvtoolu_1",
            "name": "web_search",
            "input": {"query": "news"},
        },
        {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": found},
        {"type": "text", "text": "Voilà: "},
        {"type": "text", "text": "né🙂", "citations": [cited | page]},
    ]
    provider.answer(CLAUDE.says("No.", stream=stream), CLAUDE.reply(*blocks, stream=stream))
    client, search = gateway.google(), [{"google_search": {}}]
    closed = ask(client, model_on("anthropic", provider), stream=stream, tools=search)
    assert closed.degraded == ["server_tool_web_search_dropped"]
    assert "tools" not in provider.bodies[0]

    model = model_on("anthropic", provider, gates=["anthropic-web-search"])
    said = ask(client, model, stream=stream, tools=search)
    grounding = said.candidate.grounding_metadata
    [support], [chunk] = grounding.grounding_supports, grounding.grounding_chunks
    assert (grounding.web_search_queries, chunk.web.uri, said.degraded) == (
        ["news"],
        page["url"],
        [],
    )
    span = slice(support.segment.start_index, support.segment.end_index)
    assert said.text.encode()[span].decode() == support.segment.text == "né🙂"


@both_ways
def test_an_agent_answers(gateway, provider, stream):
    provider.answer(CLAUDE.says("Hi", stream=stream))
    gateway.key.agents.add(agent := make_agent(instance_on("anthropic", provider)))
    assert ask(gateway.google(), f"agent/{agent.slug}", stream=stream).text == "Hi"


@pytest.mark.parametrize("wire", ["anthropic", "gemini"])
def test_a_slow_stream_is_read_as_events_or_as_an_array(gateway, provider, monkeypatch, wire):
    monkeypatch.setattr(presence, "HEARTBEAT_SECONDS", 0.02)
    provider.default = dialect(wire).says("Hi\u2028there", stream=True)
    provider.default.body = (0.1, *provider.default.body)
    model = model_on(wire, provider)
    said = ask(gateway.google(), model, stream=True)
    assert (said.text, said.finish) == ("Hi\u2028there", "STOP")
    reply = gateway.gemini(model, ASKED, "streamGenerateContent")
    assert (reply.headers["content-type"], "\u2028" in reply.text) == ("application/json", False)
    texts = [chunk["candidates"][0]["content"]["parts"][0]["text"] for chunk in reply.json()]
    assert "".join(texts) == "Hi\u2028there"


def test_a_late_loss_is_a_field_of_the_last_chunk(gateway, provider):
    opening, *rest = CLAUDE.events({"type": "text", "text": "Hi there"}, {"type": "hologram"})
    provider.default = sse(opening, *rest[:2], 0.1, *rest[2:])
    model = model_on("anthropic", provider)
    assert ask(gateway.google(), model, stream=True).text == "Hi there"
    chunks = gateway.gemini(model, ASKED, "streamGenerateContent").json()
    assert [chunk["gatewayDegraded"] for chunk in chunks if "gatewayDegraded" in chunk] == [
        "reply_hologram_dropped"
    ]


@both_ways
@pytest.mark.parametrize(
    ("answer", "code", "status", "words"),
    [
        (
            Answer({"error": {"message": "Slow"}}, 429, headers={"retry-after": "70"}),
            429,
            "RESOURCE_EXHAUSTED",
            "'retryDelay': '70s'",
        ),
        (
            Answer({"error": {"message": "prompt is too long: 9 > 8"}}, 400),
            400,
            "INVALID_ARGUMENT",
            "The input token count",
        ),
        (Answer({"error": {"message": "Overloaded"}}, 529), 503, "UNAVAILABLE", "Overloaded"),
    ],
)
def test_errors_come_in_googles_shape(gateway, provider, answer, code, status, words, stream):
    from google.genai.errors import APIError

    provider.default = answer
    with pytest.raises(APIError) as raised:
        ask(gateway.google(), model_on("anthropic", provider), stream=stream)
    assert (raised.value.code, raised.value.status) == (code, status)
    assert words in str(raised.value.details)


def test_an_error_in_mid_stream_is_raised(gateway, provider):
    from google.genai.errors import ServerError

    error = {"type": "error", "error": {"type": "api_error", "message": "Broken"}}
    provider.default = sse(*CLAUDE.events({"type": "text", "text": "Hi there"})[:3], 0.05, error)
    model = model_on("anthropic", provider)
    with pytest.raises(ServerError, match="Broken"):
        ask(gateway.google(), model, stream=True)
    assert (
        "Broken"
        in gateway.gemini(model, ASKED, "streamGenerateContent").json()[-1]["error"]["message"]
    )


@pytest.mark.parametrize("wire", ["anthropic", "gemini"])
@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"contents": []}, "contents"),
        ({"contents": "Hello"}, "contents.0"),
        ({"contents": [{"role": "robot", "parts": []}]}, "contents.0.role"),
        ({"contents": [{"parts": [{"inlineData": 1}]}]}, "contents.0.parts.0.inlineData"),
        ({"tools": [{"functionDeclarations": [{}]}]}, "functionDeclarations.0.name"),
        ({"generationConfig": {"responseSchema": {"any_of": 1}}}, "Config.responseSchema"),
        ({"generationConfig": {"temperature": "hot"}}, "generationConfig.temperature"),
        ({"generationConfig": {"topP": 1, "top_p": 0}}, "topP: this field is given twice"),
        ({"generationConfig": {"thinkingConfig": {"thinkingLevel": "?"}}}, "thinkingLevel"),
    ],
)
def test_a_bad_body_is_refused_by_the_fields_name(gateway, provider, wire, fields, named):
    error = gateway.gemini(model_on(wire, provider), ASKED | fields).json()["error"]
    assert (error["status"], named in error["message"]) == ("INVALID_ARGUMENT", True)
    assert provider.requests == []


@pytest.mark.parametrize("wire", ["anthropic", "openai-responses", "gemini"])
def test_a_mangled_body_is_never_a_server_error(gateway, provider, wire):
    provider.default = dialect(wire).says('{"answer": [1]}', stream=False)
    path = f"/models/{model_on(wire, provider)}:generateContent"
    assert statuses_when_mangled(gateway, path, RICH, "", wire) >= {200, 400}


def test_the_path_names_the_model_and_the_key_must_have_it(live, provider):
    allowed, other = (instance_on("anthropic", provider) for _ in range(2))
    gateway = Gateway.open(live, all_models=False)
    gateway.key.instances.add(allowed)
    reply = gateway.gemini(other.slug, ASKED | {"model": allowed.slug})
    assert reply.json()["error"]["status"] == "PERMISSION_DENIED"
    for path, status in (
        (f"models/{allowed.slug}:countTokens", "UNAUTHENTICATED"),
        ("files", "NOT_FOUND"),
    ):
        assert httpx.post(f"{live}/v1beta/{path}", verify=False).json()["error"]["status"] == status


def test_the_key_may_be_in_the_query_of_googles_paths_alone(gateway, provider, caplog):
    caplog.set_level("INFO", "turing.requests")
    provider.default = dialect("anthropic").says("Hi", stream=False)
    model, query = model_on("anthropic", provider), {"key": gateway.secret}
    asked = [f"v1beta/models/{model}:generateContent", f"v1/models/{model}:countTokens"]
    replies = [
        httpx.post(f"{gateway.url}/{path}", params=query, json=ASKED, verify=False)
        for path in (*asked, "v1/messages")
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 401]
    assert gateway.secret not in caplog.text


def test_models_are_listed_and_tokens_estimated(gateway, provider):
    from google.genai.errors import ClientError

    client, model = gateway.google(), model_on("anthropic", provider)
    route = make_route(LlmInstance.objects.get(), model="llama3:8b")
    assert {each.name for each in client.models.list()} == {f"models/{model}", f"models/{route}"}
    assert "generateContent" in client.models.get(model=route).supported_actions
    with pytest.raises(ClientError, match="NOT_FOUND"):
        client.models.get(model="other")
    assert client.models.count_tokens(model=route, contents="Hello").total_tokens == 2
    assert degraded(gateway.gemini(model, ASKED, "countTokens")) == ["count_tokens_adjusted"]


def test_embeddings_reach_another_vendor_and_are_metered(gateway, provider):
    provider.answer(Answer({"embeddings": [[0.5], [1.0]]}), Answer({"embeddings": [[2.0]]}))
    client, model = gateway.google(), model_on("ollama", provider)
    reply = client.models.embed_content(model=model, contents=["a", "b"])
    assert [each.values for each in reply.embeddings] == [[0.5], [1.0]]
    one = {"content": HELLO, "task_type": "CLUSTERING", "output_dimensionality": 1}
    reply = gateway.gemini(model, one, "embedContent")
    assert (reply.json()["embedding"], degraded(reply)) == ({"values": [2.0]}, ["taskType_dropped"])
    assert UsageRecord.objects.count() == 2
