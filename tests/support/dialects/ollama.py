"""What Ollama's chat API accepts and says."""

import json

from tests.support.provider import Answer

# The server has these, though its Python client does not.
SERVER_ONLY = {"truncate", "shift", "tool_call_id"}


def check(body):
    from ollama import Message, Options
    from ollama._types import ChatRequest

    messages = [
        message | {"images": [{"value": image} for image in message.get("images", ())]}
        for message in body["messages"]
    ]
    ChatRequest.model_validate(body | {"messages": messages})
    Options.model_validate(body["options"], extra="forbid", strict=True)
    # The client's types pass over unknown keys, and take any mapping for a message.
    assert body.keys() - SERVER_ONLY <= ChatRequest.model_fields.keys()
    for message in messages:
        Message.model_validate(message)
        assert message.keys() - SERVER_ONLY <= Message.model_fields.keys()


def line(content="", done=False, **fields):
    return {
        "model": "mock",
        "message": {"role": "assistant", "content": content} | fields,
        "done": done,
    }


def ndjson(*lines, **options):
    body = tuple(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return Answer(body, content_type="application/x-ndjson", **options)


def says(text, *, stream, usage=(10, 5)):
    return _answer(text, {}, stream, usage)


def calls(*calls, stream, text="", searched=False):
    made = [{"id": id, "function": {"name": name, "arguments": args}} for id, name, args in calls]
    return _answer(text, {"tool_calls": made}, stream, (10, 5))


def tool_results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def _answer(text, fields, stream, usage):
    end = {"done_reason": "stop", "prompt_eval_count": usage[0], "eval_count": usage[1]}
    if not stream:
        return Answer(line(text, done=True, **fields) | end)
    lines = [line(text[start : start + 4]) for start in range(0, len(text), 4)]
    return ndjson(*lines, line(**fields), line(done=True) | end)
