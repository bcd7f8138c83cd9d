"""A request's tools: what they ask for, and what is left of them once gated."""

from capabilities.messages import Json, ToolSpec
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.dialect import Feature, RequestedFeatures, hosted_key
from llm_instances.wires.fields import objects, optional, required, verbatim, without
from llm_instances.wires.gemini.inbound.spelling import read_schema

FUNCTIONS = "functionDeclarations"
SEARCH, FILES, COMPUTER = "gemini-google-search", "gemini-file-search", "gemini-computer-use"
STORES = "fileSearchStores/"


def read_tools(body: Json, features: RequestedFeatures) -> None:
    for tool, _ in objects(body, "tools"):
        [kind] = tool
        if kind == FUNCTIONS:
            features.tools += [_spec(*found) for found in objects(tool, kind, "tools.")]
        elif key := hosted_key(kind, "gemini"):
            config = _config(key, required(tool, kind, dict, "tools."), f"tools.{kind}.")
            name = "server_tool_web_search" if key == SEARCH else kind
            features.wanted.setdefault(key, Feature(name, config)).tools.append(tool)
        else:
            features.refused.append(Feature(kind, tools=[tool]))


def _spec(function: Json, where: str) -> ToolSpec:
    schema = verbatim(function, "parametersJsonSchema", where)
    schema = schema or read_schema(function, "parameters", where)
    return ToolSpec(
        required(function, "name", str, where),
        optional(function, "description", str, where) or "",
        schema or {"type": "object", "properties": {}},
    )


def _config(key: str, tool: Json, where: str) -> Json:
    """A hosted tool's settings, by their names in its capability's config."""
    if key == SEARCH:
        return given(blockedDomains=optional(tool, "excludeDomains", list[str], where) or None)
    if key == FILES:
        stores = optional(tool, "fileSearchStoreNames", list[str], where) or ()
        # An operator may have listed a store with its prefix, or without.
        ids = [spelled for store in stores for spelled in (store, store.removeprefix(STORES))]
        return given(
            vectorStoreIds=list(dict.fromkeys(ids)) or None,
            topK=optional(tool, "topK", int, where),
            metadataFilter=optional(tool, "metadataFilter", str, where),
        )
    if key == COMPUTER:
        place = optional(tool, "environment", str, where) or ""
        excluded = "excludedPredefinedFunctions"
        return given(
            environment=place.lower().removeprefix("environment_") or None,
            excludedPredefinedFunctions=optional(tool, excluded, list[str], where),
        )
    return {}


def fit_tools(body: Json, features: RequestedFeatures) -> list[str]:
    """Leave no config for tools that are gone. Name the settings that an operator's replaced."""
    sent = {kind: inner for tool in body.get("tools", ()) for kind, inner in tool.items()}
    if features.tools and FUNCTIONS not in sent and "toolConfig" in body:
        body["toolConfig"] = without(body["toolConfig"], "functionCallingConfig")
    return [
        name
        for asked in features.wanted.values()
        for tool in asked.tools
        for kind, settings in tool.items()
        for name, value in settings.items()
        if kind in sent and not _survives(value, sent[kind].get(name))
    ]


def _survives(asked: object, sent: object) -> bool:
    if isinstance(asked, list) and isinstance(sent, list):
        return asked == sent or {*map(str, asked)} <= {*map(str, sent)}
    return sent is not None
