"""Anthropic's Messages protocol, as a mock provider speaks it and the SDK checks it."""

import json

from tests.support.provider import Answer, sse
from tests.support.referee import pieces, validate

PAGE = {"url": "https://example.com/news", "title": "News"}


def _params(kind):
    from anthropic.types.beta import message_count_tokens_params, message_create_params

    types = {
        "stream": message_create_params.MessageCreateParamsStreaming,
        "whole": message_create_params.MessageCreateParamsNonStreaming,
        "count": message_count_tokens_params.MessageCountTokensParams,
    }
    return types[kind]


def check(body):
    body = dict(body)
    if body.pop("anthropic_version", None):
        body.pop("anthropic_beta", None)
        body.setdefault("model", "hosted")
    # The SDK describes only the current API version; these go with the earlier one.
    for name in ("temperature", "top_p", "top_k"):
        assert isinstance(body.pop(name, 0), int | float)
    kind = "stream" if body.get("stream") else "whole" if "max_tokens" in body else "count"
    validate(_params(kind), body)


def _streamed(block):
    """A block as it starts, and its deltas."""
    kind = block["type"]
    if kind == "text":
        deltas = [{"type": "citations_delta", "citation": c} for c in block.get("citations", ())]
        deltas += [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
        return {"type": "text", "text": ""}, deltas
    if kind == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(block["thinking"])]
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
        return block | {"thinking": "", "signature": ""}, deltas
    if "input" in block:
        given = block["input"]
        text = given if isinstance(given, str) else json.dumps(given) if given else ""
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in ("", *pieces(text))]
        return block | {"input": {}}, deltas
    return block, []


def _message(blocks, stop, usage, fields):
    counts = (
        usage if isinstance(usage, dict) else {"input_tokens": usage[0], "output_tokens": usage[1]}
    )
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-5-6"}
    return message | {"content": blocks, "stop_reason": stop, "usage": counts, **fields}


def events(*blocks, stop="end_turn", usage=(10, 5), **fields):
    start = _message([], None, usage, {})
    counts, start["usage"] = start["usage"], start["usage"] | {"output_tokens": 1}
    found = [{"type": "message_start", "message": start}]
    for index, block in enumerate(blocks):
        opening, deltas = _streamed(block)
        found.append({"type": "content_block_start", "index": index, "content_block": opening})
        found += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        found.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": stop, **fields}, "usage": counts}
    return [*found, ending, {"type": "message_stop"}]


def reply(*blocks, stream, stop="end_turn", usage=(10, 5), **fields):
    if stream:
        return sse(*events(*blocks, stop=stop, usage=usage, **fields))
    return Answer(_message(list(blocks), stop, usage, fields))


def says(text, *, stream, usage=(10, 5)):
    return reply({"type": "text", "text": text}, stream=stream, usage=usage)


def search():
    call = {"id": "srvtoolu_1", "name": "web_search", "input": {"query": "news"}}
    found = [{"type": "web_search_result", "encrypted_content": "opaque", **PAGE}]
    return [
        {"type": "server_tool_use", **call},
        {"type": "web_search_tool_result", "tool_use_id": call["id"], "content": found},
    ]


def calls(*calls, stream, text="", searched=False):
    blocks = search() if searched else []
    blocks += [{"type": "text", "text": text}] if text else []
    blocks += [{"type": "tool_use", "id": id, "name": n, "input": args} for id, n, args in calls]
    return reply(*blocks, stream=stream, stop="tool_use" if calls else "end_turn")


def _text(content):
    if isinstance(content, str):
        return content
    return "".join(block.get("text") or _text(block.get("content", "")) for block in content)


def tool_results(body):
    return [
        _text(block.get("content", ""))
        for message in body["messages"]
        for block in message["content"]
        if isinstance(block, dict) and block["type"] == "tool_result"
    ]
