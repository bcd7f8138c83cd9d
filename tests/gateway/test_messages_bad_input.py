"""What is wrong with a Messages request is a 400 in Anthropic's shape that names the field."""

import pytest

from tests.support.chat import WIRES, dialect
from tests.support.dialects import anthropic
from tests.support.gateway import model_on
from tests.support.mangling import statuses_when_mangled
from tests.support.messages_client import BUDGET, HELLO, IMAGE, MARKER, SEARCH, WEATHER, text, user

NOTES = {"type": "document", "title": "Notes", "source": {"type": "content", "content": "Words"}}
FOUND = {"type": "search_result", "source": "a", "title": "A", "content": [text("Words")]}
RICH = {
    "max_tokens": 4000,
    "temperature": 1,
    "stop_sequences": ["END"],
    "system": [text("Be brief.", **MARKER)],
    "thinking": BUDGET,
    "output_config": {"effort": "low", "format": {"schema": {"type": "object", "properties": {}}}},
    "context_management": {"edits": [{"type": "compact_20260112"}]},
    "metadata": {"user_id": "someone"},
    "tools": [WEATHER, SEARCH | {"allowed_domains": ["a.example"], "user_location": {"city": "A"}}],
    "tool_choice": {"type": "tool", "name": "get_weather"},
    "messages": [
        user(text("Hi"), IMAGE, NOTES | {"citations": {"enabled": True}}),
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hmm", "signature": "signed"},
                *anthropic.search(),
                text("So.", citations=[{"encrypted_index": "a"}]),
                {"type": "tool_use", "id": "a", "name": "get_weather", "input": {"city": "A"}},
            ],
        },
        user({"type": "tool_result", "tool_use_id": "a", "content": [text("Rain"), IMAGE, FOUND]}),
    ],
}


@pytest.mark.parametrize("wire", WIRES)
def test_a_mangled_body_is_never_a_server_error(gateway, provider, wire):
    provider.default = dialect(wire).says("{}", stream=False)
    model = model_on(wire, provider, gates=["anthropic-web-search"] * (wire == "anthropic"))
    assert statuses_when_mangled(gateway, "/messages", RICH, model, wire) == {200, 400}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"messages": []}, "messages:"),
        ({"messages": [{"role": "tool", "content": "a"}]}, "messages.0.role"),
        ({"messages": [HELLO, user({"type": "text"})]}, "messages.1.content.0.text"),
        ({"messages": [user({"type": "tool_result", "tool_use_id": "a"})]}, "0.tool_use_id"),
        ({"messages": [user(IMAGE | {"source": IMAGE["source"] | {"data": "?"}})]}, "source.data"),
        ({"max_tokens": "many"}, "max_tokens"),
        ({"tools": [{"name": "a"}]}, "tools.0.input_schema"),
        ({"tool_choice": {"type": "tool", "name": "a"}}, "tool_choice.name"),
        ({"thinking": {"type": "enabled"}}, "thinking.budget_tokens"),
        ({"thread": {"type": "continue", "previous_message_id": "msg_1"}}, "thread"),
    ],
)
def test_the_error_names_the_field(gateway, provider, fields, named):
    body = {"model": model_on("gemini", provider), "max_tokens": 9, "messages": [HELLO]}
    response = gateway.post("/messages", body | fields)
    assert (response.status_code, response.json()["type"]) == (400, "error")
    assert named in response.json()["error"]["message"]
    assert not provider.requests
