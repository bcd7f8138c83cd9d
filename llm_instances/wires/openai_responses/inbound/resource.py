"""The response object, with every field that Open Responses requires."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from capabilities.messages import Json
from llm_instances.wires.openai_responses.inbound.items import new_id

# The request's fields that a response repeats, and what each is when it is left out.
_ECHOED: Json = {
    **dict.fromkeys(("instructions", "max_output_tokens", "max_tool_calls")),
    **dict.fromkeys(("previous_response_id", "prompt_cache_key", "safety_identifier")),
    **dict.fromkeys(("frequency_penalty", "presence_penalty", "top_logprobs"), 0),
    **dict.fromkeys(("temperature", "top_p"), 1),
    "metadata": {},
    "parallel_tool_calls": True,
    "reasoning": {},
    "text": {},
    "tool_choice": "auto",
}
_INNER: dict[str, Json] = {
    "reasoning": {"effort": None, "summary": None},
    "text": {"format": {"type": "text"}},
    "usage": {
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    },
}
_FUNCTION = dict.fromkeys(("description", "parameters", "strict"))
_SCHEMA_FORMAT = {"name": "response", "description": None, "strict": False}


@dataclass
class Outcome:
    """What passes between a reply's writer and whoever stores that reply."""

    # The response's fields that only the gateway can tell, such as whether it is stored.
    stated: Callable[[], Json] = dict
    is_unstored: Callable[[], bool] = bool  # so that only the client can hold a call's reasoning
    has_reasoning_state: Callable[[], bool] = bool  # of a reply that is translated, so far
    last_items: list[Json] = field(default_factory=list)  # for a writer to add to the output
    response: Json | None = None  # once it has finished, as the client is sent it


def new_response(body: Json) -> Json:
    """A response to this request that has just begun."""
    tools = [tool for tool in body.get("tools") or () if tool["type"] in ("function", "custom")]
    return _with_inner_fields(
        {
            "id": new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "completed_at": None,
            "model": body["model"],
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": [],
            "usage": None,
            "store": False,
            "background": False,
            "service_tier": "default",
            "truncation": "disabled",
            "tools": tools,
            **{name: _or(body.get(name), usual) for name, usual in _ECHOED.items()},
        }
    )


def with_required_fields(response: Json, body: Json) -> Json:
    """A copy of a provider's response, with whatever its host left out."""
    filled = _with_inner_fields(_filled(response, new_response(body)))
    if filled["status"] == "completed" and not filled["completed_at"]:
        filled["completed_at"] = int(time.time())
    return filled


def _with_inner_fields(response: Json) -> Json:
    for name, usual in _INNER.items():
        if isinstance(response[name], dict):
            response[name] = _filled(response[name], usual)
    match response["text"]:
        case {"format": {"type": "json_schema"} as shape}:
            response["text"]["format"] = _filled(shape, _SCHEMA_FORMAT)
    response["tools"] = [
        _FUNCTION | tool if tool.get("type") == "function" else tool for tool in response["tools"]
    ]
    return response


def _filled(given: Json, usual: Json) -> Json:
    return given | {name: value for name, value in usual.items() if given.get(name) is None}


def _or(value: object, usual: object) -> object:
    return usual if value is None else value
