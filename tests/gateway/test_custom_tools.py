"""A client's custom tool reaches any model, and its calls come back as free text."""

import pytest

from tests.support.chat import dialect
from tests.support.gateway import both_ways, degraded
from tests.support.live import make_instance
from tests.support.provider import Answer, sse

GRAMMAR = {"syntax": "regex", "definition": r"SELECT \d+"}
IN_CHAT = {"name": "sql", "description": "", "format": {"type": "grammar", "grammar": GRAMMAR}}
IN_RESPONSES = {"type": "custom", **IN_CHAT, "format": {"type": "grammar", **GRAMMAR}}
CALLED = {"name": "sql", "input": "SELECT 1"}
ITEM = {"type": "custom_tool_call", "call_id": "c1", **CALLED}
CALL = {"id": "c1", "type": "custom", "custom": CALLED}
ASKED = {"role": "user", "content": "Count"}
CHAT = {
    "messages": [ASKED],
    "tools": [{"type": "custom", "custom": IN_CHAT}],
    "tool_choice": {"type": "custom", "custom": {"name": "sql"}},
}


def gpt(provider, wire):
    return make_instance("openai", provider.url, model_name="gpt-5.2", wire=wire).slug


def test_from_chat_to_responses_and_back(gateway, provider):
    theirs, body = dialect("openai-responses"), CHAT | {"model": gpt(provider, "openai-responses")}
    provider.answer(Answer({"output": [ITEM]}), theirs.says("One", stream=False))
    reply = gateway.post("/chat/completions", body)
    [choice] = reply.json()["choices"]
    assert (choice["message"]["tool_calls"], choice["finish_reason"]) == ([CALL], "tool_calls")
    assert degraded(reply) == []

    result = {"role": "tool", "tool_call_id": "c1", "content": "1"}
    gateway.post("/chat/completions", body | {"messages": [ASKED, choice["message"], result]})
    theirs.check(sent := provider.bodies[1])
    assert sent["tools"] == [IN_RESPONSES]
    assert sent["tool_choice"] == {"type": "custom", "name": "sql"}
    output = {"type": "custom_tool_call_output", "call_id": "c1", "output": "1"}
    assert sent["input"][1:] == [ITEM, output]


def test_from_responses_to_chat_and_back(gateway, provider):
    theirs = dialect("openai-chat")
    pieces = [CALL | {"custom": {"name": "sql", "input": "SELECT "}}, {"custom": {"input": "1"}}]
    choices = [{"delta": {"tool_calls": [{"index": 0, **piece}]}} for piece in pieces]
    choices.append({"delta": {}, "finish_reason": "tool_calls"})
    provider.answer(sse(*({"choices": [c]} for c in choices)), theirs.says("One", stream=False))
    body = {"model": gpt(provider, "openai-chat"), "tools": [IN_RESPONSES], "store": False}
    reply = gateway.post("/responses", body | {"input": [ASKED], "stream": True})
    assert '"call_id":"c1","name":"sql","input":"SELECT 1"' in reply.text

    output = {"type": "custom_tool_call_output", "call_id": "c1", "output": "1"}
    assert degraded(gateway.post("/responses", body | {"input": [ASKED, ITEM, output]})) == []
    theirs.check(sent := provider.bodies[1])
    assert (sent["tools"], sent["messages"][1]["tool_calls"]) == (CHAT["tools"], [CALL])


@both_ways
@pytest.mark.parametrize("vendor", ["anthropic", "gemini"])
def test_another_vendor_gets_a_function_of_one_string(gateway, provider, vendor, stream):
    theirs = dialect(vendor)
    provider.answer(theirs.calls(("c1", "sql", {"input": "SELECT 1"}), stream=stream))
    body = CHAT | {"model": make_instance(vendor, provider.url).slug, "stream": stream}
    reply = gateway.post("/chat/completions", body | {"tool_choice": "auto"})
    theirs.check(provider.bodies[0])
    assert "regex grammar" in str(provider.bodies[0]["tools"])
    assert '"type":"custom","custom":{"name":"sql","input":"SELECT 1"}' in reply.text
    assert '"function"' not in reply.text
    assert degraded(reply) == ["tool_grammar_dropped"]
