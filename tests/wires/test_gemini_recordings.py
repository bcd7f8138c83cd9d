"""Gemini's recorded replies, read by Turing and by Google's SDK."""

import json
import re
from base64 import urlsafe_b64decode
from dataclasses import replace

import pytest

from capabilities.events import Finish, ReasoningDelta, TextDelta
from capabilities.messages import File, Message, ToolCall, ToolResult
from tests.support.calls import connect, request_for, run, sent, user
from tests.support.dialects.gemini import check
from tests.support.recordings import each, recordings

FINISHES = {"STOP": Finish.STOP, "MAX_TOKENS": Finish.LENGTH, "SAFETY": Finish.CONTENT_FILTER}
# Uploads, batches, token counts and cache management are not generation.
GENERATING = re.compile(r"/models/([^/]+):(streamG|g)enerateContent")
TALKS = [
    [exchange for exchange in exchanges if GENERATING.search(exchange.request["url"])]
    for exchanges in recordings("gemini").values()
]
EXCHANGES = [exchange for talk in TALKS for exchange in talk]


def prepare(exchange, url, messages=None):
    model, prefix = GENERATING.search(exchange.request["url"]).groups()
    vendor = "vertex" if exchange.vendor == "vertex" else "gemini"
    connection = connect(vendor, model, url)
    return connection, request_for(connection, messages, stream=prefix == "streamG")


def read_by_sdk(exchange):
    from google.genai.types import GenerateContentResponse

    body = exchange.response["body"]
    payloads = re.findall(r"^data:(.*)", body, re.M) if exchange.streamed else [json.dumps(body)]
    return [GenerateContentResponse.model_validate_json(p, extra="ignore") for p in payloads]


@pytest.mark.parametrize("shredded", [False, True])
@pytest.mark.parametrize("exchange", each(e for e in EXCHANGES if e.response["status"] == 200))
async def test_a_reply_reads_as_the_sdk_reads_it(upstream, exchange, shredded):
    upstream.answer(exchange.shredded() if shredded else exchange.answer)
    done = await run(*prepare(exchange, upstream.url))
    assert done.error is None
    reply, message = done.reply, done.reply.message

    responses = read_by_sdk(exchange)
    candidates = [candidate for r in responses for candidate in r.candidates or ()]
    parts = [part for c in candidates if c.content for part in c.content.parts or ()]
    for thought, whole, kind in (
        (False, message.text, TextDelta),
        (True, message.reasoning, ReasoningDelta),
    ):
        assert whole == "".join(p.text or "" for p in parts if bool(p.thought) == thought)
        assert whole == "".join(e.delta for e in done.events if isinstance(e, kind))
    calls = [(p.function_call.name, p.function_call.args) for p in parts if p.function_call]
    assert [(call.name, call.arguments) for call in message.calls] == calls
    assert len({call.id for call in message.calls}) == len(calls)
    assert reply.finish is (Finish.TOOL_CALLS if calls else FINISHES[candidates[-1].finish_reason])
    files = [part.data for part in message.parts if isinstance(part, File)]
    assert files == [p.inline_data.data for p in parts if p.inline_data and not p.thought]

    usage = responses[-1].usage_metadata
    assert reply.usage.input_tokens + reply.usage.output_tokens == usage.total_token_count
    assert reply.usage.reasoning_tokens == (usage.thoughts_token_count or 0)
    assert reply.usage.output_tokens - reply.usage.reasoning_tokens == (
        usage.candidates_token_count or 0
    )
    assert reply.usage.cached_input_tokens == (usage.cached_content_token_count or 0)
    chosen = [
        t for c in candidates if c.logprobs_result for t in c.logprobs_result.chosen_candidates
    ]
    assert [(entry["token"], entry["logprob"]) for entry in reply.logprobs] == [
        (token.token, token.log_probability) for token in chosen
    ]

    groundings = [c.grounding_metadata for c in candidates if c.grounding_metadata]
    chunks = [chunk for g in groundings for chunk in g.grounding_chunks or ()]
    assert [(message.text[c.start : c.end], c.url) for c in reply.citations] == [
        (support.segment.text, chunks[index].web.uri if chunks[index].web else "")
        for grounding in groundings
        for support in grounding.grounding_supports or ()
        for index in support.grounding_chunk_indices
        if index < len(chunks)
    ]
    entry_points = [g.search_entry_point for g in groundings if g.search_entry_point]
    assert reply.details.get("searchSuggestions") == next(
        (entry.rendered_content for entry in entry_points), None
    )

    ran = [part for part in message.parts if isinstance(part, ToolCall) and part.by_provider]
    results = [part for part in message.parts if isinstance(part, ToolResult)]
    tools = {"web-search", "web-fetch", "code-execution", "file-search"}
    assert {call.function.replace("_", "-") for call in ran} <= tools & set(exchange.tags)
    assert sorted(call.id for call in ran) == sorted(result.call_id for result in results)
    assert any(result.sources for result in results) == bool(chunks)
    assert [result.text for result in results if result.name == "code_execution"] == [
        p.code_execution_result.output for p in parts if p.code_execution_result
    ]


@pytest.mark.parametrize("exchange", each(e for e in EXCHANGES if e.response["status"] != 200))
async def test_an_error_keeps_its_status_and_words(upstream, exchange):
    upstream.answer(exchange.shredded())
    error = (await run(*prepare(exchange, upstream.url))).error
    said = json.loads(exchange.answer.data)["error"]
    assert (error.status, error.code) == (said["code"], said["status"])
    assert error.message.startswith(said["message"].strip())


def state(body):
    """The model's signatures, calls and code. Clients differ in ids and in base64 alphabets."""
    return [
        (
            urlsafe_b64decode(part.get("thoughtSignature", "")),
            part.get("functionCall", {}).get("args"),
            part.get("executableCode"),
            part.get("codeExecutionResult"),
        )
        for turn in body["contents"]
        if turn["role"] == "model"
        for part in turn["parts"]
    ]


@pytest.mark.parametrize("talk", each(talk for talk in TALKS if len(talk) > 1))
async def test_the_next_request_echoes_what_the_recorded_one_did(upstream, talk):
    messages = [user("Hello")]
    for exchange in talk:
        connection, request = prepare(exchange, upstream.url)
        request = replace(request, messages=list(messages))
        body = sent(connection, request).body
        check(body)
        assert state(body) == state(exchange.request["body"])
        upstream.answer(exchange.answer)
        message = (await run(connection, request)).reply.message
        results = [ToolResult(call.id, call.name, "done") for call in message.calls]
        messages += [message, Message("tool", results) if results else user("Go on")]
