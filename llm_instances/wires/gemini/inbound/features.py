"""What a generateContent request asks for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from mimetypes import guess_type
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace as amend

from capabilities.ask import Sampling, ToolChoice
from capabilities.catalog.gemini.options import HARMS, THRESHOLDS
from capabilities.catalog.reasoning_effort import EFFORTS
from capabilities.messages import Json
from llm_instances.wires.dialect import (
    AUDIO,
    BadRequest,
    Feature,
    RequestedFeatures,
    tier_elsewhere,
)
from llm_instances.wires.fields import objects, optional, required
from llm_instances.wires.gemini.inbound.boxing import ENUM_TEXT, boxed, needs_box
from llm_instances.wires.gemini.inbound.spelling import read_schema
from llm_instances.wires.gemini.inbound.tools import read_tools
from llm_instances.wires.prompts import PDF
from llm_instances.wires.tracking import consume

EFFORT, SCHEMA, IMAGES = "reasoning-effort", "structured-outputs", "gemini-image-generation"
CHOICE_TEXT = "enum-text"
CONFIG = "generationConfig."
# By the key of its verdict.
SAMPLING = {
    "temperature": "temperature",
    "top-p": "topP",
    "max-output-tokens": "maxOutputTokens",
    "stop-sequences": "stopSequences",
}

_ROLES = ("user", "model", "function", "tool", "")
_SCHEMAS = ("responseJsonSchema", "responseSchema")
_MODES = ("AUTO", "ANY", "NONE", "VALIDATED", "MODE_UNSPECIFIED")


def read_features(body: Json, headers: Mapping[str, str]) -> RequestedFeatures:
    features = read_parameters(body)
    _content(body, features)
    return features


def read_parameters(body: Json) -> RequestedFeatures:
    """The features that are asked for outside the contents."""
    features = RequestedFeatures(
        model=optional(body, "model", str) or "", stream=bool(optional(body, "stream", bool))
    )
    for read in (read_tools, _choice, _service, _safety):
        read(body, features)
    if config := optional(body, "generationConfig", dict):
        for read_config in (_sampling, _thinking, _format, _images, _logprobs):
            read_config(config, features)
    return features


def media_type(file: Json, where: str = "") -> str:
    """The type of an `inlineData` or a `fileData`."""
    given: str = optional(file, "mimeType", str, where) or ""
    return given.lower() or guess_type(str(file.get("fileUri", "")).partition("?")[0])[0] or ""


def _choice(body: Json, features: RequestedFeatures) -> None:
    config, where = optional(body, "toolConfig", dict) or {}, "toolConfig.functionCallingConfig."
    calling = optional(config, "functionCallingConfig", dict, "toolConfig.") or {}
    mode = (optional(calling, "mode", str, where) or "AUTO").upper()
    if mode not in _MODES:
        raise BadRequest(f"{where}mode: expected AUTO, ANY, NONE or VALIDATED.")
    if mode == "NONE" and not features.tools:  # it is about functions alone
        return
    if names := optional(calling, "allowedFunctionNames", list[str], where):
        allowed = set(names)
        if unknown := allowed - {tool.name for tool in features.tools}:
            said = f"there is no function called {min(unknown)!r} in tools."
            raise BadRequest(f"{where}allowedFunctionNames: {said}")
        features.tools = [tool for tool in features.tools if tool.name in allowed]
    if mode == "VALIDATED":
        features.tools = [amend(tool, strict=True) for tool in features.tools]
    if mode in ("ANY", "NONE"):
        forced = ToolChoice("named", names[0]) if len(names or ()) == 1 else ToolChoice("required")
        features.tool_choice = forced if mode == "ANY" else ToolChoice("none")
        features.wanted["tool-choice"] = Feature("functionCallingConfig", paths=(where[:-1],))


def _service(body: Json, features: RequestedFeatures) -> None:
    """These bear on cost and residency, so they go only where an operator can veto them."""
    tier = (optional(body, "serviceTier", str) or "standard").lower()
    if tier not in ("standard", "unspecified"):
        features.wanted["gemini-service-tier"] = Feature(
            "serviceTier", tier, ("serviceTier",), on_other_vendor=tier_elsewhere(tier) or {}
        )
    if optional(body, "store", bool):
        features.wanted["stored-completions"] = Feature("store", paths=("store",))


def _safety(body: Json, features: RequestedFeatures) -> None:
    name, known = "safetySettings", {category: harm for harm, category in HARMS.items()}
    config, others = {}, []
    for setting, where in objects(body, name):
        harm = known.get((optional(setting, "category", str, where) or "").upper())
        threshold = (optional(setting, "threshold", str, where) or "").upper()
        if not harm:
            others.append(setting)
        elif threshold in THRESHOLDS:
            config[harm] = threshold
    if body.get(name):
        extras = {name: others} if others else {}
        features.wanted["gemini-safety-settings"] = Feature(name, config, (name,), extras=extras)


def _sampling(config: Json, features: RequestedFeatures) -> None:
    candidates = optional(config, "candidateCount", Annotated[int, Meta(ge=0, le=8)], CONFIG)
    features.choices = candidates or 1
    if features.choices > 1 and features.stream:
        raise BadRequest(f"{CONFIG}candidateCount: a stream has one candidate.")
    features.sampling = Sampling(
        optional(config, "temperature", Annotated[float, Meta(ge=0, le=2)], CONFIG),
        optional(config, "topP", Annotated[float, Meta(ge=0, le=1)], CONFIG),
        optional(config, "maxOutputTokens", Annotated[int, Meta(ge=1, lt=2**31)], CONFIG),
        tuple(optional(config, "stopSequences", list[str], CONFIG) or ()),
    )
    for key, name in SAMPLING.items():
        if config.get(name, []) != []:
            features.wanted[key] = Feature(name, config[name], (CONFIG + name,))


def _thinking(config: Json, features: RequestedFeatures) -> None:
    thinking = optional(config, "thinkingConfig", dict, CONFIG) or {}
    where = f"{CONFIG}thinkingConfig."
    shown = {"includeThoughts": bool(optional(thinking, "includeThoughts", bool, where))}
    level = (optional(thinking, "thinkingLevel", str, where) or "").lower()
    asked = Feature("extended_thinking", level, (where[:-1],))
    if level in ("", "thinking_level_unspecified"):
        budget = optional(thinking, "thinkingBudget", Annotated[int, Meta(ge=-1, lt=2**31)], where)
        if budget is None:
            return
        asked.value = "high" if budget else "none"  # at most: a budget lowers it
        if budget > 0:
            features.sampling = replace(features.sampling, thinking_budget=budget)
        elif budget:  # the model decides
            asked.on_other_vendor = {EFFORT: "medium"}
    elif level not in EFFORTS:
        raise BadRequest(f"{where}thinkingLevel: expected MINIMAL, LOW, MEDIUM or HIGH.")
    asked.extras = {"generationConfig": {"thinkingConfig": shown}}
    features.wanted[EFFORT] = asked


def _format(config: Json, features: RequestedFeatures) -> None:
    if config.get("responseFormat"):  # for more than text, which would get past the gates
        features.refused.append(Feature("responseFormat", paths=(f"{CONFIG}responseFormat",)))
    name = next((name for name in _SCHEMAS if config.get(name)), "")
    kind = config.get("responseMimeType") or ("application/json" if name else "")
    if kind != "application/json" and not (kind == ENUM_TEXT and name):
        return
    consume(config, "responseMimeType")
    paths = (f"{CONFIG}responseMimeType", *([CONFIG + name] if name else []))
    if not name:
        any_object = {SCHEMA: {"schema": {"type": "object"}, "strict": False}}
        features.wanted["json-object"] = Feature(
            "responseMimeType", paths=paths, on_other_vendor=any_object
        )
        return
    schema = read_schema(config, name, CONFIG)
    asked = Feature(name, {"schema": schema}, paths)
    if needs_box(schema):
        asked.on_other_vendor = {SCHEMA: {"schema": boxed(schema)}}
    elif kind == ENUM_TEXT:
        raise BadRequest(f"{CONFIG}{name}: {ENUM_TEXT} needs the schema of one value.")
    # A bare choice is no JSON, so it is no capability until it is translated.
    features.wanted[CHOICE_TEXT if kind == ENUM_TEXT else SCHEMA] = asked


def _images(config: Json, features: RequestedFeatures) -> None:
    shape = optional(config, "imageConfig", dict, CONFIG) or {}
    if shape or "IMAGE" in config.get("responseModalities", ()):
        names = shape.keys() & {"aspectRatio", "imageSize"}
        settings = {name: required(shape, name, str, f"{CONFIG}imageConfig.") for name in names}
        paths = (f"{CONFIG}responseModalities", f"{CONFIG}imageConfig")
        features.wanted[IMAGES] = asked = Feature("image_generation", settings, paths)
        if others := {name: shape[name] for name in shape.keys() - names}:
            asked.extras = {"generationConfig": {"imageConfig": others}}


def _logprobs(config: Json, features: RequestedFeatures) -> None:
    if optional(config, "responseLogprobs", bool, CONFIG):
        top = optional(config, "logprobs", Annotated[int, Meta(ge=0, le=20)], CONFIG)
        paths = (f"{CONFIG}responseLogprobs", f"{CONFIG}logprobs")
        value = {"topLogprobs": top} if top else True
        features.wanted["logprobs"] = Feature("responseLogprobs", value, paths)


def _content(body: Json, features: RequestedFeatures) -> None:
    """Check the contents, and note their inputs in the same pass."""
    if not required(body, "contents", list):
        raise BadRequest("contents: at least one is required.")
    kinds: set[str] = set()
    for content, where in objects(body, "contents"):
        if content.get("role", "") not in _ROLES:
            raise BadRequest(f"{where}role: expected user or model.")
        kinds.update(_media_types(content, where))
    if any(kind.startswith("audio/") for kind in kinds):
        features.wanted[AUDIO] = Feature("inlineData")
    inputs = {"image" for kind in kinds if kind.startswith("image/")}
    features.inputs = frozenset(inputs | ({"pdf"} if PDF in kinds else set()))


def _media_types(holder: Json, where: str) -> Iterator[str]:
    for part, at in objects(holder, "parts", where):
        if "text" in part:
            continue
        for name in ("inlineData", "fileData"):
            if file := optional(part, name, dict, at):
                yield media_type(file, f"{at}{name}.")
        if result := optional(part, "functionResponse", dict, at):
            yield from _media_types(result, f"{at}functionResponse.")
