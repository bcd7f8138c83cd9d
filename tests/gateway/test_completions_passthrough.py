"""OpenAI's Chat Completions client, answered by hosts that speak its protocol."""

import json

import pytest

from llm_instances.models import InstanceCapability
from tests.support.completions_client import HELLO, IMAGE, WEATHER, ask, call, result, text, user
from tests.support.dialects.openai_chat import check, chunk, says
from tests.support.gateway import Gateway
from tests.support.images import PIXEL_BASE64
from tests.support.live import make_instance
from tests.support.provider import sse


@pytest.fixture
def gateway(live, provider):
    provider.default = says("Hi", stream=False)
    return Gateway.open(live)


@pytest.fixture
def send(gateway, provider):
    """The body that a vendor was sent, and what was reported as lost."""

    def send(vendor, messages=(HELLO,), *, instance=None, vetoes=(), **fields):
        settings = {"wire": "openai-chat"} | (instance or {})
        made = make_instance(vendor, provider.url, **settings)
        for key in vetoes:
            InstanceCapability.put(made, key, False, None)
        said = ask(gateway.openai(), made.slug, messages, **fields)
        body = provider.bodies[-1]
        assert not body.pop("stream", False)
        return body, said.degraded

    return send


def test_unknown_fields_and_a_large_body_pass(send):
    messages = [user(text("x" * 5_000_000, novel=1))]
    fields = {"top_k": 5, "temperature": 0, "tools": [{"type": "custom", "custom": {"name": "c"}}]}
    body, lost = send("openai-compatible", messages, tool_choice="required", **fields)
    assert (
        body == {"model": body["model"], "messages": messages, "tool_choice": "required"} | fields
    )
    assert lost == []


def test_usage_is_always_asked_for_but_passed_on_only_if_wanted(gateway, provider):
    provider.answer(says("Hi", stream=True))
    model = make_instance("deepseek", provider.url).slug
    body = {"model": model, "messages": [HELLO], "stream": True}
    streamed = gateway.post("/chat/completions", body).text
    assert provider.bodies[0]["stream_options"] == {"include_usage": True}
    assert "usage" not in streamed and streamed.count("[DONE]") == 1


def test_harmless_frames_and_split_characters_change_nothing(send, gateway, provider):
    spoken = json.dumps(chunk({"content": "né🙂\u2028"}, "stop"), ensure_ascii=False).encode()
    data = b": waiting\r\n\r\ndata:\r\n\r\ndata:%b\r\n\r\ndata: [DONE]\r\n\r\n" % spoken
    provider.answer(sse(chunk(), *(bytes([byte]) for byte in data)))
    said = ask(gateway.openai(), make_instance("deepseek", provider.url).slug, stream=True)
    assert (said.text, said.finish) == ("né🙂\u2028", "stop")


@pytest.mark.parametrize(
    ("vendor", "asked", "sent"),
    [
        ("openai", "max_tokens", "max_completion_tokens"),
        ("deepseek", "max_completion_tokens", "max_tokens"),
    ],
)
def test_the_cap_takes_the_models_name_for_it(send, vendor, asked, sent):
    body, lost = send(vendor, **{asked: 50})
    assert (body[sent], asked in body, lost) == (50, False, [])


@pytest.mark.parametrize("fields", [{}, {"store": True, "metadata": {"a": "b"}}])
def test_a_veto_on_storing_is_spoken(send, fields):
    body, lost = send("openai", vetoes=["stored-completions"], **fields)
    assert (body["store"], "metadata" in body) == (False, False)
    assert lost == ["metadata_dropped", "store_dropped"] * bool(fields)


def test_closed_gates_hold_in_every_spelling(send):
    messages = [user(text("Hi", cache_control={"type": "ephemeral"}))]
    fields = {"web_search_options": {}, "plugins": [{"id": "web"}], "reasoning": {"effort": "high"}}
    fields |= {"response_format": {"type": "json_object"}}
    closed = ("prompt-caching", "reasoning-effort", "structured-outputs")
    body, lost = send("openrouter", messages, vetoes=closed, **fields)
    assert body == {"model": body["model"], "messages": [user(text("Hi"))]}
    assert len(lost) == 5


@pytest.mark.parametrize(
    "fields", [{"web_search_options": {}}, {"tools": [{"type": "web_search"}]}]
)
def test_search_needs_its_gate(send, fields):
    sonar = {"model_name": "sonar-pro"}
    body, lost = send("perplexity", instance=sonar, **fields)
    assert (body["disable_search"], lost) == (True, ["server_tool_web_search_dropped"])
    body, lost = send("perplexity", instance=sonar | {"gates": ["openai-web-search"]}, **fields)
    assert (body.keys(), lost) == ({"model", "messages", "web_search_options"}, [])


def test_an_effort_becomes_a_switch_where_the_model_has_no_dial(send):
    body, lost = send("kimi", instance={"model_name": "kimi-k2.6"}, reasoning_effort="none")
    assert (body["thinking"], "reasoning_effort" in body, lost) == ({"type": "disabled"}, False, [])


def test_json_mode_passes_to_a_host_that_takes_no_schema(send):
    body, lost = send("deepseek", response_format={"type": "json_object"})
    assert body["response_format"] == {"type": "json_object"}
    assert lost == ["response_format_dropped"]  # only because the mock answers in prose


def test_a_model_without_vision_is_sent_no_image(send):
    body, lost = send("deepseek", [user(IMAGE)], instance={"model_name": "deepseek-chat"})
    assert PIXEL_BASE64 not in json.dumps(body) and lost == ["image_input_dropped"]


def test_a_model_that_reads_no_pdf_is_sent_its_text(send, monkeypatch):
    monkeypatch.setattr(
        "turing.gateway.translation.extract_text", lambda *_: ("Grass is green.", "")
    )
    pdf = {"filename": "a.pdf", "file_data": "data:application/pdf;base64,JVBERg=="}
    model = {"model_name": "deepseek-chat"}
    body, lost = send("deepseek", [user({"type": "file", "file": pdf})], instance=model)
    assert "Grass is green." in body["messages"][0]["content"] and lost == ["pdf_input_adjusted"]


@pytest.mark.parametrize("vendor", ["openrouter", "perplexity", "deepseek"])
def test_null_is_as_good_as_absent(send, vendor):
    body, lost = send(vendor, reasoning=None, reasoning_effort=None, web_search_options=None)
    assert (body.keys() - {"disable_search"}, lost) == ({"model", "messages"}, [])


def test_mistral_is_sent_nothing_of_another_vendors(send):
    made = {"role": "assistant", "content": None, "tool_calls": [call("toolu_" + "x" * 54)]}
    extras = {"reasoning_content": "Hmm", "annotations": [], "refusal": None}
    rules = {"role": "developer", "content": "Be brief."}
    messages = [rules, HELLO, made | extras, result("toolu_" + "x" * 54, "Rain")]
    body, lost = send("mistral", messages, tools=[WEATHER], user="someone", store=False)
    check(body)
    rules, _, sent, answer = body["messages"]
    assert (rules["role"], sent.keys(), len(answer["tool_call_id"])) == ("system", made.keys(), 9)
    assert (body.keys(), lost) == ({"model", "messages", "tools"}, [])


def test_openrouters_reasoning_details_are_restored(gateway, provider):
    details = [{"type": "reasoning.encrypted", "data": "c2lnbmVk", "index": 0}]
    delta = {"reasoning_details": details, "tool_calls": [call("a") | {"index": 0}]}
    provider.answer(sse(chunk(delta, "tool_calls"), "data: [DONE]\n\n"))
    client, model = gateway.openai(), make_instance("openrouter", provider.url).slug
    first = ask(client, model, stream=True, tools=[WEATHER])
    ask(client, model, first.answered("Rain", bare=True), tools=[WEATHER])
    assert provider.bodies[1]["messages"][1]["reasoning_details"] == details


def test_no_other_spelling_reaches_another_model_or_a_search(send):
    fields = {"Model": "dearer", "Tools": [{"type": "web_search"}], "preset": "pro", "topK": 1}
    body, lost = send("openai-compatible", **fields)
    assert body.keys() == {"model", "messages", "topK"}
    assert sorted(lost) == ["Model_dropped", "Tools_dropped", "preset_dropped"]


def test_an_operator_can_say_that_a_host_refuses_others_fields(send):
    reply = {"role": "assistant", "content": "Hi"}
    messages = [HELLO, reply | {"reasoning_content": "Hmm"}, HELLO]
    rules = {"model_rules_json": {"strictMessages": True}}
    assert send("openai-compatible", messages)[0]["messages"] == messages
    assert send("openai-compatible", messages, instance=rules)[0]["messages"][1] == reply


def test_reasoning_is_restored_for_calls_that_came_without_ids(gateway, provider):
    model, client = make_instance("deepseek", provider.url).slug, gateway.openai()
    signed = {"extra_content": {"google": {"thought_signature": "signed"}}}
    made = {"index": 0, "function": {"name": "get_weather", "arguments": "{}"}} | signed
    provider.answer(sse(chunk({"reasoning_content": "Hmm", "tool_calls": [made]}, "tool_calls")))
    first = ask(client, model, stream=True, tools=[WEATHER])
    ask(client, model, first.answered("Rain", bare=True), tools=[WEATHER])
    reply = provider.bodies[1]["messages"][1]
    assert reply["reasoning_content"] == "Hmm"
    assert reply["tool_calls"][0].items() >= (signed | {"id": first.ids[0]}).items()
