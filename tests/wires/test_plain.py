"""What is not tracked must be read whole, or it would be lost with no word."""

from copy import deepcopy

import pytest

from llm_instances.wires import plain
from llm_instances.wires.anthropic.inbound import prompt as messages
from llm_instances.wires.openai_chat.inbound import prompt as chat
from llm_instances.wires.openai_responses.inbound import prompt as responses

TEXT = [{"type": "text", "text": "Hello"}]
FUNCTION = {"name": "look", "description": "Look."}
CALLED = {"name": "look", "arguments": "{}"}
CHAT = {
    "tools": [{"type": "function", "function": FUNCTION | {"parameters": {}}}],
    "messages": [
        {"role": "user", "content": TEXT},
        {
            "role": "assistant",
            "content": TEXT,
            "reasoning_content": "Hm.",
            "tool_calls": [{"type": "function", "id": "c", "function": CALLED}],
        },
        {"role": "tool", "tool_call_id": "c", "content": TEXT},
    ],
}
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
USE = {"type": "tool_use", "id": "c", "name": "look", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": TEXT, "is_error": True}
MESSAGES = {
    "tools": [FUNCTION | {"input_schema": {}}],
    "messages": [
        {"role": "assistant", "content": [THOUGHT, *TEXT, USE]},
        {"role": "user", "content": [RESULT, *TEXT]},
    ],
}
RESPONSES = {
    "input": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hello"}]},
        {"type": "function_call", "call_id": "c", **CALLED},
        {"type": "function_call_output", "call_id": "c", "output": "Seen."},
    ]
}
DIALECTS = {
    "CHAT": (chat, CHAT),
    "MESSAGES": (messages, MESSAGES),
    "RESPONSES": (responses, RESPONSES),
}


def objects(value):
    if isinstance(value, dict) and value:
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from objects(inner)


def test_the_examples_have_every_field_of_every_shape():
    seen = [set(each) for each in objects([CHAT, MESSAGES, RESPONSES])]
    for shape in plain.Shape.__subclasses__():
        assert {*shape.__struct_fields__, shape.__struct_config__.tag_field} - {None} in seen


@pytest.mark.parametrize("name", DIALECTS)
def test_tracking_would_find_nothing_unread(name, monkeypatch):
    (reader, body), shapes = DIALECTS[name], getattr(plain, name)
    assert all(shapes[array](entry) for array, entries in body.items() for entry in entries)
    sent = deepcopy(body) | {"model": "m"}
    untracked = reader.read_prompt(sent)
    assert sent == body | {"model": "m"}

    monkeypatch.setattr(plain, name, {})
    assert reader.read_prompt(sent) == untracked
    assert untracked.lost == []


@pytest.mark.parametrize("name", DIALECTS)
def test_one_field_more_is_lost_at_any_depth(name):
    reader, body = DIALECTS[name]
    body = deepcopy(body)
    for holder in list(objects(list(body.values()))):
        if holder != THOUGHT:  # of which the gateway keeps its own copy
            holder["novel"] = 1
            assert reader.read_prompt(body | {"model": "m"}).lost == ["novel"], holder
            del holder["novel"]
