"""Web search and web fetch, which Anthropic runs."""

from capabilities import domains
from capabilities.catalog.properties import WEB_LIMITS, allowed_domains, number, text
from capabilities.descriptor import (
    Capability,
    Fragment,
    Kind,
    Mix,
    Provider,
    Setting,
    Triggers,
    schema,
)
from capabilities.messages import Json
from capabilities.verdicts import conflict

_LOCATION = {
    "country": text("Country", "Two letters, such as BR.", pattern="^[A-Z]{2}$"),
    "region": text("Region"),
    "city": text("City"),
    "timezone": text("Time zone", "Such as America/Sao_Paulo."),
}


def _web_tool(setting: Setting, name: str, basic_version: str, **fields: object) -> Fragment:
    key = f"anthropic-{name.replace('_', '-')}"
    version = setting.abilities.tool_versions.get(key, basic_version)
    # Later versions filter results through code execution, and lose the citations, unless told.
    callers = None if version == basic_version else ["direct"]
    fields |= {"max_uses": setting.config.get("maxUses"), "allowed_callers": callers}
    tool = {"type": version, "name": name, **_domain_list(setting.config)}
    tool |= {field: value for field, value in fields.items() if value}
    return Fragment({"tools": [tool]}, names=(name,))


def _domain_list(config: Json) -> Json:
    """Claude takes one list or the other, so the blocked are taken out of the allowed."""
    allowed, blocked = allowed_domains(config), config.get("blockedDomains", [])
    if not allowed:
        return {"blocked_domains": blocked} if blocked else {}
    if inside := [entry for entry in blocked if domains.covered(entry, allowed)]:
        raise conflict(
            f"Claude cannot block {inside[0]} inside a domain that is allowed.",
            "List only the allowed parts of that domain, or use blocked domains alone.",
        )
    return {"allowed_domains": allowed}


def _search(setting: Setting) -> Fragment:
    place = setting.given(*_LOCATION)
    location = place and {"type": "approximate", **place}
    return _web_tool(setting, "web_search", "web_search_20250305", user_location=location)


def _fetch(setting: Setting) -> Fragment:
    return _web_tool(
        setting,
        "web_fetch",
        "web_fetch_20250910",
        max_content_tokens=setting.config.get("maxContentTokens"),
        citations=setting.config.get("citations") and {"enabled": True},
    )


def _fetch_gives_way(mix: Mix) -> None:
    if mix.config.get("citations") and "structured-outputs" in mix.active:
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
