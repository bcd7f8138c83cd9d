"""Recorded Messages and Converse traffic, checked against readings that share no code with ours."""

import base64
import json

import pytest

from capabilities.events import Finish, TextDelta
from capabilities.messages import Message, ToolCall, ToolResult
from capabilities.target import Gate
from tests.support.calls import connect, request_for, run, sent, user
from tests.support.dialects import anthropic, bedrock_converse
from tests.support.provider import sse
from tests.support.recordings import each, recordings

# Uploads, batches and token counts are not generations.
ACTIONS = {
    "messages": "anthropic",
    "rawPredict": "anthropic",
    "streamRawPredict": "anthropic",
    "invoke": "invoke",
    "invoke-with-response-stream": "invoke",
    "converse": "converse",
    "converse-stream": "converse",
}
FINISHES = {
    "end_turn": Finish.STOP,
    "stop_sequence": Finish.STOP,
    "tool_use": Finish.TOOL_CALLS,
    "max_tokens": Finish.LENGTH,
    "pause_turn": Finish.PAUSE,
    "compaction": Finish.PAUSE,
    "refusal": Finish.REFUSAL,
}


def protocol(exchange):
    url = exchange.request["url"].partition("?")[0]
    return ACTIONS.get(url.replace(":", "/").rpartition("/")[2])


FILES = [*recordings("anthropic").values(), *recordings("bedrock").values()]
GENERATIONS = [exchange for file in FILES for exchange in file if protocol(exchange)]
REPLIES = [exchange for exchange in GENERATIONS if exchange.response["status"] == 200]


def connection_for(exchange, url):
    vendor = "anthropic" if protocol(exchange) == "anthropic" else "bedrock"
    wire = "bedrock-converse" if protocol(exchange) == "converse" else "anthropic"
    gates = {"anthropic-mcp": Gate(True, {"serverUrl": "https://example.com/mcp"})}
    return connect(vendor, "claude-sonnet-4-6", url, wire=wire, gates=gates)


async def replay(upstream, exchange, answer=None):
    connection = connection_for(exchange, upstream.url)
    upstream.answer(answer or exchange.answer)
    return await run(connection, request_for(connection, stream=exchange.streamed))


def aws_events(exchange):
    from botocore.eventstream import EventStreamBuffer

    buffer = EventStreamBuffer()
    buffer.add_data(exchange.answer.data)
    return [(message.headers[":event-type"], json.loads(message.payload)) for message in buffer]


def read_by_sdk(exchange):
    import httpx2
    from anthropic import Anthropic

    if not exchange.streamed:
        return exchange.response["body"]
    answer = exchange.answer
    if protocol(exchange) == "invoke":
        answer = sse(*[json.loads(base64.b64decode(e["bytes"])) for _, e in aws_events(exchange)])
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=answer.data))
    client = Anthropic(api_key="key", http_client=httpx2.Client(transport=transport))
    with client.beta.messages.stream(model="any", max_tokens=1, messages=[]) as stream:
        return stream.get_final_message().to_dict(mode="json", warnings=False)


def found(value, name):
    """Every value under a key of this name, at any depth."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from [inner] if key == name else found(inner, name)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from found(inner, name)


def check_messages(reply, message):
    blocks, usage = message["content"], message["usage"]
    assert reply.message.text == "".join(block.get("text", "") for block in blocks)
    assert reply.message.reasoning == "".join(block.get("thinking", "") for block in blocks)
    parts = reply.message.parts
    assert [(p.id, p.name, p.arguments, p.by_provider) for p in parts if type(p) is ToolCall] == [
        (b["id"], b["name"], b["input"], b["type"] != "tool_use") for b in blocks if "input" in b
    ]
    results = [part for part in parts if type(part) is ToolResult]
    answers = [block for block in blocks if "tool_use_id" in block]
    assert [(r.call_id, [s.url for s in r.sources]) for r in results] == [
        (block["tool_use_id"], list(found(block, "url"))) for block in answers
    ]
    for result, block in zip(results, answers, strict=True):
        assert all(output in result.text for output in found(block, "stdout"))
    assert [(reply.message.text[c.start : c.end], c.quote) for c in reply.citations] == [
        (b["text"], c["cited_text"]) for b in blocks for c in b.get("citations") or ()
    ]
    bills = usage.get("iterations") or [usage]
    inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    assert reply.usage.input_tokens == sum(b.get(name) or 0 for b in bills for name in inputs)
    assert reply.usage.cached_input_tokens == sum(b.get(inputs[1]) or 0 for b in bills)
    assert reply.usage.output_tokens == sum(bill["output_tokens"] for bill in bills)
    assert reply.usage.web_searches == sum(found(usage, "web_search_requests"))
    assert reply.finish is FINISHES[message["stop_reason"]]


def check_converse(reply, exchange):
    body = aws_events(exchange) if exchange.streamed else exchange.response["body"]
    pieces = list(found(body, "delta")) or body["output"]["message"]["content"]
    pieces = [
        p for piece in pieces for p in (piece, *found(piece.get("citationsContent"), "content"))
    ]
    pieces = [p for piece in pieces for p in (piece if isinstance(piece, list) else [piece])]
    assert reply.message.text == "".join(piece.get("text", "") for piece in pieces)
    assert reply.message.reasoning == "".join(found(list(found(body, "reasoningContent")), "text"))
    assert [call.id for call in reply.message.calls] == list(found(body, "toolUseId"))
    inputs = list(found(list(found(body, "toolUse")), "input"))
    if exchange.streamed:
        text, inputs = "".join(inputs), []
        while text := text.strip():
            value, end = json.JSONDecoder().raw_decode(text)
            inputs, text = [*inputs, value], text[end:]
    assert [c.arguments for c in reply.message.calls if c.arguments] == list(filter(None, inputs))
    quotes = ["".join(found(source, "text")) for source in found(body, "sourceContent")]
    assert [citation.quote for citation in reply.citations] == quotes
    assert all(c.start < c.end <= len(reply.message.text) for c in reply.citations)
    [usage], [stop] = found(body, "usage"), found(body, "stopReason")
    assert reply.usage.input_tokens + reply.usage.output_tokens == usage["totalTokens"]
    assert reply.usage.output_tokens == usage["outputTokens"]
    assert reply.finish is FINISHES[stop]


@pytest.mark.parametrize("exchange", each(REPLIES))
async def test_a_recorded_reply_is_read_whole_and_shredded(upstream, exchange):
    whole = await replay(upstream, exchange)
    shredded = await replay(upstream, exchange, exchange.shredded())
    assert whole.error is None
    assert (shredded.reply, shredded.story) == (whole.reply, whole.story)
    assert (
        "".join(e.delta for e in whole.events if type(e) is TextDelta) == whole.reply.message.text
    )
    if protocol(exchange) == "converse":
        check_converse(whole.reply, exchange)
    else:
        check_messages(whole.reply, read_by_sdk(exchange))


@pytest.mark.parametrize("exchange", each([e for e in GENERATIONS if e not in REPLIES]))
async def test_a_recorded_error_keeps_its_status_and_message(upstream, exchange):
    error = (await replay(upstream, exchange, exchange.shredded())).error
    assert error.status == exchange.response["status"]
    assert next(found(json.loads(exchange.answer.data), "message")) in error.message


STATE = ("signature", "data", "redactedContent", "encrypted_content", "encrypted_index", "id")


def opaque_state(messages):
    said = [message for message in messages if message["role"] == "assistant"]
    return {v for name in (*STATE, "toolUseId") for v in found(said, name) if isinstance(v, str)}


@pytest.mark.parametrize("exchange", each(REPLIES))
async def test_the_next_request_is_valid_and_echoes_what_the_recorded_one_did(upstream, exchange):
    reply = (await replay(upstream, exchange)).reply
    messages = [user("Hello"), reply.message]
    if calls := reply.message.calls:
        messages.append(Message("tool", [ToolResult(c.id, c.name, "done") for c in calls]))
    elif reply.finish is not Finish.PAUSE:
        messages.append(user("And then?"))
    connection = connection_for(exchange, upstream.url)
    options = {"compaction": True, "citations": True}
    request = request_for(connection, messages, picks=("anthropic-mcp",), options=options)
    body = sent(connection, request).body
    (bedrock_converse if protocol(exchange) == "converse" else anthropic).check(body)

    later = [e for e in GENERATIONS if e.name == exchange.name and e.index >= exchange.index]
    if len(later) > 1 and later[1].request["body"]:
        before, after = (opaque_state(e.request["body"]["messages"]) for e in later[:2])
        assert after - before <= opaque_state(body["messages"])
