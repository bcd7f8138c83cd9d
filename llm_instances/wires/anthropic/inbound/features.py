"""What a Messages request asks for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from capabilities.ask import AUTO, Sampling, ToolChoice
from capabilities.catalog import bedrock
from capabilities.catalog.anthropic.inference import INFERENCE_GEO, TASK_BUDGET
from capabilities.catalog.reasoning_effort import BUDGETS, EFFORTS
from capabilities.messages import Json
from llm_instances.wires.anthropic.inbound.errors import NoThreads
from llm_instances.wires.anthropic.inbound.shapes import every_block
from llm_instances.wires.anthropic.inbound.tools import read_tools
from llm_instances.wires.dialect import (
    BadRequest,
    Feature,
    ProviderState,
    RequestedFeatures,
    cache_config,
)
from llm_instances.wires.fields import optional, required, verbatim, without
from llm_instances.wires.tracking import consume

THINKING = "anthropic-extended-thinking"
EFFORT = "reasoning-effort"
FAST = "anthropic-fast-mode"

_Count = Annotated[int, Meta(ge=0, lt=2**31)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_CHOICES = {"auto": AUTO, "any": ToolChoice("required"), "none": ToolChoice("none")}


def read_features(body: Json, headers: Mapping[str, str]) -> RequestedFeatures:
    features = read_parameters(body, headers)
    _content(body, features)
    return features


def read_parameters(body: Json, headers: Mapping[str, str]) -> RequestedFeatures:
    """The features that are asked for outside the messages."""
    metadata = optional(body, "metadata", dict) or {}
    betas = (beta.strip() for beta in headers.get("anthropic-beta", "").split(","))
    features = RequestedFeatures(
        model=required(body, "model", str),
        stream=bool(optional(body, "stream", bool)),
        betas=tuple(dict.fromkeys(filter(None, betas))),
        version=headers.get("anthropic-version", ""),
        end_user=optional(metadata, "user_id", str, "metadata.") or "",
    )
    for read in (read_tools, _choice, _sampling, _thinking, _schema, _context, _inference, _state):
        read(body, features)
    if optional(body, "speed", str) not in (None, "standard"):
        features.wanted[FAST] = Feature("speed", paths=("speed",), on_other_vendor={})
    return features


def edit_key(edit: Json) -> str:
    """The capability that an entry of `context_management.edits` belongs to."""
    return "compaction" if edit["type"].startswith("compact_") else "context-editing"


def _choice(body: Json, features: RequestedFeatures) -> None:
    if (choice := optional(body, "tool_choice", dict)) is None:
        return
    kind = required(choice, "type", Literal["auto", "any", "none", "tool"], "tool_choice.")
    name = required(choice, "name", str, "tool_choice.") if kind == "tool" else ""
    if name and name not in [tool.name for tool in features.tools]:
        if name not in [tool.get("name") for tool in body.get("tools") or ()]:
            raise BadRequest(f"tool_choice.name: there is no tool called {name!r} in tools.")
        # Another vendor's counterpart of a hosted tool has another name.
        kind = "any"
    features.choose(_CHOICES.get(kind) or ToolChoice("named", name))


def _sampling(body: Json, features: RequestedFeatures) -> None:
    sampling = Sampling(
        optional(body, "temperature", _Share),
        optional(body, "top_p", _Share),
        optional(body, "max_tokens", _Count),
        tuple(optional(body, "stop_sequences", list[str]) or ()),
    )
    features.sample(sampling, "max_tokens", "stop_sequences")


def _thinking(body: Json, features: RequestedFeatures) -> None:
    config = optional(body, "output_config", dict) or {}
    effort = optional(config, "effort", str, "output_config.")
    if effort is not None:
        if effort not in EFFORTS:
            raise BadRequest("output_config.effort: expected low, medium, high, xhigh or max.")
        features.wanted[EFFORT] = Feature("effort", effort, ("output_config.effort",))
    if (thinking := optional(body, "thinking", dict)) is None:
        return
    kind = required(thinking, "type", str, "thinking.")
    if kind == "disabled":
        features.wanted[EFFORT] = Feature("thinking", "none", ("output_config.effort",))
        return
    value: Json | bool = True
    if kind == "enabled":
        budget = required(thinking, "budget_tokens", _Count, "thinking.")
        # Beside an effort, the resolver would take a budget for a second dial.
        if effort is None:
            value = {"budgetTokens": max(budget, BUDGETS["minimal"])}
            effort = "high"  # at most: the budget lowers it
        if not config.get("effort") or budget < BUDGETS[effort]:
            features.sampling = replace(features.sampling, thinking_budget=budget)
    on_other_vendor = {EFFORT: effort or "medium"}
    features.wanted[THINKING] = Feature(
        "extended_thinking", value, ("thinking",), on_other_vendor=on_other_vendor
    )
    features.wanted[THINKING].extras = {"thinking": without(thinking, "type", "budget_tokens")}


def _schema(body: Json, features: RequestedFeatures) -> None:
    config = body.get("output_config") or {}
    for holder, where, name in ((body, "", "output_format"), (config, "output_config.", "format")):
        if (shape := optional(holder, name, dict, where)) is not None:
            value = {"schema": verbatim(shape, "schema", f"{where}{name}.", needed=True)}
            consume(shape, "type")  # there is only one
            paths = ("output_config.format", "output_format")
            features.wanted["structured-outputs"] = Feature("output_format", value, paths)


def _context(body: Json, features: RequestedFeatures) -> None:
    management = optional(body, "context_management", dict) or {}
    for edit in optional(management, "edits", list[Json], "context_management.") or ():
        required(edit, "type", str, "context_management.edits.")
        key = edit_key(edit)
        features.wanted[key] = Feature(
            "compaction" if key == "compaction" else "context_management"
        )
    if optional(body, "compaction", dict) is not None:
        features.wanted["compaction"] = Feature("compaction", paths=("compaction",))


def _inference(body: Json, features: RequestedFeatures) -> None:
    # "global" asks for nothing, and a region that is newer than Turing passes as it is.
    if body.get("inference_geo") == "us":
        features.wanted[INFERENCE_GEO.key] = Feature("inference_geo", "us", ("inference_geo",))
    config, where = body.get("output_config") or {}, "output_config."
    if (budget := optional(config, "task_budget", dict, where)) is not None:
        total = required(budget, "total", _Count, f"{where}task_budget.")
        features.wanted[TASK_BUDGET.key] = Feature(
            "task_budget",
            {"totalTokens": total},
            ("output_config.task_budget",),
            on_other_vendor={},
            extras={"output_config": {"task_budget": without(budget, "total")}},
        )


def _content(body: Json, features: RequestedFeatures) -> None:
    """Check the messages, and note their inputs, citations and cache markers in one pass."""
    found = list(every_block(body, "system"))
    if not (messages := required(body, "messages", list)):
        raise BadRequest("messages: at least one message is required.")
    for index, message in enumerate(messages):
        where = f"messages.{index}."
        role = message.get("role") if isinstance(message, dict) else None
        if role not in ("user", "assistant", "system"):
            raise BadRequest(f"{where}role: expected user, assistant or system.")
        if message.get("content") is None and role != "system":
            raise BadRequest(f"{where}content: this field is required.")
        found += every_block(message, "content", where)
    inputs = set()
    for block in found:
        if block["type"] == "image":
            inputs.add("image")
        elif block["type"] in ("document", "search_result"):
            if is_pdf(block):
                inputs.add("pdf")
                features.wanted["native-pdf"] = Feature(
                    "native_pdf", on_other_vendor={"native-pdf": False}
                )
            if (optional(block, "citations", dict, "messages.content.") or {}).get("enabled"):
                features.wanted["citations"] = Feature("citations", on_other_vendor={})
    features.inputs = frozenset(inputs)
    _caching([body, *(body.get("tools") or ()), *found], features)


def is_pdf(block: Json) -> bool:
    return block["type"] == "document" and block["source"].get("type") in ("base64", "url", "file")


def _caching(holders: list[Json], features: RequestedFeatures) -> None:
    markers = [optional(each, "cache_control", dict) for each in holders if "cache_control" in each]
    if lives := [marker.get("ttl") for marker in markers if marker is not None]:
        features.wanted["prompt-caching"] = Feature(
            "prompt_caching", cache_config(lives), ("cache_control",), on_other_vendor={}
        )


def _state(body: Json, features: RequestedFeatures) -> None:
    """Refuse or note the fields that name other models, or state that a vendor holds."""
    if (optional(body, "thread", dict) or {}).get("type") == "continue":
        raise NoThreads("thread: the gateway continues no threads. Send the whole conversation.")
    held = optional(body, "container", str | Json)
    if isinstance(held, dict):
        held = optional(held, "id", str, "container.")
    if held:
        features.resumes = ProviderState("container", held)
    # Cloud hosts read betas from the body, past the filter that the header goes through.
    # Bedrock's own options would get past the Plan.
    for name in ("thread", "fallbacks", "anthropic_beta", *bedrock.FIELDS, bedrock.GUARDED_PARTS):
        if body.get(name):
            features.refused.append(Feature(name, paths=(name,)))
