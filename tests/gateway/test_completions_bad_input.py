"""Chat Completions requests that are wrong."""

import pytest

from tests.support.chat import WIRES, dialect
from tests.support.completions_client import CITY, HELLO, IMAGE, WEATHER, call, result, text, user
from tests.support.gateway import model_on
from tests.support.live import make_instance
from tests.support.mangling import statuses_when_mangled

RICH = {
    "max_tokens": 4000,
    "stop": ["END"],
    "user": "someone",
    "reasoning": {"effort": "low"},
    "thinking": {"type": "enabled"},
    "stream_options": {"include_usage": True},
    "prediction": {"type": "content", "content": [text("So.")]},
    "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": CITY}},
    "web_search_options": {"user_location": {"approximate": {"city": "A"}}},
    "tools": [WEATHER],
    "tool_choice": {"type": "function", "function": {"name": "get_weather"}},
    "messages": [
        {"role": "system", "content": "Be brief."},
        user(
            text("Hi"), IMAGE, {"type": "file", "file": {"filename": "a.txt", "file_data": "YQ=="}}
        ),
        {"role": "assistant", "content": "So.", "tool_calls": [call("a")]},
        result("a", [text("Rain")]),
    ],
}


@pytest.mark.parametrize("wire", [*WIRES, "mistral"])
def test_a_mangled_body_is_never_a_server_error(gateway, provider, wire):
    provider.default = dialect(wire if wire in WIRES else "openai-chat").says("{}", stream=False)
    model = model_on(wire, provider) if wire in WIRES else make_instance(wire, provider.url).slug
    assert statuses_when_mangled(gateway, "/chat/completions", RICH, model, wire) >= {200, 400}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"messages": []}, "messages:"),
        ({"messages": [{"role": "robot", "content": "a"}]}, "messages.0.role"),
        ({"messages": [HELLO, user({"type": "text"})]}, "messages.1.content.0.text"),
        ({"messages": [HELLO, result("a", "Rain")]}, "messages.1.tool_call_id"),
        ({"messages": [user(IMAGE | {"image_url": {"url": "data:;base64,?"}})]}, "image_url.url"),
        ({"max_tokens": "many"}, "max_tokens"),
        ({"n": 2}, "n: "),
        ({"functions": [WEATHER["function"]]}, "Use tools"),
        ({"reasoning_effort": "lots"}, "reasoning_effort"),
        ({"tools": [{"type": "function", "function": {}}]}, "tools.0.function.name"),
        ({"tool_choice": {"type": "function", "function": {"name": "a"}}}, "tool_choice.function"),
    ],
)
def test_the_error_names_the_field(gateway, provider, fields, named):
    body = {"model": model_on("gemini", provider), "messages": [HELLO]}
    response = gateway.post("/chat/completions", body | fields)
    assert response.status_code == 400
    assert named in response.json()["error"]["message"]
    assert not provider.requests
