"""What a Responses request asks for."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta

from capabilities.ask import ToolChoice
from capabilities.messages import Json
from llm_instances.wires import openai_clients as shared
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.dialect import (
    AUDIO,
    BadRequest,
    Feature,
    ProviderState,
    RequestedFeatures,
    hosted_key,
)
from llm_instances.wires.fields import objects, optional, required
from llm_instances.wires.openai_responses.inbound.functions import (
    flat_name,
    functions,
    runs_at_client,
    tools_of,
)
from llm_instances.wires.openai_responses.inbound.items import checked_inputs
from llm_instances.wires.tracking import consume

LOGPROBS = "message.output_text.logprobs"
SUMMARY = "reasoning-summary"
CODE, TOOL_SEARCH = "openai-code-interpreter", "openai-tool-search"

# What all keys would share at the provider, where no gate or scope could bound it.
_HELD = {
    "conversation": "Send the whole conversation as input, or use previous_response_id.",
    "prompt": "Send its text as instructions.",
}


def read_features(body: Json, headers: Mapping[str, str]) -> RequestedFeatures:
    inputs = checked_inputs(body)
    features = read_parameters(body)
    features.inputs = inputs - {"audio"}
    if "audio" in inputs:
        features.wanted[AUDIO] = Feature("input_audio")
    return features


def read_parameters(body: Json) -> RequestedFeatures:
    """The features that are asked for outside the input's content."""
    features = shared.read_options(body)
    shared.read_sampling(body, features, "max_output_tokens")
    for read in (_held, _tools, _reasoning, _compaction, _output):
        read(body, features)
    features.choose(_choice(body, features))
    return features


def _held(body: Json, features: RequestedFeatures) -> None:
    if previous := optional(body, "previous_response_id", str):
        features.resumes = ProviderState("previous_response_id", previous)
    for name, fix in _HELD.items():
        if body.get(name):
            raise BadRequest(f"{name}: the gateway cannot tell whose it is, so uses none. {fix}")
    # The gateway stores a response only once it has ended.
    if body.get("background") or body.get("background_options"):
        features.refused.append(Feature("background", paths=("background", "background_options")))
    name = "comparison_response_id"
    if (optional(body, "prompt_cache_options", dict) or {}).get(name):
        features.refused.append(Feature(name, paths=(f"prompt_cache_options.{name}",)))


def _tools(body: Json, features: RequestedFeatures) -> None:
    features.tools = [function.spec for function in functions(body).values()]
    for tool, where in tools_of(body):
        if runs_at_client(tool):
            continue
        kind = tool["type"]
        if (key := hosted_key(kind, "openai")) is None:
            features.want_newer(kind, tool)
            continue
        wanted = features.wanted.setdefault(key, Feature(kind, {}))
        wanted.tools.append(tool)
        if key != shared.SEARCH:
            wanted.value |= _config(tool, where)
            if wanted.value.get("fileIds"):
                wanted.on_other_vendor = {}  # only a body that passes through may name files
            continue
        cap = optional(body, "max_tool_calls", Annotated[int, Meta(ge=1)])
        wanted.name = "server_tool_web_search"
        wanted.value |= shared.search_config(tool, where) | given(maxUses=cap)
        if optional(tool, "external_web_access", bool, where) is False:
            wanted.on_other_vendor = {}  # no other vendor can keep a search off the live web
    if TOOL_SEARCH in features.wanted:
        declared = functions(body).items()
        features.deferred = frozenset(name for name, f in declared if f.tool.get("defer_loading"))


def _config(tool: Json, where: str) -> Json:
    """The settings that an operator's own may narrow."""
    match tool["type"]:
        case "file_search":
            return given(
                vectorStoreIds=optional(tool, "vector_store_ids", list[str], where),
                maxResults=optional(tool, "max_num_results", int, where),
            )
        case "code_interpreter":
            if isinstance(tool.get("container"), str):
                raise BadRequest(
                    f"{where}container: the gateway cannot tell whose a container is. "
                    'Send {"type": "auto"}, which reuses the conversation\'s own.'
                )
            container, where = optional(tool, "container", dict, where) or {}, f"{where}container."
            consume(container, "type")  # there is only one
            return given(
                memoryLimit=optional(container, "memory_limit", str, where),
                fileIds=optional(container, "file_ids", list[str], where),
            )
        case "shell":
            place, where = optional(tool, "environment", dict, where) or {}, f"{where}environment."
            return given(
                memoryLimit=optional(place, "memory_limit", str, where),
                fileIds=optional(place, "file_ids", list[str], where),
            )
        case "tool_search":
            consume(tool, "execution")
        case "video_read":
            return {"execution": required(tool, "execution", Literal["client", "server"], where)}
        case "mcp":
            names, approval = tool.get("allowed_tools"), tool.get("require_approval")
            names = names.get("tool_names") if isinstance(names, dict) else names
            return given(
                allowedTools=optional({"allowed_tools": names}, "allowed_tools", list[str], where),
                requireApproval="always" if approval == "always" else None,
            )
    return {}


def _choice(body: Json, features: RequestedFeatures) -> ToolChoice:
    if not isinstance(body.get("tool_choice"), dict):
        return shared.choice_by_mode(body)
    choice, where = required(body, "tool_choice", dict), "tool_choice."
    if (kind := required(choice, "type", str, where)) == "allowed_tools":
        _allow_only(required(choice, "tools", list[Json], where), body, features)
        return ToolChoice(required(choice, "mode", Literal["auto", "required"], where))
    if kind in ("function", "custom"):
        if not (found := _named(flat_name(choice, where), body)):
            raise BadRequest(f"{where}name: there is no tool called {choice['name']!r} in tools.")
        return ToolChoice("named", found[0])
    # Another vendor's counterpart of a hosted tool has another name.
    is_function = any(tool.name == kind for tool in features.tools)
    return ToolChoice("named", kind) if is_function else ToolChoice("required")


def _named(name: str, body: Json) -> list[str]:
    """The functions that a choice names, with or without their namespace."""
    known = functions(body)
    return [name] if name in known else [n for n, f in known.items() if f.tool.get("name") == name]


def _allow_only(entries: list[Json], body: Json, features: RequestedFeatures) -> None:
    where = "tool_choice.tools."
    kinds = {required(entry, "type", str, where) for entry in entries}
    names = kinds | {flat_name(entry, where) for entry in entries if "name" in entry}
    features.tools = [
        function.spec
        for name, function in functions(body).items()
        if names & {name, function.namespace, function.tool.get("name")}
    ]
    search = features.wanted.get(shared.SEARCH)
    if search and shared.SEARCH not in {hosted_key(kind, "openai") for kind in kinds}:
        search.on_other_vendor = {}


def _reasoning(body: Json, features: RequestedFeatures) -> None:
    reasoning = optional(body, "reasoning", dict) or {}
    if effort := optional(reasoning, "effort", str, "reasoning."):
        shared.want_effort(features, effort, "reasoning.effort")
    for name, unusual in (("mode", ("pro",)), ("context", ("current_turn", "all_turns"))):
        if reasoning.get(name) in unusual:
            value, path = required(reasoning, name, str, "reasoning."), f"reasoning.{name}"
            features.wanted[f"reasoning-{name}"] = Feature(path, value, (path,))
    for name in ("generate_summary", "summary"):
        if detail := optional(reasoning, name, str, "reasoning."):
            paths = ("reasoning.summary", "reasoning.generate_summary")
            # Other vendors show their reasoning unasked.
            features.wanted[SUMMARY] = Feature(
                "reasoning_summary", detail, paths, on_other_vendor={SUMMARY: False}
            )


def _compaction(body: Json, features: RequestedFeatures) -> None:
    name = "context_management"
    for entry, where in objects(body, name):
        if entry.get("type") == "compaction":
            consume(entry, "type")
            config = given(triggerTokens=optional(entry, "compact_threshold", int, where))
            features.wanted["openai-compaction"] = Feature(name, config or True, (name,))


def _output(body: Json, features: RequestedFeatures) -> None:
    text = optional(body, "text", dict) or {}
    if (shape := optional(text, "format", dict, "text.")) is not None:
        shared.want_format(features, shape, shape, "text.format")
    if LOGPROBS in (optional(body, "include", list[str]) or ()) or body.get("top_logprobs"):
        shared.want_logprobs(body, features, "top_logprobs")
