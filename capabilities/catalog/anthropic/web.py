"""Web search and web fetch, which Anthropic runs."""

from capabilities import domains
from capabilities.catalog.properties import COUNTRY, WEB_LIMITS, allowed_domains, number, text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    ConflictContext,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.messages import Json
from capabilities.verdicts import conflict

_LOCATION = {
    "country": COUNTRY,
    "region": text("Region"),
    "city": text("City"),
    "timezone": text("Time zone", "Such as America/Sao_Paulo."),
}


def _web_tool(context: BuildContext, name: str, basic_version: str, **fields: object) -> Fragment:
    key = f"anthropic-{name.replace('_', '-')}"
    version = context.abilities.tool_versions.get(key, basic_version)
    # Later versions filter results through code execution, and lose the citations, unless told.
    callers = None if version == basic_version else ["direct"]
    fields |= {"max_uses": context.config.get("maxUses"), "allowed_callers": callers}
    tool = {"type": version, "name": name, **_domain_list(context.config)}
    tool |= {field: value for field, value in fields.items() if value}
    return Fragment({"tools": [tool]}, names=(name,))


def _domain_list(config: Json) -> Json:
    """The tool's domain field. Claude takes an allowed or a blocked list, never both."""
    allowed, blocked = allowed_domains(config), config.get("blockedDomains", [])
    if not allowed:
        return {"blocked_domains": blocked} if blocked else {}
    if inside := [entry for entry in blocked if domains.covered(entry, allowed)]:
        raise conflict(
            f"Claude cannot block {inside[0]} inside a domain that is allowed.",
            "List only the allowed parts of that domain, or use blocked domains alone.",
        )
    return {"allowed_domains": allowed}


def _search(context: BuildContext) -> Fragment:
    place = context.given(*_LOCATION)
    location = place and {"type": "approximate", **place}
    return _web_tool(context, "web_search", "web_search_20250305", user_location=location)


def _fetch(context: BuildContext) -> Fragment:
    return _web_tool(
        context,
        "web_fetch",
        "web_fetch_20250910",
        max_content_tokens=context.config.get("maxContentTokens"),
        citations=context.config.get("citations") and {"enabled": True},
    )


def _fetch_gives_way(context: ConflictContext) -> None:
    if context.config.get("citations") and "structured-outputs" in context.active:
        raise conflict(
            "Claude cannot cite fetched pages while it follows a schema.",
            "Switch off Web Fetch's citations, or Structured Outputs.",
        )


WEB_SEARCH = Capability(
    key="anthropic-web-search",
    label="Web Search",
    description="Claude searches the web and cites what it finds.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Web",
    function="web_search",
    config_schema=schema(**WEB_LIMITS, **_LOCATION),
    wires={"anthropic": _search},
    triggers=Triggers(tool_types=("web_search",), betas=("web-search",)),
)

WEB_FETCH = Capability(
    key="anthropic-web-fetch",
    label="Web Fetch",
    description="Claude reads a page or PDF whose URL is in the conversation.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Web",
    function="web_fetch",
    config_schema=schema(
        **WEB_LIMITS,
        maxContentTokens=number("Most tokens from a page") | {"x-narrow": "min"},
        citations={"type": "boolean", "title": "Citations", "description": "Cite fetched pages."},
    ),
    wires={"anthropic": _fetch},
    gives_way=_fetch_gives_way,
    triggers=Triggers(tool_types=("web_fetch",), betas=("web-fetch",)),
)
