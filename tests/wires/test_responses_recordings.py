import base64
import json
from itertools import pairwise

import pytest

from capabilities.events import Finish, TextDelta
from capabilities.messages import File, Message, ToolCall, ToolResult
from tests.support.calls import connect, request_for, run, sent, user
from tests.support.dialects.openai_responses import check
from tests.support.recordings import each, recording, recordings

WIRE = "openai-responses"
BUILT_INS = {
    "web_search_call": "web_search",
    "code_interpreter_call": "code_execution",
    "image_generation_call": "image_generation",
    "file_search_call": "file_search",
    "mcp_call": "remote_mcp",
    "mcp_approval_request": "remote_mcp",
}


def final(exchange):
    """The response object that the exchange ends on."""
    body = exchange.response["body"]
    if isinstance(body, dict):
        return body
    lines = [line[5:] for line in body.split("\n") if line.startswith("data:")]
    last = json.loads([line for line in lines if "[DONE]" not in line][-1] if lines else body)
    return last.get("response", last)


def generations(exchanges):
    """Left out: uploads, counts and compaction, which generate nothing; and unfinished polls."""
    return [
        exchange
        for exchange in exchanges
        if exchange.request["url"].endswith("/responses")
        or "/responses/resp_" in exchange.request["url"]
        if final(exchange).get("status") not in ("queued", "in_progress")
    ]


ALL = [exchange for found in recordings(WIRE).values() for exchange in generations(found)]
ANSWERED = [exchange for exchange in ALL if not final(exchange).get("error")]
CONVERSATIONS = [name for name, found in recordings(WIRE).items() if len(generations(found)) > 1]


async def replay(upstream, exchange, answer=None, messages=None):
    connection = connect("openai", url=upstream.url)
    upstream.answer(answer or exchange.answer)
    return await run(connection, request_for(connection, messages, stream=exchange.streamed))


@pytest.mark.parametrize("shred", [False, True], ids=["whole", "shredded"])
@pytest.mark.parametrize("exchange", each(ANSWERED))
async def test_a_recorded_reply_reads_as_its_final_response_says(upstream, exchange, shred):
    result = await replay(upstream, exchange, exchange.shredded() if shred else None)
    assert result.error is None
    reply, expected = result.reply, final(exchange)
    output, parts = expected["output"], reply.message.parts

    def of(kind):
        return [item for item in output if item["type"] == kind]

    content = [part for item in of("message") for part in item["content"]]
    text = "".join(part.get("text", part.get("refusal")) for part in content)
    assert reply.message.text == text
    assert "".join(e.delta for e in result.events if isinstance(e, TextDelta)) == text
    thoughts = [
        p["text"] for item in of("reasoning") for p in item.get("content") or item["summary"]
    ]
    assert reply.message.reasoning == "\n\n".join(thoughts)

    calls = [part for part in parts if isinstance(part, ToolCall)]
    assert [(c.id, c.name, c.arguments) for c in calls if not c.function] == [
        (item["call_id"], item["name"], json.loads(item["arguments"]))
        for item in of("function_call")
    ]
    assert [call.function for call in calls if call.by_provider] == [
        BUILT_INS[item["type"]] for item in output if item["type"] in BUILT_INS
    ]
    assert [part.call_id for part in parts if isinstance(part, ToolResult)] == [
        call.id for call in calls if call.by_provider and not call.caution
    ]

    notes = [note for part in content for note in part.get("annotations") or ()]
    assert [(c.url or c.title, c.end) for c in reply.citations] == [
        (
            note.get("url") or note["filename"],
            min(note.get("end_index") or note["index"], len(text)),
        )
        for note in notes
        if note["type"] in ("url_citation", "file_citation")
    ]
    # The image in the rebuilt stream was shortened at its source.
    images = [i["result"] for i in of("image_generation_call") if "..." not in i["result"]] + [
        shown["url"].partition(",")[2]
        for item in of("code_interpreter_call")
        for shown in item["outputs"] or ()
        if shown["type"] == "image"
    ]
    assert [p.data for p in parts if isinstance(p, File)] == list(map(base64.b64decode, images))
    assert reply.logprobs == [entry for part in content for entry in part.get("logprobs") or ()]

    usage, told = reply.usage, expected["usage"]
    assert (usage.input_tokens, usage.output_tokens) == (
        told["input_tokens"],
        told["output_tokens"],
    )
    assert usage.cached_input_tokens == told["input_tokens_details"]["cached_tokens"]
    assert usage.cache_write_tokens == told["input_tokens_details"].get("cache_write_tokens", 0)
    assert usage.reasoning_tokens == told["output_tokens_details"]["reasoning_tokens"]
    assert usage.service_tier == (expected.get("service_tier") or "")
    waits = of("function_call") + of("mcp_approval_request") + of("shell_call")
    refused = any(part["type"] == "refusal" for part in content)
    assert reply.finish == ("tool_calls" if waits else "refusal" if refused else "stop")


@pytest.mark.parametrize("exchange", each(e for e in ALL if e not in ANSWERED))
async def test_a_recorded_failure_is_an_error_in_the_providers_words(upstream, exchange):
    result = await replay(upstream, exchange, exchange.shredded())
    error = final(exchange)["error"]
    assert error["message"] in result.error.message
    assert result.error.code == error["code"]
    assert result.reply.finish is None


def results_for(message):
    return Message("tool", [ToolResult(call.id, call.name, "done") for call in message.calls])


@pytest.mark.parametrize("exchange", each(ANSWERED))
async def test_a_recorded_reply_goes_back_as_valid_input(upstream, exchange):
    message = (await replay(upstream, exchange)).reply.message
    connection = connect("openai", url=upstream.url)
    history = [user("Hello"), message, results_for(message), user("Go on")]
    check(sent(connection, request_for(connection, history)).body)


@pytest.mark.parametrize("name", each(CONVERSATIONS))
async def test_the_next_request_echoes_what_the_recorded_one_did(upstream, name):
    connection, history = connect("openai", url=upstream.url), [user("Hello")]

    def state(items):
        return [
            (item["type"], item.get("name"), len(item.get("encrypted_content") or "") > 0)
            for item in items
            if item.get("type") not in (None, "message")
        ]

    for exchange, following in pairwise(generations(recordings(WIRE)[name])):
        reply = (await replay(upstream, exchange, messages=history)).reply
        asks = reply.finish is Finish.TOOL_CALLS
        history += [reply.message, results_for(reply.message) if asks else user("Go on")]
        ours = sent(connection, request_for(connection, history)).body["input"]
        theirs = (following.request["body"] or {}).get("input", [])
        assert state(ours) == state(theirs)
        sealed = {item["encrypted_content"] for item in theirs if "encrypted_content" in item}
        assert sealed == {item["encrypted_content"] for item in ours if "encrypted_content" in item}
        ids = [item["call_id"] for item in ours if item.get("type") == "function_call"]
        assert ids == [i["call_id"] for i in ours if i.get("type") == "function_call_output"]
        assert len(set(ids)) == len(ids)


async def test_a_recorded_search_gives_its_sources_and_counts_its_fee(upstream):
    reply = (await replay(upstream, recording(WIRE, "tools-websearch")[0])).reply
    assert "https://www.pm.gc.ca/en/about" in [s.url for s in reply.message.parts[1].sources]
    assert reply.usage.web_searches == 1
