"""A request's tools: what they ask for, and what is left of them once gated."""

from collections.abc import Iterator

from capabilities.messages import Json, ToolSpec
from capabilities.plan import Plan
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.dialect import Feature, RequestedFeatures, hosted_key
from llm_instances.wires.fields import objects, optional, required, verbatim, without
from llm_instances.wires.gemini.inbound.spelling import read_schema

FUNCTIONS = "functionDeclarations"
SEARCH, FILES, COMPUTER = "gemini-google-search", "gemini-file-search", "gemini-computer-use"
MCP, RETRIEVAL = "gemini-mcp", "gemini-retrieval"
STORES, STORE_IDS = "fileSearchStores/", "vectorStoreIds"


def read_tools(body: Json, features: RequestedFeatures) -> None:
    for tool, _ in objects(body, "tools"):
        [kind] = tool
        if kind == FUNCTIONS:
            features.tools += [_spec(*found) for found in objects(tool, kind, "tools.")]
        elif key := hosted_key(kind, "gemini"):
            settings = required(tool, kind, list[Json] if key == MCP else dict, "tools.")
            config = _config(key, settings, f"tools.{kind}.")
            name = "server_tool_web_search" if key == SEARCH else kind
            asked = features.wanted.setdefault(key, Feature(name, config))
            if asked.tools and key == RETRIEVAL:  # each store is a tool of its own
                asked.value[STORE_IDS] += config[STORE_IDS]
            asked.tools.append(tool)
        else:
            features.want_newer(kind, tool)


def _spec(function: Json, where: str) -> ToolSpec:
    schema = verbatim(function, "parametersJsonSchema", where)
    schema = schema or read_schema(function, "parameters", where)
    return ToolSpec(
        required(function, "name", str, where),
        optional(function, "description", str, where) or "",
        schema or {"type": "object", "properties": {}},
        output_schema=verbatim(function, "responseJsonSchema", where)
        or read_schema(function, "response", where)
        or None,
    )


def _config(key: str, tool: Json, where: str) -> Json:
    """A hosted tool's settings, by their names in its capability's config."""
    if key in (SEARCH, "gemini-enterprise-search"):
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
    if key == RETRIEVAL:
        return _retrieval(tool, where)
    if key == "gemini-exa-search":
        own, where = optional(tool, "customConfigs", dict, where) or {}, f"{where}customConfigs."
        return given(
            allowedDomains=optional(own, "includeDomains", list[str], where),
            blockedDomains=optional(own, "excludeDomains", list[str], where),
            maxResults=optional(own, "numResults", int, where),
        )
    if key == "gemini-parallel-search":
        private = optional(tool, "enableZeroDataRetention", bool, where)
        own, where = optional(tool, "customConfigs", dict, where) or {}, f"{where}customConfigs."
        policy, at = optional(own, "source_policy", dict, where) or {}, f"{where}source_policy."
        return given(
            zeroDataRetention=private,
            allowedDomains=optional(policy, "include_domains", list[str], at),
            blockedDomains=optional(policy, "exclude_domains", list[str], at),
            maxResults=optional(own, "max_results", int, where),
        )
    if key == COMPUTER:
        place = optional(tool, "environment", str, where) or ""
        excluded = "excludedPredefinedFunctions"
        return given(
            environment=place.lower().removeprefix("environment_") or None,
            excludedPredefinedFunctions=optional(tool, excluded, list[str], where),
        )
    return {}


def _retrieval(tool: Json, where: str) -> Json:
    search = optional(tool, "vertexAiSearch", dict, where) or {}
    rag = optional(tool, "vertexRagStore", dict, where) or {}
    stores = [optional(search, name, str, where) for name in ("datastore", "engine")]
    stores += [
        optional(each, "ragCorpus", str, at) for each, at in objects(rag, "ragResources", where)
    ]
    limits = optional(rag, "ragRetrievalConfig", dict, where) or {}
    return given(
        vectorStoreIds=[*filter(None, stores)],
        maxResults=optional(search, "maxResults", int, where)
        or optional(limits, "topK", int, where),
        filter=optional(search, "filter", str, where),
    )


def fit_tools(body: Json, features: RequestedFeatures, plan: Plan) -> list[str]:
    """Leave no config for tools that are gone. Name the settings that an operator's replaced."""
    sent = {kind: inner for tool in body.get("tools", ()) for kind, inner in tool.items()}
    if features.tools and FUNCTIONS not in sent and "toolConfig" in body:
        body["toolConfig"] = without(body["toolConfig"], "functionCallingConfig")
    lost: list[str] = []
    for key, asked in features.wanted.items():
        # A tool that this host lacks may have gone as another kind.
        in_its_place = plan.fragments[key].body.get("tools", ()) if key in plan.fragments else ()
        kinds = [kind for tool in (*asked.tools, *in_its_place) for kind in tool if kind in sent]
        for tool in asked.tools if kinds else ():
            if tool not in body.get("tools", ()):
                [(kind, settings)] = tool.items()
                lost += _replaced(kind, settings, sent[kind if kind in sent else kinds[0]])
    return lost


def _replaced(name: str, asked: object, sent: object) -> Iterator[str]:
    if isinstance(asked, dict) and isinstance(sent, dict):
        for inner, value in asked.items():
            yield from _replaced(inner, value, sent.get(inner))
    elif not _survives(asked, sent):
        yield name


def _survives(asked: object, sent: object) -> bool:
    if isinstance(asked, list) and isinstance(sent, list):
        return asked == sent or {*map(str, asked)} <= {*map(str, sent)}
    return sent is not None
