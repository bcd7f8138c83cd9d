"""Moderation, which a call step runs, and the safety identifier, which the wires send."""

from capabilities.catalog.openai.shared import CHAT, RESPONSES
from capabilities.catalog.properties import text
from capabilities.descriptor import Capability, Kind, Provider, Triggers, no_fragment, schema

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
