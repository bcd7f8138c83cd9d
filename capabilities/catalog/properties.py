"""Config properties that mean the same to every vendor, and so survive translation."""

from capabilities import domains
from capabilities.descriptor import BuildContext
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason, conflict


def text(title: str, description: str = "", **rules: object) -> Json:
    return {"type": "string", "title": title, "description": description, **rules}


def number(title: str, description: str = "", minimum: int = 1, **rules: object) -> Json:
    return text(title, description) | {"type": "integer", "minimum": minimum, **rules}


def names(title: str, description: str = "", **rules: object) -> Json:
    items = {"type": "string", "minLength": 1}
    return text(title, description) | {"type": "array", "items": items, "maxItems": 200, **rules}


def _domains(title: str, description: str, narrow: str) -> Json:
    entry = {"type": "string", "pattern": r"^\s*(https?://)?(\*\.)?[\w-]+(\.[\w-]+)*\.?(/\S*)?\s*$"}
    return names(title, description) | {"items": entry, "format": "domains", "x-narrow": narrow}


WEB_LIMITS = {
    "maxUses": number("Most uses", "In one model call.") | {"x-narrow": "min"},
    "allowedDomains": _domains("Allowed domains", "Only these, with their subdomains.", "domains"),
    "blockedDomains": _domains("Blocked domains", "Never these, nor their subdomains.", "union"),
}

VECTOR_STORE_IDS = names("Store ids", "The provider's stores to search.") | {"x-narrow": "subset"}

ALWAYS_LOADED = names("Always loaded", "Tools that need no search, by name.") | {
    "x-narrow": "union"
}

START_URL = text("Start page", "What a new screen shows.", pattern=r"^https?://\S+$")

NEEDS_SANDBOX = "Install bubblewrap on the server, so that Turing has a sandbox."

REMOTE_MCP = {
    "serverUrl": text("Server URL", "The provider connects to it.", pattern=r"^https?://\S+$")
    | {"x-operator": True, "x-destination": True},
    "serverLabel": text("Server label", pattern=r"^[A-Za-z][A-Za-z0-9_-]*$") | {"x-operator": True},
    "authToken": text("Auth token", writeOnly=True),
    "allowedTools": names("Allowed tools", "Empty allows all.") | {"x-narrow": "subset"},
}


def allowed_domains(config: Json) -> list[str]:
    """The allowed domains that are not also blocked. Empty means that there is no list."""
    allowed, blocked = (config.get(name, []) for name in domains.LISTS)
    left = [entry for entry in allowed if not domains.covered(entry, blocked)]
    if allowed and not left:
        raise conflict(
            "Every allowed domain is also blocked.", "Allow a domain that is not blocked."
        )
    return left


def require_server_url(context: BuildContext) -> None:
    if "serverUrl" not in context.config:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Remote MCP has no server URL.",
            f"An operator can set it in the Capabilities section of “{context.target.title}”.",
            on_instance=True,
        )


COUNTRY = text("Country", "Two capitals, such as BR, for local results.", pattern=r"^([A-Z]{2})?$")
