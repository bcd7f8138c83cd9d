"""Google Search and URL Context."""

from capabilities.catalog.properties import WEB_LIMITS
from capabilities.descriptor import Capability, Fragment, Kind, Provider, Setting, Triggers, schema
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason

# What `Abilities.tool_versions` holds for the search on a host that takes `excludeDomains`.
SEARCH_WITH_EXCLUSIONS = "exclude_domains"


def _search(setting: Setting) -> Fragment:
    blocked = setting.config.get("blockedDomains")
    if setting.config.get("allowedDomains"):
        raise _unenforceable(GOOGLE_SEARCH, "allowedDomains", setting)
    if not blocked:
        return _fragment({"googleSearch": {}}, GOOGLE_SEARCH, setting)
    if setting.abilities.tool_versions.get(GOOGLE_SEARCH.key) != SEARCH_WITH_EXCLUSIONS:
        raise _unenforceable(GOOGLE_SEARCH, "blockedDomains", setting)
    # It excludes whole sites only, which errs on the side of the limit.
    sites = list(dict.fromkeys(entry.partition("/")[0] for entry in blocked))
    return _fragment({"googleSearch": {"excludeDomains": sites}}, GOOGLE_SEARCH, setting)


def _url_context(setting: Setting) -> Fragment:
    for limit in ("allowedDomains", "blockedDomains"):
        if setting.config.get(limit):
            raise _unenforceable(URL_CONTEXT, limit, setting)
    return _fragment({"urlContext": {}}, URL_CONTEXT, setting)


def _fragment(tool: Json, capability: Capability, setting: Setting) -> Fragment:
    caveat = None
    if "maxUses" in setting.config:
        caveat = Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"Gemini cannot cap how often it uses {capability.label}, so maxUses has no effect.",
            "Remove maxUses, or use a vendor that honours it.",
            on_instance=setting.by_operator(capability.key, "maxUses"),
        )
    return Fragment({"tools": [tool]}, caveat=caveat)


def _unenforceable(capability: Capability, limit: str, setting: Setting) -> Obstacle:
    return Obstacle(
        Reason.VENDOR_UNSUPPORTED,
        f"{capability.label} on {setting.target.vendor} cannot honour {limit}, so it is withheld.",
        f"Remove {limit}, or pick Turing's own tool for this job, which honours it.",
        on_instance=setting.by_operator(capability.key, limit),
    )


GOOGLE_SEARCH = Capability(
    key="gemini-google-search",
    label="Google Search",
    description="Gemini searches Google and cites its sources. It cannot keep to allowed domains, "
    "and avoids blocked ones only on Vertex AI: a list that it cannot honour withholds it.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="web_search",
    config_schema=schema(**WEB_LIMITS),
    wires={"gemini": _search},
    triggers=Triggers(tool_types=("googleSearch", "google_search", "enterpriseWebSearch")),
)

URL_CONTEXT = Capability(
    key="gemini-url-context",
    label="URL Context",
    description="Gemini reads the pages that a message links to. A domain list withholds it, "
    "and binds Turing's Web Crawler instead.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="web_fetch",
    config_schema=schema(**WEB_LIMITS),
    wires={"gemini": _url_context},
    triggers=Triggers(tool_types=("urlContext", "url_context")),
)
