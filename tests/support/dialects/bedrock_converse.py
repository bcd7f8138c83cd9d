"""Bedrock's Converse protocol, as a mock provider speaks it and botocore checks it."""

import json
import struct
from base64 import b64encode
from functools import cache
from zlib import crc32

from tests.support.provider import Answer
from tests.support.referee import pieces

EVENT_STREAM = "application/vnd.amazon.eventstream"


@cache
def _shape(operation):
    from botocore.session import Session

    return Session().get_service_model("bedrock-runtime").operation_model(operation).input_shape


def check(body):
    from botocore.validate import validate_parameters

    operation = "CountTokens" if "input" in body else "Converse"
    validate_parameters({"modelId": "model", **body}, _shape(operation))


def frame(payload, **headers):
    """One binary message. `event_type="chunk"` is the header `:event-type`."""
    head = b""
    for name, value in ({"message_type": "event"} | headers).items():
        name = f":{name.replace('_', '-')}".encode()
        head += bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value.encode()
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(head) + len(data) + 16, len(head))
    message = prelude + struct.pack(">I", crc32(prelude)) + head + data
    return message + struct.pack(">I", crc32(message))


def framed(*events):
    """A stream of `(name, event)` pairs. Bytes go raw."""
    frames = (e if isinstance(e, bytes) else frame(e[1], event_type=e[0]) for e in events)
    return Answer(tuple(frames), content_type=EVENT_STREAM)


def invoked(*events):
    """Messages events as Invoke streams them."""
    return framed(
        *[("chunk", {"bytes": b64encode(json.dumps(e).encode()).decode()}) for e in events]
    )


def events(*blocks, stop="end_turn", usage=(10, 5)):
    found = [("messageStart", {"role": "assistant"})]
    for index, block in enumerate(blocks):
        at = {"contentBlockIndex": index}
        if tool := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": tool["toolUseId"], "name": tool["name"]}}
            found.append(("contentBlockStart", at | {"start": start}))
            given = tool["input"]
            text = given if isinstance(given, str) else json.dumps(given) if given else ""
            deltas = [{"toolUse": {"input": piece}} for piece in pieces(text)]
        elif thought := block.get("reasoningContent"):
            fields = thought.get("reasoningText", thought)
            deltas = [{"reasoningContent": {name: value}} for name, value in fields.items()]
        else:
            deltas = [{"text": piece} for piece in pieces(block["text"])]
        found += [("contentBlockDelta", at | {"delta": delta}) for delta in deltas]
        found.append(("contentBlockStop", at))
    return [*found, ("messageStop", {"stopReason": stop}), ("metadata", {"usage": _usage(usage)})]


def _usage(usage):
    return usage if isinstance(usage, dict) else {"inputTokens": usage[0], "outputTokens": usage[1]}


def reply(*blocks, stream, stop="end_turn", usage=(10, 5)):
    if stream:
        return framed(*events(*blocks, stop=stop, usage=usage))
    message = {"role": "assistant", "content": list(blocks)}
    return Answer({"output": {"message": message}, "stopReason": stop, "usage": _usage(usage)})


def says(text, *, stream, usage=(10, 5)):
    return reply({"text": text}, stream=stream, usage=usage)


def calls(*calls, stream, text="", searched=False):
    blocks = [{"text": text}] if text else []
    blocks += [{"toolUse": {"toolUseId": id, "name": n, "input": args}} for id, n, args in calls]
    return reply(*blocks, stream=stream, stop="tool_use" if calls else "end_turn")


def tool_results(body):
    return [
        "".join(item.get("text", "") for item in block["toolResult"]["content"])
        for message in body["messages"]
        for block in message["content"]
        if "toolResult" in block
    ]
