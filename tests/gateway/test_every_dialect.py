"""What holds for each official client, whichever wire answers it."""

import json
from dataclasses import dataclass
from importlib import import_module

import pytest

from llm_instances.vendors import vendors
from tests.support import completions_client, gemini_client, messages_client, responses_client
from tests.support.chat import WIRES, dialect
from tests.support.gateway import both_ways, model_on
from tests.support.live import make_instance
from tests.support.provider import Answer, sse
from tests.support.thinking import CALL, thinks_and_calls


@dataclass
class Client:
    module: object
    sdk: str
    wire: str
    briefing: dict  # the fields that tell a model "Be brief.", and some that change nothing
    finishes: tuple  # of a reply that calls tools, and of one that answers
    nullable: str  # fields for which null is as good as absent

    def asking(self, gateway, model, **fields):
        sdk, tools = getattr(gateway, self.sdk)(), [self.module.WEATHER]
        return lambda *said, **more: self.module.ask(
            sdk, model, *said, tools=tools, **fields, **more
        )


CLIENTS = [
    Client(
        completions_client,
        "openai",
        "openai-chat",
        {
            "messages": [{"role": "developer", "content": "Be brief."}, completions_client.HELLO],
            "user": "someone",
            "n": 1,
            "parallel_tool_calls": True,
        },
        ("tool_calls", "stop"),
        "tools tool_choice reasoning reasoning_effort thinking response_format stop stream_options"
        " web_search_options prediction max_tokens metadata store",
    ),
    Client(
        messages_client,
        "anthropic",
        "anthropic",
        {"system": "Be brief."},
        ("tool_use", "end_turn"),
        "tools tool_choice system thinking output_config context_management container metadata"
        " cache_control stop_sequences",
    ),
    Client(
        responses_client,
        "openai",
        "openai-responses",
        {"instructions": "Be brief."},
        ("completed", "completed"),
        "tools tool_choice reasoning text include instructions metadata store prompt_cache_options",
    ),
]
GOOGLE = Client(
    gemini_client, "google", "gemini", {"system_instruction": "Be brief."}, ("STOP",) * 2, ""
)
every_client = pytest.mark.parametrize("client", [*CLIENTS, GOOGLE], ids=lambda client: client.wire)
# Google's has errors of another kind, which test_gemini_dialect.py tries.
stainless = pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.wire)


@both_ways
@every_client
@pytest.mark.parametrize("wire", WIRES)
def test_a_tool_round(gateway, provider, client, wire, stream):
    mock, ask = dialect(wire), client.asking(gateway, model_on(wire, provider), stream=stream)
    provider.answer(
        mock.calls(CALL, ("call_2", "get_weather", {}), stream=stream, text="Looking."),
        mock.says("It is né🙂\u2028.", stream=stream, usage=(30, 7)),
    )
    first = ask(**client.briefing)
    assert [call[-2:] for call in first.calls] == [CALL[1:], ("get_weather", {})]
    last = ask(first.answered("Rain", "Sun"))
    assert (first.text, last.text, last.tokens) == ("Looking.", "It is né🙂\u2028.", (30, 7))
    assert (first.finish, last.finish) == client.finishes
    assert first.degraded == last.degraded == []
    for body in provider.bodies:
        mock.check(body)
    assert "Be brief." in json.dumps(provider.bodies[0])
    assert mock.tool_results(provider.bodies[1]) == ["Rain", "Sun"]


@both_ways
@every_client
@pytest.mark.parametrize("wire", [wire for wire in WIRES if wire != "ollama"])
def test_opaque_state_survives_a_tool_round(gateway, provider, client, wire, stream):
    vendor = {"openai-chat": "deepseek"}.get(wire)
    model = make_instance(vendor, provider.url).slug if vendor else model_on(wire, provider)
    provider.answer(thinks_and_calls(wire, stream), dialect(wire).says("Rain.", stream=stream))
    ask = client.asking(gateway, model, stream=stream)
    first = ask()
    ask(first.answered(*["Rain"] * len(first.calls), bare=True))
    dialect(wire).check(provider.bodies[1])
    assert json.dumps(provider.bodies[1]).count("c2lnbmVk") == 1


@both_ways
@stainless
@pytest.mark.parametrize("wire", ["anthropic", "gemini"])
def test_a_rate_limit_keeps_its_status_and_its_delay(gateway, provider, client, wire, stream):
    provider.default = Answer({"error": {"message": "Slow"}}, 429, headers={"retry-after": "70"})
    with pytest.raises(import_module(client.sdk).RateLimitError) as raised:
        client.asking(gateway, model_on(wire, provider))(stream=stream)
    response = raised.value.response
    assert response.headers["retry-after"] == "70"
    assert response.json()["error"]["type"] == "rate_limit_error"


@pytest.mark.parametrize(
    ("client", "vendor"),
    [
        pytest.param(client, vendor.id, id=f"{vendor.id} {client.wire}")
        for vendor in vendors().values()
        for client in CLIENTS
        if client.wire in vendor.wires
    ],
)
def test_a_null_field_passes_through_to_any_vendor(gateway, provider, client, vendor):
    provider.default = dialect(client.wire).says("Hi", stream=False)
    model = make_instance(vendor, provider.url, wire=client.wire).slug
    nulls = dict.fromkeys(client.nullable.split())
    assert client.module.ask(getattr(gateway, client.sdk)(), model, **nulls).text


@both_ways
@stainless
@pytest.mark.parametrize(
    ("wire", "status", "error"),
    [
        ("anthropic", 400, {"message": "prompt is too long: 9 tokens > 8 maximum"}),
        ("openai-responses", 400, {"message": "Too much.", "code": "context_length_exceeded"}),
        ("openai-chat", 413, {"message": "Your request exceeded model token limit: 8"}),
        ("gemini", 400, {"message": "The input token count (9) exceeds the maximum (8)."}),
    ],
)
def test_an_overflow_comes_in_the_clients_own_words(
    gateway, provider, client, wire, status, error, stream
):
    provider.answer(Answer(json.dumps({"error": error}).encode(), status=status))
    with pytest.raises(import_module(client.sdk).BadRequestError) as refused:
        client.asking(gateway, model_on(wire, provider), stream=stream)()
    told = refused.value.response.json()["error"]
    words = "prompt is too long" if client.sdk == "anthropic" else "This model's maximum context"
    assert told["message"].startswith(words)
    assert error["message"] in told["message"]
    assert told["code"] == "context_length_exceeded"


@pytest.mark.parametrize("wire", ["anthropic", "openai-responses"])
def test_an_overflow_in_mid_stream_has_the_code_on_which_codex_compacts(gateway, provider, wire):
    mock = dialect(wire)
    if wire == "anthropic":
        opening = mock.events({"type": "text", "text": "Hi there"})[:3]
    else:
        opening = [*mock.events([mock.message("Hi there")])][:-1]
    error = {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8"}
    provider.answer(sse(*opening, {"type": "error", "error": error}))
    body = {"model": model_on(wire, provider), "input": "Hello", "stream": True}
    last = json.loads(gateway.post("/responses", body).text.rpartition("data: ")[2])
    assert last["type"] == "response.failed"
    assert last["response"]["error"]["code"] == "context_length_exceeded"
