"""The options that clients of Chat Completions and of Responses spell alike."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from capabilities.ask import AUTO, Sampling, ToolChoice
from capabilities.catalog.reasoning_effort import EFFORTS
from capabilities.messages import Json, ToolSpec
from capabilities.plan import Plan
from llm_instances.wires.causes import OVERFLOW_CODE
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.custom_tools import custom_spec
from llm_instances.wires.dialect import (
    USER_IDS,
    BadRequest,
    Feature,
    RequestedFeatures,
    cache_config,
    tier_elsewhere,
)
from llm_instances.wires.fields import optional, required, verbatim
from llm_instances.wires.tracking import consume

SEARCH, EFFORT, SCHEMA = "openai-web-search", "reasoning-effort", "structured-outputs"
CACHING, STORE = "prompt-caching", "stored-completions"
RETENTION = "openai-cache-retention"
CACHE_FIELDS = (
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
    "cache_control",
)
# Other hosts' ways to search, or to reach another model, which no gate or key could bound.
UNGATED = (
    *("plugins", "search_parameters", "enable_search"),
    *("models", "fallbacks", "preset", "effort"),
)

_USUAL_CACHE = {"mode": "implicit", "ttl": "30m"}

_Temperature = Annotated[float, Meta(ge=0, le=2)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Cap = Annotated[int, Meta(ge=1, lt=2**31)]
_Mode = Literal["auto", "none", "required"]
_ERROR_TYPES = {
    401: "authentication_error",
    402: "insufficient_quota",
    403: "permission_error",
    429: "rate_limit_error",
}


def error_body(status: int, code: str, message: str) -> Json:
    # Some clients look for these words, and not at the code.
    if code == OVERFLOW_CODE and "maximum context length" not in message:
        message = f"This model's maximum context length was exceeded. {message}"
    kind = _ERROR_TYPES.get(status) or ("invalid_request_error" if status < 500 else "server_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": code or None}}


def read_options(body: Json) -> RequestedFeatures:
    """The model, the end user, and the options that need no more than one field."""
    identifier, user = (optional(body, name, str) for name in ("safety_identifier", "user"))
    features = RequestedFeatures(
        model=required(body, "model", str),
        stream=bool(optional(body, "stream", bool)),
        end_user=identifier or user or "",
    )
    features.refused += [Feature(name, paths=(name,)) for name in UNGATED if body.get(name)]
    wanted = features.wanted
    if identifier:
        wanted["safety-identifier"] = Feature(
            "safety_identifier", paths=("safety_identifier",), on_other_vendor=USER_IDS
        )
    if optional(body, "store", bool):
        wanted[STORE] = Feature("store", paths=("store",))
    if (tier := optional(body, "service_tier", str)) not in (None, "auto", "default"):
        wanted["service-tier"] = Feature(
            "service_tier", tier, ("service_tier",), on_other_vendor=tier_elsewhere(tier)
        )
    if optional(body, "moderation", dict):
        wanted["moderation"] = Feature("moderation", paths=("moderation",))
    if any(body.get(name) for name in CACHE_FIELDS):
        want_caching(features, [body["cache_control"]] if body.get("cache_control") else [])
        _read_retention(body, features)
    return features


def _read_retention(body: Json, features: RequestedFeatures) -> None:
    options = optional(body, "prompt_cache_options", dict) or {}
    consume(options, *(name for name, usual in _USUAL_CACHE.items() if options.get(name) == usual))
    if options.get("ttl") == "12h":
        consume(options, "ttl")
        features.wanted[RETENTION] = Feature("ttl", "12h", ("prompt_cache_options.ttl",))
    elif body.get(name := "prompt_cache_retention") == "24h":
        consume(body, name)
        features.wanted[RETENTION] = Feature(name, "24h", (name,))


def read_sampling(
    body: Json, features: RequestedFeatures, cap_field: str, stop: tuple[str, ...] = ()
) -> None:
    sampling = Sampling(
        optional(body, "temperature", _Temperature),
        optional(body, "top_p", _Share),
        optional(body, cap_field, _Cap),
        stop,
    )
    features.sample(sampling, cap_field, "stop")


def choice_by_mode(body: Json) -> ToolChoice:
    mode = optional(body, "tool_choice", _Mode)
    return ToolChoice(mode) if mode else AUTO


def want_caching(features: RequestedFeatures, markers: list[Any]) -> None:
    lifetimes = [marker.get("ttl") for marker in markers if isinstance(marker, dict)]
    features.wanted[CACHING] = Feature("prompt_caching", cache_config(lifetimes), CACHE_FIELDS)


def want_effort(features: RequestedFeatures, effort: str, *paths: str) -> None:
    """Record a requested reasoning effort. The first path is where it was read."""
    if effort not in EFFORTS:
        raise BadRequest(f"{paths[0]}: expected one of {', '.join(EFFORTS)}.")
    features.wanted[EFFORT] = Feature("extended_thinking", effort, paths)


def want_logprobs(body: Json, features: RequestedFeatures, *paths: str) -> None:
    top = optional(body, "top_logprobs", Annotated[int, Meta(ge=0, le=20)])
    features.wanted["logprobs"] = Feature("logprobs", given(topLogprobs=top) or True, paths)


def want_format(features: RequestedFeatures, holder: Json, shape: Json, path: str) -> None:
    """Record an output format. `holder` has its `type`, and `shape` its schema and the rest."""
    where, name = f"{path}.", path.replace(".", "_")
    kind = required(holder, "type", Literal["text", "json_object", "json_schema"], where)
    if kind == "text":
        return
    if schema := verbatim(shape, "schema", where):
        about = optional(shape, "description", str, where)
        if about and schema.get("description") not in (None, about):
            about += f"\n\n{schema['description']}"
        value = given(
            schema=schema | given(description=about),
            name=optional(shape, "name", str, where),
            strict=bool(optional(shape, "strict", bool, where)),
        )
        features.wanted[SCHEMA] = Feature(name, value, (path,))
    else:
        # Hosts that take no schema still take this, so it is no capability until it is translated.
        any_object = {SCHEMA: {"schema": {"type": "object"}, "strict": False}}
        features.wanted["json-object"] = Feature(name, paths=(path,), on_other_vendor=any_object)


def search_config(options: Json, where: str) -> Json:
    """The config of `openai-web-search`, from a search tool or from `web_search_options`."""
    filters = optional(options, "filters", dict, where) or {}
    place = optional(options, "user_location", dict, where) or {}
    consume(place, "type")  # there is only one
    place = optional(place, "approximate", dict, f"{where}user_location.") or place
    size = Literal["low", "medium", "high"]
    return given(
        contextSize=optional(options, "search_context_size", size, where),
        allowedDomains=optional(filters, "allowed_domains", list[str], f"{where}filters."),
        blockedDomains=optional(filters, "blocked_domains", list[str], f"{where}filters."),
        **{
            name: optional(place, name, str, f"{where}user_location.")
            for name in ("country", "region", "city", "timezone")
        },
    )


def function_spec(function: Json, where: str) -> ToolSpec:
    return ToolSpec(
        required(function, "name", str, where),
        optional(function, "description", str, where) or "",
        verbatim(function, "parameters", where) or {"type": "object", "properties": {}},
        strict=bool(optional(function, "strict", bool, where)),
        output_schema=verbatim(function, "output_schema", where),
    )


def read_custom(tool: Json, where: str) -> ToolSpec:
    """A custom tool. Chat Completions has its grammar one level deeper than Responses."""
    name, about = required(tool, "name", str, where), optional(tool, "description", str, where)
    shape, where, grammar = optional(tool, "format", dict, where) or {}, f"{where}format.", {}
    if optional(shape, "type", Literal["text", "grammar"], where) == "grammar":
        if inner := optional(shape, "grammar", dict, where):
            shape, where = inner, f"{where}grammar."
        grammar = {field: required(shape, field, str, where) for field in ("syntax", "definition")}
    return custom_spec(name, about or "", grammar)


def fit_store(body: Json, plan: Plan) -> None:
    """Remove `store` for hosts that refuse it, or send false if the operator forbids it."""
    target = plan.target
    if STORE in target.lacks or STORE in target.abilities.unsupported:
        body.pop("store", None)
    if STORE not in target.lacks and (gate := target.gates.get(STORE)) and not gate.enabled:
        body["store"] = False
