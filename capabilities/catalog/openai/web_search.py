"""Web search, by OpenAI and by the hosts that speak its protocols."""

from capabilities import domains
from capabilities.catalog.openai.shared import CHAT, RESPONSES, refuse_minimal_effort, spelled
from capabilities.catalog.properties import WEB_LIMITS, text
from capabilities.descriptor import Capability, Fragment, Kind, Provider, Setting, Triggers, schema
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason, conflict

KEY = "openai-web-search"
# `Abilities.tool_versions` names these where search is not OpenAI's Responses tool.
SEARCH_MODEL = "web_search_options"  # built into a Chat Completions model, with no filters
SONAR = "search_domain_filter"  # either domain list, and no cap on uses

MOST_DOMAINS, MOST_SONAR_DOMAINS = 100, 20
OTHER_BUILT_INS = (
    *("openai-code-interpreter", "openai-image-generation"),
    *("openai-file-search", "openai-mcp"),
)


def _responses(setting: Setting) -> Fragment:
    config = setting.config
    tool = {"type": "web_search", **_options(setting)}
    if location := _location(config):
        tool["user_location"] = {"type": "approximate", **location}
    body: Json = {"tools": [tool], "include": ["web_search_call.action.sources"]}
    if _version(setting) == SONAR:
        return Fragment(body, names=("web_search",), caveat=_uncapped(setting))
    body |= spelled(config, max_tool_calls="maxUses")
    return Fragment(body, names=("web_search",), caveat=_shared_cap(setting))


def _chat(setting: Setting) -> Fragment:
    if _version(setting) not in (SEARCH_MODEL, SONAR):
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"{setting.target.model} cannot search the web over the {CHAT} protocol.",
            f"Change the wire of “{setting.target.title}” to {RESPONSES}.",
            on_instance=True,
        )
    options = _options(setting)
    if "filters" in options and _version(setting) == SEARCH_MODEL:
        raise _cannot_limit(setting, "takes no domain list", f"Use the wire {RESPONSES}.")
    if location := _location(setting.config):
        options["user_location"] = {"type": "approximate", "approximate": location}
    return Fragment({"web_search_options": options}, caveat=_uncapped(setting))


def _version(setting: Setting) -> str:
    return setting.abilities.tool_versions.get(KEY, "")


def _options(setting: Setting) -> Json:
    options = spelled(setting.config, search_context_size="contextSize")
    filters = _filters(setting)
    return options | {"filters": filters} if filters else options


def _location(config: Json) -> Json:
    return spelled(config, country="country", region="region", city="city")


def _filters(setting: Setting) -> Json:
    allowed = setting.config.get("allowedDomains", [])
    blocked = setting.config.get("blockedDomains", [])
    sonar = _version(setting) == SONAR
    if allowed:
        allowed = [entry for entry in allowed if not domains.covered(entry, blocked)]
        if not allowed:
            raise conflict("Every allowed domain is also blocked.", "Correct the domain lists.")
        blocked = [entry for entry in blocked if domains.intersect([entry], allowed)]
    if blocked and (allowed or not sonar):
        fix = "List only allowed domains, with none blocked inside them."
        raise _cannot_limit(setting, f"cannot block {blocked[0]}", fix)
    if any("/" in entry for entry in allowed + blocked):
        raise _cannot_limit(setting, "cannot limit a search to a path", "List whole domains.")
    most = MOST_SONAR_DOMAINS if sonar else MOST_DOMAINS
    if len(allowed + blocked) > most:
        raise _cannot_limit(setting, f"takes at most {most} domains", "Shorten the list.")
    lists = {"allowed_domains": allowed, "blocked_domains": blocked}
    return {name: entries for name, entries in lists.items() if entries}


def _cannot_limit(setting: Setting, why: str, fix: str) -> Obstacle:
    gate = setting.target.gates.get(KEY)
    lists = ("allowedDomains", "blockedDomains")
    return Obstacle(
        Reason.VENDOR_UNSUPPORTED,
        f"Web search on {setting.target.vendor} {why}, so it is withheld.",
        fix,
        on_instance=bool(gate and any(gate.config.get(name) for name in lists)),
    )


def _uncapped(setting: Setting) -> Obstacle | None:
    if "maxUses" not in setting.config:
        return None
    return Obstacle(
        Reason.VENDOR_UNSUPPORTED,
        f"{setting.target.model} decides how often to search: “Most uses” has no effect.",
        "Clear “Most uses” in the Web Search settings.",
    )


def _shared_cap(setting: Setting) -> Obstacle | None:
    picks, gates = setting.ask.picks, setting.target.gates
    others = OTHER_BUILT_INS if picks is None else picks
    sharing = [k for k in OTHER_BUILT_INS if k in others and k in gates and gates[k].enabled]
    if "maxUses" not in setting.config or not sharing:
        return None
    return conflict(
        f"OpenAI has one cap for all built-in tools, so any use of {' or '.join(sharing)} also "
        f"counts towards the {setting.config['maxUses']} searches.",
        "Raise or clear “Most uses” in the Web Search settings.",
    )


WEB_SEARCH = Capability(
    key=KEY,
    label="Web Search",
    description="The provider searches the web, and the answer cites its sources.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Web",
    function="web_search",
    config_schema=schema(
        **WEB_LIMITS,
        contextSize=text("Context size", "How much is read.", enum=["low", "medium", "high"]),
        country=text("Country", "Two capitals, for local results.", pattern=r"^([A-Z]{2})?$"),
        region=text("Region"),
        city=text("City"),
    ),
    wires={RESPONSES: _responses, CHAT: _chat},
    gives_way=refuse_minimal_effort,
    triggers=Triggers(
        tool_types=("web_search", "fetch_url"), fields=("web_search_options", "preset")
    ),
)
