"""Web search, by OpenAI and by the hosts that speak its protocols."""

from capabilities import domains
from capabilities.catalog.openai.shared import CHAT, RESPONSES, refuse_minimal_effort, renamed
from capabilities.catalog.properties import COUNTRY, WEB_LIMITS, allowed_domains, text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason, conflict

KEY = "openai-web-search"
# `Abilities.tool_versions` names these where search is not OpenAI's Responses tool.
SEARCH_MODEL = "web_search_options"  # built into a Chat Completions model, with no filters
SONAR = "search_domain_filter"  # either domain list, and no cap on uses

MOST_DOMAINS, MOST_SONAR_DOMAINS = 100, 20
_LOCATION = ("country", "region", "city", "timezone")
OTHER_BUILT_INS = (
    *("openai-code-interpreter", "openai-image-generation"),
    *("openai-file-search", "openai-mcp", "openai-hosted-shell"),
)


def _responses(context: BuildContext) -> Fragment:
    config = context.config
    tool = {"type": "web_search", **_options(context)}
    if location := context.given(*_LOCATION):
        tool["user_location"] = {"type": "approximate", **location}
    body: Json = {"tools": [tool], "include": ["web_search_call.action.sources"]}
    if _version(context) == SONAR:
        return Fragment(body, names=("web_search",), caveat=_uncapped(context))
    body |= renamed(config, max_tool_calls="maxUses")
    return Fragment(body, names=("web_search",), caveat=_shared_cap(context))


def _chat(context: BuildContext) -> Fragment:
    if _version(context) not in (SEARCH_MODEL, SONAR):
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"{context.target.model} cannot search the web over the {CHAT} protocol.",
            f"Change the wire of “{context.target.title}” to {RESPONSES}.",
            on_instance=True,
        )
    options = _options(context)
    if "filters" in options and _version(context) == SEARCH_MODEL:
        raise _cannot_limit(context, "takes no domain list", f"Use the wire {RESPONSES}.")
    if location := context.given(*_LOCATION):
        options["user_location"] = {"type": "approximate", "approximate": location}
    return Fragment({"web_search_options": options}, caveat=_uncapped(context))


def _version(context: BuildContext) -> str:
    return context.abilities.tool_versions.get(KEY, "")


def _options(context: BuildContext) -> Json:
    options = renamed(context.config, search_context_size="contextSize")
    filters = _filters(context)
    return options | {"filters": filters} if filters else options


def _filters(context: BuildContext) -> Json:
    allowed = allowed_domains(context.config)
    blocked = context.config.get("blockedDomains", [])
    sonar = _version(context) == SONAR
    if allowed:
        blocked = [entry for entry in blocked if domains.intersect([entry], allowed)]
    if blocked and (allowed or not sonar):
        fix = "List only allowed domains, with none blocked inside them."
        raise _cannot_limit(context, f"cannot block {blocked[0]}", fix)
    if any("/" in entry for entry in allowed + blocked):
        raise _cannot_limit(context, "cannot limit a search to a path", "List whole domains.")
    most = MOST_SONAR_DOMAINS if sonar else MOST_DOMAINS
    if len(allowed + blocked) > most:
        raise _cannot_limit(context, f"takes at most {most} domains", "Shorten the list.")
    lists = {"allowed_domains": allowed, "blocked_domains": blocked}
    return {name: entries for name, entries in lists.items() if entries}


def _cannot_limit(context: BuildContext, why: str, fix: str) -> Obstacle:
    return Obstacle(
        Reason.VENDOR_UNSUPPORTED,
        f"Web search on {context.target.vendor} {why}, so it is withheld.",
        fix,
        on_instance=context.by_operator(KEY, *domains.LISTS),
    )


def _uncapped(context: BuildContext) -> Obstacle | None:
    if "maxUses" not in context.config:
        return None
    return Obstacle(
        Reason.VENDOR_UNSUPPORTED,
        f"{context.target.model} decides how often to search: “Most uses” has no effect.",
        "Clear “Most uses” in the Web Search settings.",
    )


def _shared_cap(context: BuildContext) -> Obstacle | None:
    picks, gates = context.ask.picks, context.target.gates
    others = OTHER_BUILT_INS if picks is None else picks
    sharing = [k for k in OTHER_BUILT_INS if k in others and k in gates and gates[k].enabled]
    if "maxUses" not in context.config or not sharing:
        return None
    return conflict(
        f"OpenAI has one cap for all built-in tools, so any use of {' or '.join(sharing)} also "
        f"counts towards the {context.config['maxUses']} searches.",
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
        country=COUNTRY,
        region=text("Region"),
        city=text("City"),
        timezone=text("Time zone", "Such as America/Sao_Paulo."),
    ),
    wires={RESPONSES: _responses, CHAT: _chat},
    gives_way=refuse_minimal_effort,
    triggers=Triggers(
        tool_types=("web_search", "fetch_url"), fields=("web_search_options", "preset")
    ),
)
