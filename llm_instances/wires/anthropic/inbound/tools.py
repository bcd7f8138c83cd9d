"""A request's tools: what they ask for, and what is left of them once gated."""

from capabilities.config import InvalidConfig, check_config
from capabilities.messages import Json, ToolSpec
from capabilities.plan import Plan
from capabilities.registry import registry
from llm_instances.wires.anthropic.inbound.shapes import is_function
from llm_instances.wires.dialect import BadRequest, Feature, RequestedFeatures, hosted_key
from llm_instances.wires.fields import objects, optional, required, verbatim, without
from llm_instances.wires.tracking import consume

SEARCH, CODE, MCP = "anthropic-web-search", "anthropic-code-execution", "anthropic-mcp"
TOOL_SEARCH, SKILLS = "anthropic-tool-search", "anthropic-skills"

# A hosted tool's fields, by their names in its capability's config.
_SETTINGS = {
    "maxUses": "max_uses",
    "allowedDomains": "allowed_domains",
    "blockedDomains": "blocked_domains",
    "maxContentTokens": "max_content_tokens",
    "maxCharacters": "max_characters",
    "model": "model",
    "maxTokens": "max_tokens",
    "maxWaitSeconds": "max_wait_seconds",
}


def read_tools(body: Json, features: RequestedFeatures) -> None:
    for tool, where in objects(body, "tools"):
        if is_function(tool):
            name = required(tool, "name", str, where)
            schema = verbatim(tool, "input_schema", where, needed=True)
            description = optional(tool, "description", str, where) or ""
            strict = bool(optional(tool, "strict", bool, where))
            features.tools.append(ToolSpec(name, description, schema, strict=strict))
            continue
        kind = required(tool, "type", str, where)
        name = optional(tool, "name", str, where) or kind
        if key := hosted_key(kind, "anthropic"):
            name = {SEARCH: "server_tool_web_search", TOOL_SEARCH: "tool_search"}.get(key, name)
            wanted = features.wanted.setdefault(key, Feature(name, _config(key, tool, where)))
            wanted.tools.append(tool)
        else:
            features.want_newer(kind, tool, name)
    if TOOL_SEARCH in features.wanted:
        waiting = (t for t in body["tools"] if is_function(t) and t.get("defer_loading"))
        features.deferred = frozenset(tool["name"] for tool in waiting)
    for key, name in ((CODE, "container"), (MCP, "mcp_servers")):
        if body.get(name):
            features.wanted.setdefault(key, Feature(name, {}, on_other_vendor={})).paths = (name,)
    if optional(body, "mcp_servers", list[Json]):
        features.wanted[MCP].name = "mcp_servers"
    if isinstance(container := body.get("container"), dict) and container.get("skills"):
        skills = [_skill(*each) for each in objects(container, "skills", "container.")]
        features.wanted[SKILLS] = Feature("skills", {"skills": skills}, ("container.skills",))


def _skill(skill: Json, where: str) -> str:
    """A skill as the capability's config spells it."""
    version = optional(skill, "version", str, where) or "latest"
    return f"{required(skill, 'skill_id', str, where)}@{version}".removesuffix("@latest")


def _config(key: str, tool: Json, where: str) -> Json:
    capability = registry()[key]
    given = {ours: tool.get(theirs) for ours, theirs in _SETTINGS.items()}
    place = optional(tool, "user_location", dict, where) or {}
    given |= without(place, *_SETTINGS)
    citations = optional(tool, "citations", dict, where) or {}
    given["citations"] = citations.get("enabled")
    if given["citations"]:  # other tools cite unasked, so switching it off is a loss there
        consume(citations, "enabled")
    if key == TOOL_SEARCH:
        given["method"] = "regex" if "regex" in tool["type"] else "bm25"
    given["cacheTtl"] = (optional(tool, "caching", dict, where) or {}).get("ttl")
    known = capability.config_schema["properties"] if key != MCP else ()
    config = {name: value for name, value in given.items() if name in known and value is not None}
    consume(tool, *(_SETTINGS[name] for name in config if name in _SETTINGS))
    consume(place, "type", *(config.keys() - _SETTINGS.keys()))
    try:
        if config:
            check_config(capability, config, by_operator=False)
    except InvalidConfig as error:
        raise BadRequest(f"{where.rstrip('.')}: {error}") from None
    return config


def fit_tools(body: Json, features: RequestedFeatures, plan: Plan) -> list[str]:
    """Leave nothing that depends on a tool that is gone, or on a version that the host lacks."""
    tools, lost = body.get("tools") or [], []
    if TOOL_SEARCH in features.wanted and TOOL_SEARCH not in plan.active:
        tools = [without(tool, "defer_loading") for tool in tools]
    if CODE in features.wanted and CODE not in plan.active:
        tools = [without(tool, "allowed_callers") if is_function(tool) else tool for tool in tools]
    version = plan.target.abilities.tool_versions.get(SEARCH)
    if version and any(_is_later_search(tool, version) for tool in tools):
        lost.append("web_search_version")
        tools = [
            without(tool, "allowed_callers", "response_inclusion") | {"type": version}
            if _is_later_search(tool, version)
            else tool
            for tool in tools
        ]
    choice = body.get("tool_choice") or {}
    if choice.get("type") == "tool" and all(tool.get("name") != choice["name"] for tool in tools):
        lost.append("tool_choice")
    if tools:
        body["tools"] = tools
    if not tools or "tool_choice" in lost:
        body.pop("tool_choice", None)
    return lost


def _is_later_search(tool: Json, version: str) -> bool:
    kind: str = tool.get("type") or ""
    return kind.startswith("web_search") and kind > version
