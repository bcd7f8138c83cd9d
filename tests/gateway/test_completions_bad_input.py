"""Chat Completions requests that are wrong."""

import random
from copy import deepcopy

import httpx
import pytest

from tests.gateway.test_messages_bad_input import JUNK, places
from tests.support.chat import WIRES, dialect
from tests.support.completions_client import CITY, HELLO, IMAGE, WEATHER, call, result, text, user
from tests.support.gateway import Gateway, model_on
from tests.support.live import make_instance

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
def test_a_mangled_body_is_never_a_server_error(live, provider, wire):
    provider.default = dialect(wire if wire in WIRES else "openai-chat").says("{}", stream=False)
    model = model_on(wire, provider) if wire in WIRES else make_instance(wire, provider.url).slug
    dice, statuses = random.Random(wire), set()
    headers = {"x-api-key": Gateway.open(live).secret}
    with httpx.Client(base_url=live, headers=headers, verify=False) as http:
        for _ in range(60):
            body = deepcopy(RICH)
            holder, name = dice.choice([*places(body)])
            holder[name] = dice.choice(JUNK)
            response = http.post("/v1/chat/completions", json=body | {"model": model})
            statuses.add(response.status_code)
            if response.status_code != 200 and "invalid_output" not in response.text:
                assert response.json()["error"]["type"] == "invalid_request_error", (name, holder)
    assert {200, 400} <= statuses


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
def test_the_error_names_the_field(live, provider, fields, named):
    body = {"model": model_on("gemini", provider), "messages": [HELLO]}
    response = Gateway.open(live).post("/chat/completions", body | fields)
    assert response.status_code == 400
    assert named in response.json()["error"]["message"]
    assert not provider.requests
