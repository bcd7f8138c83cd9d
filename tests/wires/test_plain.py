"""What is not tracked must be read whole, or it would be lost with no word."""

from copy import deepcopy
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import inspect as info

from llm_instances.wires import plain
from llm_instances.wires.anthropic.inbound import prompt as messages
from llm_instances.wires.dialect import BadRequest
from llm_instances.wires.openai_chat.inbound import prompt as chat
from llm_instances.wires.openai_responses.inbound import prompt as responses

ROLES = st.sampled_from(["user", "assistant", "system", "developer", "other"])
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


def values_of(kind):
    """Whatever fits a type of `plain`, from few enough words that ids and roles meet."""
    match kind:
        case info.StructType():
            tag = {kind.tag_field: st.just(kind.tag)} if kind.tag else {}
            fields = {True: tag, False: {}}
            for field in kind.fields:
                is_role = field.name == "role"
                fields[field.required][field.name] = ROLES if is_role else values_of(field.type)
            return st.fixed_dictionaries(fields[True], optional=fields[False])
        case info.UnionType():
            return st.one_of(*map(values_of, kind.types))
        case info.ListType():
            return st.lists(values_of(kind.item_type), max_size=3)
        case info.LiteralType():
            return st.sampled_from(kind.values)
        case info.AnyType():
            return st.sampled_from([{}, {"type": "object", "novel": {"a": 1}}])
        case info.StrType():
            return st.sampled_from(["c", "look", "{}", " ", ""])
    return st.booleans() if isinstance(kind, info.BoolType) else st.none()


def reading_of(reader, body):
    try:
        return reader.read_prompt(deepcopy(body) | {"model": "m"})
    except BadRequest as error:
        return str(error)


@pytest.mark.parametrize("name", DIALECTS)
@given(data=st.data())
def test_any_plain_conversation_is_read_as_if_it_were_tracked(name, data):
    (reader, _), body = DIALECTS[name], {}
    for array, shapes in getattr(plain, name).items():
        [entry] = info.type_info(shapes._holder).fields
        body[array] = data.draw(st.lists(values_of(entry.type), min_size=1, max_size=4))
    untracked = reading_of(reader, body)
    with patch.object(plain, name, {}):
        assert reading_of(reader, body) == untracked
