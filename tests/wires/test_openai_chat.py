"""The Chat Completions wire, on requests and streams that no recording holds."""

import json
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capabilities.ask import Sampling, ToolChoice
from capabilities.events import ArgumentsDelta, Finish, merge_deltas
from capabilities.messages import (
    Citation,
    Echo,
    File,
    Message,
    Source,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from llm_instances.wires.errors import ProviderError
from tests.support.calls import WEATHER, connect, request_for, run, sent, user
from tests.support.dialects import ollama
from tests.support.dialects.openai_chat import calls, check, chunk, says, tool_results
from tests.support.provider import Answer, sse

PICTURE = File("image/png", "cat.png", b"png")


def body_for(*args, vendor="openai-compatible", model="any", **fields):
    connection = connect(vendor, model, "http://127.0.0.1:1")
    body = sent(connection, request_for(connection, *args, **fields)).body
    check(body)
    return body


async def hear(upstream, answer, **fields):
    connection = connect("openai-compatible", "any", upstream.answer(answer).url)
    return await run(connection, request_for(connection, stream=True, **fields))


def piece(arguments=None, name=None, **fields):
    return chunk({"tool_calls": [fields | {"function": {"name": name, "arguments": arguments}}]})


def test_sampling_keeps_its_zeros():
    body = body_for(system="Be brief.", sampling=Sampling(0.0, 0.0, 50, ("END",)))
    assert body == {
        "model": "any",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hello"},
        ],
        "temperature": 0,
        "top_p": 0,
        "max_tokens": 50,
        "stop": ["END"],
        "store": False,
    }


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (ToolChoice(), None),
        (ToolChoice("none"), "none"),
        (ToolChoice("required"), "required"),
        (
            ToolChoice("named", WEATHER.name),
            {"type": "function", "function": {"name": WEATHER.name}},
        ),
    ],
)
def test_each_tool_choice(choice, expected):
    assert body_for(tools=[WEATHER], tool_choice=choice).get("tool_choice") == expected


def test_options_that_the_wire_carries_out():
    options = dict.fromkeys(("prompt-caching", "safety-identifier", "stored-completions"), True)
    body = body_for(options=options)
    assert (body["prompt_cache_key"], body["safety_identifier"]) == ("cache-key", "user-hash")
    assert body["store"] is True


def test_images_and_pdfs_go_as_parts():
    files = [
        PICTURE,
        File("image/png", url="https://a.test/b.png"),
        File("application/pdf", data=b"%"),
    ]
    body = body_for([user("See", *files)], vendor="openrouter", inputs=frozenset({"pdf", "image"}))
    assert body["messages"][0]["content"][1:] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}},
        {"type": "image_url", "image_url": {"url": "https://a.test/b.png"}},
        {
            "type": "file",
            "file": {"filename": "document.pdf", "file_data": "data:application/pdf;base64,JQ=="},
        },
    ]


def test_results_keep_their_sources_failures_and_images():
    results = [
        ToolResult("a", "f", "Found.", [PICTURE], [Source("https://a.test", "A", "Passage")]),
        ToolResult("b", "f", "No such city.", is_error=True),
    ]
    asked = Message("assistant", [ToolCall("a", "f"), ToolCall("b", "f")])
    body = body_for([user("Go"), asked, Message("tool", results)])
    assert tool_results(body) == ["Found.\n\nA\nhttps://a.test\nPassage", "Error: No such city."]
    assert body["messages"][-1]["content"][1]["type"] == "image_url"


def test_another_vendors_state_is_not_sent():
    echo = Echo("elsewhere", [{"signature": "theirs"}])
    asked = Message("assistant", [ToolCall("functions.ls:0", "ls")], echo)
    results = Message("tool", [ToolResult("functions.ls:0", "ls", "ok")])
    written = json.dumps(body_for([user("Go"), asked, results]))
    assert "theirs" not in written
    assert "functions.ls:0" not in written


@pytest.mark.parametrize("stream", [False, True])
async def test_an_illegal_name_goes_out_as_an_alias_and_comes_back(upstream, stream):
    tools = [ToolSpec("crm.find", "Finds.", {"type": "object"})]
    alias = body_for(tools=tools)["tools"][0]["function"]["name"]
    result = await hear(upstream, calls(("a", alias, {"q": "Ann"}), stream=stream), tools=tools)
    assert result.reply.message.calls == [ToolCall("a", "crm.find", {"q": "Ann"})]
    assert result.reply.message.echo.items[0]["tool_calls"][0]["function"]["name"] == alias
    deltas = [event.delta for event in result.events if isinstance(event, ArgumentsDelta)]
    assert "".join(deltas) == ('{"q": "Ann"}' if stream else "")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"id": "a", "index": 0}, {"id": "b", "index": 0}),
        ({"id": "a"}, {"id": "b"}),
        ({"index": 0}, {"index": 1}),
        ({"index": 0}, {"index": 0}),
        ({"id": "a", "index": 0}, {"id": "a", "index": 1}),
        ({}, {}),
    ],
)
async def test_two_calls_stay_apart_however_they_are_numbered(upstream, first, second):
    pieces = [piece('{"n":', "f", **first), piece("1}", **first)]
    pieces += [piece('{"n":', "f", **second), piece("2}", **second)]
    message = (await hear(upstream, sse(*pieces, chunk({}, "stop")))).reply.message
    assert [call.arguments for call in message.calls] == [{"n": 1}, {"n": 2}]
    ids = [call.id for call in message.calls]
    assert len(set(ids)) == 2
    assert [call["id"] for call in message.echo.items[0]["tool_calls"]] == ids


async def test_interleaved_fragments_follow_their_index(upstream):
    pieces = [piece('{"n":', "f", id="a", index=0), piece('{"n":', "g", id="b", index=1)]
    pieces += [piece("1}", index=0), piece("2}", index=1)]
    reply = (await hear(upstream, sse(*pieces, chunk({}, "stop")))).reply
    assert reply.message.calls == [ToolCall("a", "f", {"n": 1}), ToolCall("b", "g", {"n": 2})]
    assert reply.finish is Finish.TOOL_CALLS


@pytest.mark.parametrize(("arguments", "unparsed"), [("", ""), (None, ""), ("{oops", "{oops")])
async def test_empty_or_broken_arguments_are_replayed_as_an_object(upstream, arguments, unparsed):
    signed = {"extra_content": {"google": {"thought_signature": "s"}}}
    answer = sse(piece(arguments, "now", id="a", **signed), chunk({}, "tool_calls"))
    message = (await hear(upstream, answer)).reply.message
    assert message.calls == [ToolCall("a", "now", unparsed=unparsed)]
    assert message.echo.items[0]["tool_calls"] == [
        {"id": "a", "type": "function", "function": {"name": "now", "arguments": "{}"}} | signed
    ]


@pytest.mark.parametrize("written", ['{"path":"a', ""])
async def test_a_call_cut_by_the_limit_is_neither_run_nor_echoed(upstream, written):
    pieces = [piece("{}", "f", id="a", index=0), piece(written, "f", id="b", index=1)]
    reply = (await hear(upstream, sse(*pieces, chunk({}, "length")))).reply
    assert (reply.finish, reply.message.calls) == (Finish.LENGTH, [ToolCall("a", "f")])
    assert len(reply.message.echo.items[0]["tool_calls"]) == 1


async def test_arguments_that_come_before_the_name_are_not_lost(upstream):
    pieces = [piece('{"x"', id="a", index=0), piece(":1", "f", index=0), piece("}", index=0)]
    *deltas, call = (await hear(upstream, sse(*pieces, chunk({}, "tool_calls")))).events
    assert list(merge_deltas(deltas)) == [ArgumentsDelta("a", "f", '{"x":1}')]
    assert call == ToolCall("a", "f", {"x": 1})


async def test_harmless_frames_and_unicode_survive_one_byte_at_a_time(upstream):
    text = "né🙂\u2028\u0085!"
    clean = says(text, stream=True).data.replace(b"data: ", b"data:").replace(b"\n", b"\r\n")
    data = b': waiting\n\ndata:\n\ndata: {"id":"","choices":[]}\n\n' + clean
    reply = (await hear(upstream, replace(sse(), body=tuple(bytes([b]) for b in data)))).reply
    assert (reply.message.text, reply.usage.output_tokens, reply.id) == (text, 5, "chatcmpl-1")


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ([{"error": {"type": "overloaded_error", "message": "Busy"}}], 529),
        ([chunk({}, "insufficient_system_resource")], 503),
        ([chunk({}, "error")], 502),
        ([], 502),
    ],
)
async def test_a_failure_after_text_is_never_a_finish(upstream, ending, status):
    result = await hear(upstream, sse(chunk({"content": "Hel"}), *ending))
    assert (result.error.status, result.reply.finish) == (status, None)
    assert (result.reply.message.text, result.reply.message.echo) == ("Hel", None)


async def test_a_reply_from_some_other_api_is_an_error(upstream):
    assert (await hear(upstream, Answer({"status": "ok"}))).error.code == "unreadable_reply"


async def test_cumulative_usage_is_counted_once(upstream):
    counts = {"prompt_tokens": 1000, "cached_tokens": 800, "cost": 0.01, "is_byok": True}
    counts["cost_details"] = {"upstream_inference_cost": 0.2}
    chunks = [chunk({"content": "a"}, usage=counts | {"completion_tokens": n}) for n in (3, 7, 12)]
    usage = (await hear(upstream, sse(*chunks, chunk({}, "stop")))).reply.usage
    assert (usage.input_tokens, usage.cached_input_tokens, usage.output_tokens) == (1000, 800, 12)
    assert usage.cost_usd == Decimal("0.21")


async def test_annotations_and_images_become_citations_and_files(upstream):
    cited = {"url": "https://a.test", "title": "A", "start_index": 1, "end_index": 3}
    delta = {
        "content": "🙂ab",
        "annotations": [{"type": "url_citation", "url_citation": cited}],
        "images": [{"image_url": {"url": "data:image/png;base64,cG5n"}}],
    }
    reply = (await hear(upstream, sse(chunk(delta, "stop")))).reply
    assert reply.citations == [Citation("https://a.test", "A", start=1, end=3)]
    assert reply.message.parts[-1] == File("image/png", data=b"png")


NAMES = """choices delta message content tool_calls function name arguments id index finish_reason
usage prompt_tokens cost error reasoning reasoning_details thinking type text annotations citations
url_citation search_results refusal audio images logprobs done eval_count"""
FIELDS = st.sampled_from(NAMES.split())
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | FIELDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("wire", ["openai-chat", "ollama"])
@given(junk=st.dictionaries(FIELDS, JUNK, max_size=3), whole=st.booleans())
def test_mangled_payloads_raise_only_provider_errors(wire, junk, whole):
    connection = connect("ollama", wire=wire)
    nested = {"tool_calls": [junk, {"function": junk}], "reasoning_details": [junk]}
    for inner in (junk, nested):
        message = ollama.line(done=True) | {"message": inner}
        choice = {"choices": [{"delta": inner, "message": inner, "finish_reason": "stop"}]}
        for payload in (message | choice, message | choice | junk):
            decoder = connection.endpoint.wire.decoder(request_for(connection))
            with suppress(ProviderError):
                decoder.read([json.dumps(payload).encode()], whole=whole)
                if not whole:
                    decoder.read_end()
            assert isinstance(decoder.result().message.text, str)
