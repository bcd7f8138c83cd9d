"""Options for how Google screens and schedules a request."""

from capabilities.catalog.properties import text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.verdicts import Obstacle, Reason

# By their names in the config.
HARMS = {
    "harassment": "HARM_CATEGORY_HARASSMENT",
    "hateSpeech": "HARM_CATEGORY_HATE_SPEECH",
    "sexuallyExplicit": "HARM_CATEGORY_SEXUALLY_EXPLICIT",
    "dangerousContent": "HARM_CATEGORY_DANGEROUS_CONTENT",
}
THRESHOLDS = [
    *("BLOCK_LOW_AND_ABOVE", "BLOCK_MEDIUM_AND_ABOVE", "BLOCK_ONLY_HIGH"),
    *("BLOCK_NONE", "OFF"),
]


def _safety(context: BuildContext) -> Fragment:
    if not (chosen := context.given(*HARMS)):
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Safety Settings needs a threshold; a switch alone is not enough.",
            "Choose one for a kind of harm in the Safety Settings.",
        )
    settings = [{"category": HARMS[name], "threshold": level} for name, level in chosen.items()]
    return Fragment({"safetySettings": settings})


SAFETY_SETTINGS = Capability(
    key="gemini-safety-settings",
    label="Safety Settings",
    description="How likely a harm must be for Google to block a prompt or an answer.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.GEMINI,
    category="Safety",
    config_schema=schema(
        harassment=text("Harassment", enum=THRESHOLDS),
        hateSpeech=text("Hate speech", enum=THRESHOLDS),
        sexuallyExplicit=text("Sexually explicit", enum=THRESHOLDS),
        dangerousContent=text("Dangerous content", enum=THRESHOLDS),
    ),
    wires={"gemini": _safety},
    triggers=Triggers(fields=("safetySettings",)),
)

SERVICE_TIER = Capability(
    key="gemini-service-tier",
    label="Service Tier",
    description="Trades price against speed: flex is cheaper and slower, priority the reverse.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.GEMINI,
    category="Cost",
    options=("standard", "flex", "priority"),
    wires={"gemini": lambda context: Fragment({"serviceTier": context.config["value"]})},
    triggers=Triggers(fields=("serviceTier",)),
)
