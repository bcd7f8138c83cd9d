"""What a Chat Completions server accepts and says."""

import json

from tests.support.provider import Answer, sse
from tests.support.referee import pieces, validate

# What other hosts add to OpenAI's shape.
BODY_EXTRAS = ("thinking", "reasoning", "cache_control")
MESSAGE_EXTRAS = ("reasoning_content", "reasoning", "reasoning_details")


def _without(fields, names):
    return {name: value for name, value in fields.items() if name not in names}


def check(body):
    from openai.types.chat import completion_create_params as params

    messages = [_without(message, MESSAGE_EXTRAS) for message in body["messages"]]
    plain = _without(body, BODY_EXTRAS) | {"messages": messages}
    kind = "Streaming" if body.get("stream") else "NonStreaming"
    validate(getattr(params, f"CompletionCreateParams{kind}"), plain)
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting, f"no result follows {waiting}"
            waiting = {call["id"] for call in message.get("tool_calls", ())}


def chunk(delta=None, finish=None, **fields):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    return _envelope("chat.completion.chunk", choices) | fields


def says(text, *, stream, usage=(10, 5)):
    return _answer(text, [], stream, usage)


def calls(*calls, stream, text="", searched=False):
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for id, name, args in calls
    ]
    return _answer(text, made, stream, (10, 5))


def tool_results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def _envelope(kind, choices):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": "mock", "choices": choices}


def _answer(text, made, stream, usage):
    finish = "tool_calls" if made else "stop"
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    if not stream:
        message = {"role": "assistant", "content": text or None}
        message |= {"tool_calls": made} if made else {}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return Answer(_envelope("chat.completion", [choice]) | {"usage": counts})
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"content": text[start : start + 4]} for start in range(0, len(text), 4)]
    for index, call in enumerate(made):
        name, arguments = call["function"].values()
        parts = [call | {"function": {"name": name, "arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in pieces(arguments)]
        deltas += [{"tool_calls": [{"index": index} | part]} for part in parts]
    return sse(*map(chunk, deltas), chunk({}, finish), chunk(usage=counts), "data: [DONE]\n\n")
