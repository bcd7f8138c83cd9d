"""Options for how the provider schedules a request, and whether it keeps it."""

from capabilities.catalog.openai.shared import CHAT, RESPONSES, spelled
from capabilities.descriptor import Capability, Fragment, Kind, Provider, Setting, Triggers, schema
from capabilities.verdicts import Obstacle, Reason


def _tier(setting: Setting) -> Fragment:
    tier = setting.config["value"]
    if tier == "ultrafast" and setting.target.wire == CHAT:
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"The {CHAT} protocol has no tier “ultrafast”.",
            f"Change the wire of “{setting.target.title}” to {RESPONSES}.",
            on_instance=True,
        )
    return Fragment({"service_tier": tier})


def _store(setting: Setting) -> Fragment:
    return Fragment({"store": True, **spelled(setting.config, metadata="metadata")})


SERVICE_TIER = Capability(
    key="service-tier",
    label="Service Tier",
    description="Trades price against speed: flex is cheaper and slower, priority the reverse.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Cost",
    options=("auto", "default", "flex", "priority", "scale", "fast", "ultrafast"),
    wires=dict.fromkeys((RESPONSES, CHAT), _tier),
    triggers=Triggers(fields=("service_tier",)),
)

STORED_COMPLETIONS = Capability(
    key="stored-completions",
    label="Stored Completions",
    description="The provider keeps each request and its answer. Without this it is told not to.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Context",
    config_schema=schema(
        metadata={
            "type": "object",
            "title": "Metadata",
            "description": "Up to 16 labels to find them by.",
            "maxProperties": 16,
            "propertyNames": {"maxLength": 64},
            "additionalProperties": {"type": "string", "maxLength": 512},
        }
    ),
    wires=dict.fromkeys((RESPONSES, CHAT), _store),
    triggers=Triggers(fields=("store", "conversation", "storage_routing")),
)

BACKGROUND = Capability(
    key="openai-background",
    label="Background Mode",
    description="A long answer survives a broken connection. The provider stores it.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Context",
    wires={RESPONSES: lambda _: Fragment({"background": True, "store": True})},
    implies=("stored-completions",),
    triggers=Triggers(fields=("background", "background_options")),
)
