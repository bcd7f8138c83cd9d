"""Reading a request's `input`."""

import secrets
from collections.abc import Iterator
from itertools import groupby

from capabilities.messages import Json
from llm_instances.wires.dialect import BadRequest
from llm_instances.wires.fields import blocks
from llm_instances.wires.openai_prompts import file_type, input_kind_at
from llm_instances.wires.prompts import PDF

ROLES = ("user", "assistant", "system", "developer")
HOLD_OUTPUT = ("function_call_output", "custom_tool_call_output")
ALWAYS_HOSTED = ("program", "program_output", "clock_call", "clock_call_output")
_ONLY_NAMES = {"id", "type", "status", "role", "phase"}
MARK = "_turing_"


def items_of(body: Json) -> list[Json]:
    given = body.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else given or []


def kind_of(item: Json) -> str:
    return item.get("type") or "message"


def parts_of(item: Json, where: str = "") -> list[Json]:
    """A message's content, or a call's output."""
    kind = kind_of(item)
    if kind == "message":
        return blocks(item, "content", where)
    return blocks(item, "output", where) if kind in HOLD_OUTPUT else []


def text_of(message: Json) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in parts_of(message))


def is_from_model(item: Json) -> bool:
    kind = kind_of(item)
    if kind == "message":
        return item.get("role") == "assistant"
    return kind == "reasoning" or kind.endswith("_call") or kind in ALWAYS_HOSTED


def has_reasoning(item: Json) -> bool:
    """Whether it is reasoning that a provider can read without looking anything up."""
    return kind_of(item) == "reasoning" and bool(
        item.get("encrypted_content") or item.get("content")
    )


def runs_by_author(items: list[Json]) -> Iterator[tuple[bool, list[Json]]]:
    """Runs of items, each with whether the model made it."""
    return ((models, list(run)) for models, run in groupby(items, is_from_model))


def checked_items(body: Json) -> list[Json]:
    """The request's items, each known to be an object of some type."""
    if not isinstance(body.get("input") or "", str | list):
        raise BadRequest("input: expected a string or an array of items.")
    items = items_of(body)
    for index, item in enumerate(items):
        if not (isinstance(item, dict) and isinstance(kind_of(item), str)):
            raise BadRequest(f"input.{index}: expected an item.")
    return items


def checked_parts(item: Json, where: str) -> list[Json]:
    if kind_of(item) == "message":
        if item.get("role") not in ROLES:
            raise BadRequest(f"{where}role: expected user, assistant, system or developer.")
        if item.get("content") is None:
            raise BadRequest(f"{where}content: this field is required.")
    return parts_of(item, where)


def checked_inputs(body: Json) -> frozenset[str]:
    """Check each item, and find what the conversation holds beyond text."""
    items, kinds = checked_items(body), set()
    if not (body.get("input") or body.get("previous_response_id")):
        raise BadRequest("input: this field is required.")
    for index, item in enumerate(items):
        if is_reference(item):  # a provider would look it up among every key's items
            raise BadRequest(f"input.{index}: send the whole item, or send this to /v1/responses.")
        kinds |= {input_kind(part) for part in checked_parts(item, f"input.{index}.")}
    return frozenset(kinds - {""})


def input_kind(part: Json) -> str:
    if part["type"] == "input_file":
        name = part.get("filename") or (part.get("file_url") or "").partition("?")[0]
        media_type = file_type(part.get("file_data") or "", name)
        return "pdf" if media_type == PDF else "image" if media_type.startswith("image/") else ""
    if part["type"] == "input_audio":
        return "audio"
    return input_kind_at(part.get("image_url")) if part["type"] == "input_image" else ""


def is_reference(item: Json) -> bool:
    """Whether an item only names a stored one."""
    kind = kind_of(item)
    if kind == "item_reference":
        return True
    # A bare reasoning item is never sent on, and nor is an image's id.
    named = item.get("id") and kind not in ("reasoning", "image_generation_call")
    return bool(named) and all(item[name] is None for name in item.keys() - _ONLY_NAMES)


def new_id(prefix: str) -> str:
    return f"{prefix}{MARK}{secrets.token_hex(12)}"


def is_ours(item: Json) -> bool:
    """Whether the gateway made this item, so that OpenAI would refuse its id."""
    return MARK in str(item.get("id"))


def as_listed(item: Json, item_id: str) -> Json:
    """An input item in the full form that replies have, with this id unless it has one."""
    kind = kind_of(item)
    full = item | {"type": kind, "id": item.get("id") or item_id}
    if kind == "message":
        full["content"] = [_listed_part(part, item["role"]) for part in parts_of(item)]
    if kind in ("message", "function_call", "function_call_output"):
        full["status"] = item.get("status") or "completed"
    return full


def _listed_part(part: Json, role: str) -> Json:
    if part["type"] == "input_image":
        return {"detail": "auto"} | part
    if part["type"] not in ("text", "input_text", "output_text"):
        return part
    if role == "assistant":
        return {"annotations": []} | part | {"type": "output_text"}
    return part | {"type": "input_text"}
