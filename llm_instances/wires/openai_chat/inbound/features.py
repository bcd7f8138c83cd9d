"""What a Chat Completions request asks for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from capabilities.ask import AUTO, ToolChoice
from capabilities.catalog.reasoning_effort import BUDGETS
from capabilities.messages import Json
from llm_instances.wires import openai_clients as shared
from llm_instances.wires import openai_prompts
from llm_instances.wires.dialect import AUDIO, BadRequest, Feature, RequestedFeatures, hosted_key
from llm_instances.wires.fields import blocks, objects, optional, required
from llm_instances.wires.prompts import PDF
from llm_instances.wires.tracking import consume

CAP_FIELDS = ("max_completion_tokens", "max_tokens")
CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")
OWN_TOOLS = ("function", "custom")

_Choices = Annotated[int, Meta(ge=1, le=128)]
_ROLES = ("system", "developer", "user", "assistant", "tool")
_LEGACY = "the gateway does not take legacy function calling. Use tools and tool_choice."


def read_features(body: Json, headers: Mapping[str, str]) -> RequestedFeatures:
    features = read_parameters(body)
    _content(body, features)
    return features


def read_parameters(body: Json) -> RequestedFeatures:
    """The features that are asked for outside the messages."""
    features = shared.read_options(body)
    for read in (_limits, _tools, _choice, _sampling, _reasoning, _output):
        read(body, features)
    return features


def file_type(part: Json, where: str = "") -> str:
    """The media type of a `file` part, or "" for a file that the provider holds."""
    file, where = required(part, "file", dict, where), f"{where}file."
    data, name = (optional(file, field, str, where) or "" for field in ("file_data", "filename"))
    return openai_prompts.file_type(data, name) if data else ""


def image_url(part: Json) -> object:
    image = part.get("image_url")
    return image.get("url") if isinstance(image, dict) else image


def _limits(body: Json, features: RequestedFeatures) -> None:
    features.choices = optional(body, "n", _Choices) or 1
    for name in ("functions", "function_call"):
        if body.get(name):
            raise BadRequest(f"{name}: {_LEGACY}")
    optional(optional(body, "stream_options", dict) or {}, "include_usage", bool, "stream_options.")


def _tools(body: Json, features: RequestedFeatures) -> None:
    for tool, where in objects(body, "tools"):
        kind = required(tool, "type", str, where)
        if kind == "function":
            function = required(tool, "function", dict, where)
            features.tools.append(shared.function_spec(function, f"{where}function."))
        elif kind == "custom":
            custom = required(tool, kind, dict, where)
            features.tools.append(shared.read_custom(custom, f"{where}custom."))
        elif (key := hosted_key(kind, "openai")) == shared.SEARCH:
            _search(features, tool, where).tools.append(tool)
        elif key:
            features.wanted.setdefault(key, Feature(kind)).tools.append(tool)
        else:
            features.want_newer(kind, tool)
    if (options := optional(body, "web_search_options", dict)) is not None:
        _search(features, options, "web_search_options.")


def _search(features: RequestedFeatures, options: Json, where: str) -> Feature:
    first = Feature("server_tool_web_search", {}, ("web_search_options",))
    wanted = features.wanted.setdefault(shared.SEARCH, first)
    wanted.value |= shared.search_config(options, where)
    return wanted


def _choice(body: Json, features: RequestedFeatures) -> None:
    features.choose(_read_choice(body, features))


def _read_choice(body: Json, features: RequestedFeatures) -> ToolChoice:
    if not isinstance(body.get("tool_choice"), dict):
        return shared.choice_by_mode(body)
    choice, where = required(body, "tool_choice", dict), "tool_choice."
    if (kind := required(choice, "type", str, where)) in OWN_TOOLS:
        name = _tool_name(choice, where)
        if name not in [tool.name for tool in features.tools]:
            raise BadRequest(f"{where}{kind}.name: there is no tool called {name!r} in tools.")
        return ToolChoice("named", name)
    if kind == "allowed_tools":
        allowed, where = required(choice, kind, dict, where), f"{where}{kind}."
        tools = required(allowed, "tools", list[Json], where)
        own = (tool for tool in tools if not tool.keys().isdisjoint(OWN_TOOLS))
        names = {_tool_name(tool, f"{where}tools.") for tool in own}
        features.tools = [tool for tool in features.tools if tool.name in names]
        return ToolChoice(required(allowed, "mode", Literal["auto", "required"], where))
    return AUTO


def _tool_name(holder: Json, where: str) -> str:
    consume(holder, "type")
    kind = "custom" if holder.get("type") == "custom" else "function"
    return str(required(required(holder, kind, dict, where), "name", str, f"{where}{kind}."))


def _sampling(body: Json, features: RequestedFeatures) -> None:
    stop = optional(body, "stop", str | list[str]) or ()
    caps = {name: cap for name in CAP_FIELDS if (cap := optional(body, name, int)) is not None}
    lowest = min(caps, key=caps.__getitem__, default=CAP_FIELDS[0])
    shared.read_sampling(body, features, lowest, (stop,) if isinstance(stop, str) else tuple(stop))


def _reasoning(body: Json, features: RequestedFeatures) -> None:
    """Read the effort as OpenAI, OpenRouter, DeepSeek or Kimi spell it."""
    routed, thinking = (optional(body, name, dict) or {} for name in ("reasoning", "thinking"))
    switch = optional(thinking, "type", str, "thinking.")
    said = {
        "reasoning_effort": optional(body, "reasoning_effort", str),
        "reasoning.effort": optional(routed, "effort", str, "reasoning."),
        "reasoning": optional(routed, "enabled", bool, "reasoning.") is False and "none",
        "thinking": switch and ("none" if switch == "disabled" else "high"),
    }
    if switch == "disabled":
        said["reasoning_effort"] = said["reasoning_effort"] and "none"
    if "effort" not in routed and (routed.get("enabled") or routed.get("max_tokens")):
        said["reasoning"] = "medium"
    if paths := [path for path, effort in said.items() if effort]:
        effort = str(said[paths[0]])
        shared.want_effort(features, effort, *paths)
        for holder, name in ((thinking, "budget_tokens"), (routed, "max_tokens")):
            budget, is_named = holder.get(name), "effort" in paths[0] or effort == "none"
            # Beside an effort, a budget counts only where it is the lower of the two.
            if type(budget) is int and budget > 0 and not (is_named and budget > BUDGETS[effort]):
                consume(holder, name)
                features.sampling = replace(features.sampling, thinking_budget=budget)
                break


def _output(body: Json, features: RequestedFeatures) -> None:
    if (shape := optional(body, "response_format", dict)) is not None:
        kind = shape.get("type")
        inner = required(shape, kind, dict, "response_format.") if kind == "json_schema" else {}
        shared.want_format(features, shape, inner, "response_format")
    if optional(body, "logprobs", bool):
        shared.want_logprobs(body, features, "logprobs", "top_logprobs")
    if prediction := optional(body, "prediction", dict):
        consume(prediction, "type")  # there is only one
        parts = blocks(prediction, "content", "prediction.")
        text = "".join(required(part, "text", str, "prediction.content.") for part in parts)
        features.wanted["predicted-outputs"] = Feature(
            "prediction", {"content": text}, ("prediction",)
        )


def _content(body: Json, features: RequestedFeatures) -> None:
    """Check the messages, and note their inputs and cache markers in one pass."""
    if not (messages := required(body, "messages", list)):
        raise BadRequest("messages: at least one message is required.")
    inputs, markers = set(), []
    for index, message in enumerate(messages):
        role = message.get("role") if isinstance(message, dict) else None
        if role not in _ROLES:
            why = _LEGACY if role == "function" else f"expected one of {', '.join(_ROLES)}."
            raise BadRequest(f"messages.{index}.role: {why}")
        if role == "tool":
            required(message, "tool_call_id", str, f"messages.{index}.")
        if type(message.get("content")) is str:
            continue
        where = f"messages.{index}."
        if message.get("content") is None and role not in ("assistant", "tool"):
            raise BadRequest(f"{where}content: this field is required.")
        for number, part in enumerate(blocks(message, "content", where)):
            if part["type"] == "image_url":
                inputs.add(openai_prompts.input_kind_at(image_url(part)))
            elif part["type"] == "file":
                kind = file_type(part, f"{where}content.{number}.")
                inputs |= {"pdf"} if kind == PDF else set()
                inputs |= {"image"} if kind.startswith("image/") else set()
            elif part["type"] == "input_audio":
                features.wanted[AUDIO] = Feature("input_audio")
            if any(part.get(mark) for mark in CACHE_MARKS):
                markers.append(part.get("cache_control") or {})
    if markers:
        shared.want_caching(features, [*markers, body.get("cache_control")])
    features.inputs = frozenset(inputs)
