"""Services beside the web that Gemini calls: Google Maps, and an MCP server."""

from capabilities.catalog.properties import REMOTE_MCP, require_server_url, text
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


def _degrees(title: str, most: int) -> Json:
    about = "Of the place that “near me” means."
    return text(title, about) | {"type": "number", "minimum": -most, "maximum": most}


def _maps(context: BuildContext) -> Fragment:
    place, where = context.given("latitude", "longitude"), context.given("languageCode")
    if len(place) == 1:
        raise conflict("A place needs both a latitude and a longitude.", "Give both, or neither.")
    if place:
        where["latLng"] = place
    config = {"toolConfig": {"retrievalConfig": where}} if where else {}
    return Fragment({"tools": [{"googleMaps": {}}], **config})


GOOGLE_MAPS = Capability(
    key="gemini-google-maps",
    label="Google Maps",
    description="Gemini looks up places on Google Maps and cites them.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="maps",
    config_schema=schema(
        latitude=_degrees("Latitude", 90),
        longitude=_degrees("Longitude", 180),
        languageCode=text("Language", "Of the results, such as en-US."),
    ),
    wires={"gemini": _maps},
    triggers=Triggers(tool_types=("googleMaps", "google_maps")),
)


def _remote_mcp(context: BuildContext) -> Fragment:
    config = context.config
    require_server_url(context)
    if config.get("allowedTools"):
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            "Gemini cannot keep to some of a server's tools, so Remote MCP is withheld.",
            "Clear “Allowed tools”, or attach the server to the agent, so that Turing calls it.",
            on_instance=context.by_operator(MCP.key, "allowedTools"),
        )
    transport: Json = {"url": config["serverUrl"]}
    if token := config.get("authToken"):
        transport["headers"] = {"Authorization": f"Bearer {token}"}
    server = {"name": config.get("serverLabel", "remote"), "streamableHttpTransport": transport}
    return Fragment({"tools": [{"mcpServers": [server]}]})


MCP = Capability(
    key="gemini-mcp",
    label="Remote MCP",
    description="Google calls the tools of a public MCP server, without asking for approval.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Integrations",
    function="remote_mcp",
    config_schema=schema(**REMOTE_MCP),
    wires={"gemini": _remote_mcp},
    triggers=Triggers(tool_types=("mcpServers", "mcp_servers")),
)
