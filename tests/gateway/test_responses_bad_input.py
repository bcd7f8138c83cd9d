"""A Responses body that is wrong gets a 400 in OpenAI's shape."""

import pytest

from tests.support.chat import WIRES, dialect
from tests.support.dialects import openai_responses as responses
from tests.support.gateway import model_on
from tests.support.mangling import statuses_when_mangled
from tests.support.responses_client import CITY, CRM, HELLO, IMAGE, PATCH, SEARCH, WEATHER, user

CALL = responses.function_call("a", "get_weather", "{}")
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": [IMAGE]}
RICH = {
    "instructions": "Be brief.",
    "max_output_tokens": 4000,
    "reasoning": {"effort": "low", "summary": "auto"},
    "text": {"format": {"type": "json_schema", "name": "a", "schema": CITY}, "verbosity": "low"},
    "include": ["reasoning.encrypted_content"],
    "store": True,
    "metadata": {"a": "b"},
    "user": "someone",
    "tools": [WEATHER, PATCH, CRM, SEARCH | {"filters": {"allowed_domains": ["a.example"]}}],
    "tool_choice": {"type": "function", "name": "get_weather"},
    "input": [
        {"role": "developer", "content": "Ask first."},
        user("Hi", IMAGE, {"type": "input_file", "filename": "a.txt", "file_data": "YQ=="}),
        responses.reasoning("Hmm", encrypted_content="a"),
        responses.web_search(),
        responses.message("So."),
        CALL,
        {"type": "custom_tool_call", "call_id": "b", "name": "apply_patch", "input": "***"},
        OUTPUT,
        {"type": "custom_tool_call_output", "call_id": "b", "output": "Done"},
    ],
}


@pytest.mark.parametrize("wire", WIRES)
def test_a_mangled_body_is_never_a_server_error(gateway, provider, wire):
    provider.default = dialect(wire).says("{}", stream=False)
    model = model_on(wire, provider, gates=["openai-web-search"] * (wire == "openai-responses"))
    assert statuses_when_mangled(gateway, "/responses", RICH, model, wire) == {200, 400}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"input": []}, "input:"),
        ({"input": [{"role": "tool", "content": "a"}]}, "input.0.role"),
        ({"input": [HELLO, user({"type": "input_text"})]}, "input.1.content.0.text"),
        ({"input": [HELLO, OUTPUT]}, "input.1.call_id"),
        ({"input": [HELLO, CALL, HELLO]}, "'a' has no output"),
        ({"input": [user(IMAGE | {"image_url": "data:image/png;base64,?"})]}, "0.image_url"),
        ({"max_output_tokens": "many"}, "max_output_tokens"),
        ({"tools": [{"type": "function", "function": WEATHER}]}, "tools.0.name"),
        ({"tools": [CRM, WEATHER | {"name": "crm__get_weather"}]}, "crm__get_weather"),
        ({"tool_choice": {"type": "function", "name": "a"}}, "tool_choice.name"),
        ({"reasoning": {"effort": "lots"}}, "reasoning.effort"),
    ],
)
def test_the_error_names_the_field(gateway, provider, fields, named):
    body = {"model": model_on("gemini", provider), "input": "Hi"}
    response = gateway.post("/responses", body | fields)
    assert response.status_code == 400
    assert named in response.json()["error"]["message"]
    assert not provider.requests
