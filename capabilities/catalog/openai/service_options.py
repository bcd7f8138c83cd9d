"""Options for how the provider screens, schedules and stores a request."""

from capabilities.catalog.openai.shared import CHAT, RESPONSES, renamed
from capabilities.catalog.properties import text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    Fragment,
    Kind,
    Provider,
    Triggers,
    no_fragment,
    schema,
)
from capabilities.verdicts import Obstacle, Reason

MODERATION_MODEL = "omni-moderation-latest"

MODERATION = Capability(
    key="moderation",
    label="Moderation Pre-filter",
    description="Checks each new message and its images. A flagged one never reaches the model.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Safety",
    config_schema=schema(model=text("Moderation model", default=MODERATION_MODEL)),
    wires=dict.fromkeys((RESPONSES, CHAT), no_fragment),
    triggers=Triggers(fields=("moderation",)),
)

SAFETY_IDENTIFIER = Capability(
    key="safety-identifier",
    label="Safety Identifier",
    description="Sends a hash of the end user, so that abuse is traced to one person.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Safety",
    wires=dict.fromkeys((RESPONSES, CHAT), no_fragment),
    triggers=Triggers(fields=("safety_identifier", "user")),
)


def _tier(context: BuildContext) -> Fragment:
    tier = context.config["value"]
    if tier == "ultrafast" and context.target.wire == CHAT:
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"The {CHAT} protocol has no tier “ultrafast”.",
            f"Change the wire of “{context.target.title}” to {RESPONSES}.",
            on_instance=True,
        )
    return Fragment({"service_tier": tier})


def _store(context: BuildContext) -> Fragment:
    return Fragment({"store": True, **renamed(context.config, metadata="metadata")})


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
    description="OpenAI keeps each request and its answer. Without this it is told not to. On any "
    "vendor, a veto also keeps Turing's gateway from storing replies.",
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
