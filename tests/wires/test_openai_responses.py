import json
import random
from dataclasses import replace

import pytest

from capabilities.ask import Sampling, ToolChoice
from capabilities.events import ArgumentsDelta, Finish
from capabilities.messages import (
    Approval,
    Echo,
    File,
    Message,
    Source,
    Text,
    ToolCall,
    ToolResult,
)
from llm_instances.wires.errors import ProviderError
from tests.support.calls import WEATHER, connect, request_for, run, sent, user, verdict
from tests.support.dialects import openai_responses as dialect
from tests.support.dialects.openai_responses import answer, function_call, item, message, reasoning
from tests.support.images import PIXEL, PIXEL_BASE64
from tests.support.provider import Answer, sse

PNG = File("image/png", "a.png", PIXEL)
COMPUTER = {"picks": ("openai-computer-use",), "executors": {"openai-computer-use": ()}}
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture
def openai(upstream):
    return connect("openai", url=upstream.url, gates=["openai-computer-use"])


@pytest.fixture
def hear(upstream, openai):
    async def hear(reply, messages=None, **ask):
        upstream.answer(reply)
        stream = reply.content_type == "text/event-stream"
        return await run(openai, request_for(openai, messages, stream=stream, **ask))

    return hear


@pytest.fixture
def body(openai):
    def body(*messages, **ask):
        built = sent(openai, request_for(openai, list(messages), **ask)).body
        dialect.check(built)
        return built

    return body


def test_a_plain_request_is_not_stored_and_names_nobody(body):
    assert body(system="Be brief.") == {
        "model": "gpt-6-luna",
        "input": [{"role": "user", "content": "Hello"}],
        "instructions": "Be brief.",
        "include": ["reasoning.encrypted_content"],
        "store": False,
    }


def test_caching_sends_a_key_and_puts_the_system_prompt_in_the_prefix(body):
    built = body(system="Be brief.", options={"prompt-caching": True})
    assert built["prompt_cache_key"] == "cache-key"
    assert built["input"][0] == {"role": "system", "content": "Be brief."}


def test_zeros_are_kept_and_stop_sequences_are_left_to_turing(openai):
    sampling = Sampling(temperature=0, top_p=0, max_output_tokens=50, stop=("END",))
    request = request_for(openai, sampling=sampling, options={"reasoning-effort": "none"})
    built = sent(openai, request).body
    assert (built["temperature"], built["top_p"], built["max_output_tokens"]) == (0, 0, 50)
    assert "stop" not in built
    assert verdict(request.plan, "stop-sequences").status == "active"


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("auto", None),
        ("none", "none"),
        ("required", "required"),
        ("named", {"type": "function", "name": "get_weather"}),
    ],
)
def test_tool_choice(body, mode, expected):
    choice = ToolChoice(mode, "get_weather" if mode == "named" else "")
    assert body(tools=[WEATHER], tool_choice=choice).get("tool_choice") == expected


def test_images_and_pdfs_go_as_data_or_by_url(body):
    files = [PNG, File("image/png", url="https://example.com/b.png")]
    files += [
        File("application/pdf", "c.pdf", b"pdf"),
        File("application/pdf", url="https://e.com"),
    ]
    content = body(user("See", *files), inputs=frozenset({"image", "pdf"}))["input"][0]["content"]
    assert [p.get("image_url") or p.get("file_data") or p.get("file_url") for p in content[1:]] == [
        f"data:image/png;base64,{PIXEL_BASE64}",
        "https://example.com/b.png",
        "data:application/pdf;base64,cGRm",
        "https://e.com",
    ]


def test_another_vendors_history_loses_its_signatures_and_keeps_its_results(body):
    call = ToolCall("functions.ls:0", "ls")
    theirs = Message("assistant", [Text("Looking."), call], Echo("other", [{"signature": "s3"}]))
    found = ToolResult(call.id, "ls", "a", [PNG], [Source("https://example.com", "Page", "Quote")])
    built = body(user("Hi"), theirs, Message("tool", [found]))
    _, said, sent_call, output = built["input"]
    assert said == {"role": "assistant", "content": "Looking."}
    assert sent_call["call_id"] == output["call_id"] != call.id
    assert [part["type"] for part in output["output"]] == ["input_text", "input_image"]
    assert "Quote" in dialect.tool_results(built)[0]
    assert "signature" not in json.dumps(built)


@both_ways
async def test_aliased_tools_are_called_by_their_own_names(hear, body, stream):
    tool = type(WEATHER)("crm.find", "", {})
    alias = body(tools=[tool])["tools"][0]["name"]
    result = await hear(dialect.calls(("a", alias, {"q": "né"}), stream=stream), tools=[tool])
    assert result.reply.message.calls == [ToolCall("a", "crm.find", {"q": "né"})]


async def test_interleaved_arguments_stay_with_their_calls_even_with_one_id(hear, body):
    calls = [function_call("same", "a", '{"n": 1}'), function_call("same", "b", '{"n": 2}')]
    first, *middle, last = dialect.events(calls)
    half = len(middle) // 2
    mixed = [event for pair in zip(middle[:half], middle[half:], strict=True) for event in pair]
    result = await hear(sse(first, *mixed, last))
    made = result.reply.message.calls
    assert len({call.id for call in made}) == 2
    for call, number in zip(made, (1, 2), strict=True):
        pieces = [
            e for e in result.events if isinstance(e, ArgumentsDelta) and e.call_id == call.id
        ]
        assert json.loads("".join(e.delta for e in pieces)) == call.arguments == {"n": number}
    echoed = body(user("Hi"), result.reply.message)["input"][1:]
    assert [each["call_id"] for each in echoed] == [call.id for call in made]


@both_ways
async def test_empty_arguments_run_and_replay_as_an_empty_object(hear, stream):
    reply = (await hear(answer([function_call("a", "now", "")], stream=stream))).reply
    assert (reply.finish, reply.message.calls) == (Finish.TOOL_CALLS, [ToolCall("a", "now", {})])
    assert reply.message.echo.items[0]["arguments"] == "{}"


@both_ways
@pytest.mark.parametrize(
    ("arguments", "status"), [('{"a', "incomplete"), ('{"a', "completed"), ("", "completed")]
)
async def test_a_call_cut_by_the_limit_is_neither_run_nor_echoed(hear, stream, arguments, status):
    items = [reasoning(encrypted_content="e"), function_call("a", "write", arguments, status)]
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    reply = (await hear(answer(items, stream=stream, **cut))).reply
    assert (reply.finish, reply.message.calls, reply.message.echo.items) == ("length", [], [])


@both_ways
async def test_a_filtered_reply_says_so(hear, stream):
    cut = {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}
    assert (
        await hear(answer([message("a")], stream=stream, **cut))
    ).reply.finish == "content_filter"


async def test_text_survives_harmless_frames_and_single_bytes(hear):
    text = "né🙂\u2028\u0085!"
    data = dialect.says(text, stream=True).data.replace(b"data: ", b"data:").replace(b"\n", b"\r\n")
    data = b': waiting\n\ndata:\n\ndata: {"type": "novel"}\n\n' + data + b"data: [DONE]\n\n"
    reply = (await hear(sse(*(bytes([byte]) for byte in data)))).reply
    assert (reply.message.text, reply.usage.output_tokens, reply.finish) == (text, 5, "stop")


async def test_a_stream_without_positions_is_followed_by_item_ids(hear):
    events = dialect.events([reasoning("Hm."), message("Hello"), function_call("a", "f", "{}")])
    for event in events:
        event.pop("output_index", None)
    said = (await hear(sse(*events))).reply.message
    assert (said.reasoning, said.text, len(said.calls)) == ("Hm.", "Hello", 1)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ([{"type": "error", "code": "rate_limit_exceeded", "message": "Slow down."}], 429),
        ([{"error": {"message": "Broken."}}], 502),
        ([{"type": "response.failed", "response": {"error": {"code": "server_error"}}}], 502),
        ([{"type": "response.failed", "response": {"status": "failed"}}], 502),
        ([], 502),
    ],
)
async def test_a_failure_midway_is_never_a_normal_finish(hear, ending, status):
    result = await hear(sse(*dialect.events([message("Hel")])[:6], *ending))
    assert result.error.status == status
    assert (result.reply.message.text, result.reply.finish) == ("Hel", None)


@pytest.mark.parametrize("payload", [{"error": {"message": "No."}}, {"choices": []}])
async def test_an_error_or_another_protocol_inside_200_is_an_error(hear, payload):
    assert (await hear(Answer(payload))).error.status == 502


@both_ways
async def test_cached_and_reasoning_tokens_are_inside_the_totals(hear, stream):
    told = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800}}
    told |= {"output_tokens": 12, "output_tokens_details": {"reasoning_tokens": 7}}
    usage = (await hear(dialect.says("Hi", stream=stream, usage=told))).reply.usage
    assert (usage.input_tokens, usage.cached_input_tokens) == (1000, 800)
    assert (usage.output_tokens, usage.reasoning_tokens) == (12, 7)


@both_ways
async def test_citations_count_from_the_start_of_the_whole_text(hear, stream):
    note = {"type": "url_citation", "start_index": 2, "end_index": 7, **dialect.PAGE}
    items = [message("🙂 Looking. "), dialect.web_search(), message("A cited claim", [note])]
    reply = (await hear(answer(items, stream=stream))).reply
    assert [reply.message.text[c.start : c.end] for c in reply.citations] == ["cited"]


@both_ways
async def test_reasoning_is_replayed_sealed_and_never_as_a_bare_id(hear, body, stream):
    sealed = [reasoning("One.", "Two.", encrypted_content="e"), function_call("a", "f", "{}")]
    bare = [reasoning("Three."), function_call("b", "f", "{}")]
    said = (await hear(answer(sealed + bare, stream=stream))).reply.message
    assert said.reasoning == "One.\n\nTwo.\n\nThree."
    del bare[1]["id"]
    assert body(user("Hi"), said)["input"][1:] == [*sealed, bare[1]]


async def test_a_generated_image_is_a_file_and_goes_back_as_a_picture(hear, body):
    drawn = item(
        "image_generation_call", status="completed", result=PIXEL_BASE64, output_format="webp"
    )
    said = (await hear(answer([drawn, message("Here.")], stream=False))).reply.message
    assert File("image/webp", "image.webp", PIXEL) in said.parts
    shown = body(user("Draw"), said)["input"][1]["content"][1]
    assert shown["image_url"] == f"data:image/webp;base64,{PIXEL_BASE64}"


@both_ways
@pytest.mark.parametrize("decision", [True, False, "unanswered"])
async def test_an_mcp_call_waits_for_approval(hear, body, stream, decision):
    asked = item("mcp_approval_request", name="drop", server_label="db", arguments='{"t": 1}')
    reply = (await hear(answer([asked], stream=stream))).reply
    [call] = reply.message.calls
    assert (call.by_provider, call.arguments, reply.finish) == (True, {"t": 1}, "tool_calls")
    assert "db" in call.caution
    parts = [Approval(call.id, decision)] if isinstance(decision, bool) else []
    parts.append(ToolResult(call.id, call.name, "Not approved.", is_error=True))
    assert body(user("Hi"), reply.message, Message("tool", parts))["input"][1:] == [
        asked,
        {
            "type": "mcp_approval_response",
            "approval_request_id": asked["id"],
            "approve": decision is True,
        },
    ]


async def test_an_unreachable_mcp_server_is_reported(hear):
    listing = item("mcp_list_tools", server_label="db", tools=[], error="Refused.")
    parts = (await hear(answer([listing, message("Hi")], stream=True))).reply.message.parts
    assert (parts[1].is_error, parts[1].text) == (True, "Refused.")


async def test_a_computer_call_is_acknowledged_only_with_a_screenshot(hear, body):
    checks = [{"id": "c", "code": "malicious_instructions", "message": "Careful."}]
    fields = {"actions": [{"type": "screenshot"}], "pending_safety_checks": checks}
    asked = item("computer_call", call_id="a", status="completed", **fields)
    said = (await hear(answer([asked], stream=True))).reply.message
    assert [(c.function, c.caution) for c in said.calls] == [("computer_use", "Careful.")]

    def answered(result):
        return body(user("Hi"), said, Message("tool", [result]), **COMPUTER)["input"][1:]

    _, output = answered(ToolResult("a", "computer", files=[PNG]))
    assert output["acknowledged_safety_checks"] == checks
    assert output["output"]["image_url"] == f"data:image/png;base64,{PIXEL_BASE64}"
    refused = answered(ToolResult("a", "computer", "Declined.", is_error=True))
    assert [each["type"] for each in refused] == ["function_call", "function_call_output"]


def mangled(value, dice):
    if dice.random() < 0.02:
        return dice.choice([None, 0, -1.5, True, "", "x", [], [1], ["x"], {}, {"type": 1}])
    if isinstance(value, dict):
        return {k: mangled(v, dice) for k, v in value.items() if dice.random() > 0.01}
    return [mangled(inner, dice) for inner in value] if isinstance(value, list) else value


def test_a_mangled_reply_raises_only_provider_errors():
    connection, dice = connect("openai"), random.Random(1)
    request = request_for(connection)
    note = {"type": "url_citation", "start_index": 0, "end_index": 2, **dialect.PAGE}
    items = [reasoning("Hm"), dialect.web_search(), message("Hi", [note])]
    items += [function_call("a", "f", "{}"), item("mcp_call", name="n", arguments="{}")]
    items.append(item("code_interpreter_call", outputs=[{"type": "logs", "logs": "1"}]))
    failures = 0
    for _ in range(1000):
        whole, chosen = dice.random() < 0.5, dice.sample(items, 2)
        payloads = [dialect.response(chosen)] if whole else dialect.events(chosen)
        decoder = connection.endpoint.wire.decoder(replace(request, stream=not whole))
        try:
            decoder.read([json.dumps(mangled(p, dice)).encode() for p in payloads], whole=whole)
        except ProviderError:
            failures += 1
        assert isinstance(decoder.result().message.text, str)
    assert 0 < failures < 1000
