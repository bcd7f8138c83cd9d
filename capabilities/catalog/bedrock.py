"""Options for how Amazon Bedrock screens and schedules a request, whatever the model.

They are written as Converse has them. For Invoke, the vendor moves them into headers.
"""

from collections.abc import Mapping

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
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason

_WIRES = ("bedrock-converse", "anthropic")
_GUARDRAIL = r"^([a-z0-9]+|arn:aws(-[a-z-]+)?:bedrock:[a-z0-9-]{1,20}:\d{12}:guardrail/[a-z0-9]+)$"


def _guardrail(context: BuildContext) -> Fragment:
    if "guardrailId" not in context.config:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Guardrail needs a guardrail's id; a switch alone is not enough.",
            "Fill in its id or ARN, from the Bedrock console.",
        )
    # The instance's guardrail keeps its own version, or an author could choose a laxer one.
    gate = context.target.gates.get(GUARDRAIL.key)
    config = gate.config if gate and gate.config.get("guardrailId") else context.config
    named = {
        "guardrailIdentifier": config["guardrailId"],
        "guardrailVersion": config.get("guardrailVersion") or "DRAFT",
    }
    return Fragment({"guardrailConfig": named})


GUARDRAIL = Capability(
    key="bedrock-guardrail",
    label="Guardrail",
    description="Screens the prompt and the answer. One set on the instance applies to every call.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.BEDROCK,
    category="Safety",
    config_schema=schema(
        guardrailId=text("Guardrail", "Its id or ARN.", pattern=_GUARDRAIL),
        guardrailVersion=text("Version", "If empty: DRAFT.", pattern=r"^([1-9]\d{0,7}|DRAFT)$"),
    ),
    wires=dict.fromkeys(_WIRES, _guardrail),
    imposed_by="guardrailId",
    triggers=Triggers(fields=("guardrailConfig",)),
)

SERVICE_TIER = Capability(
    key="bedrock-service-tier",
    label="Service Tier",
    description="Trades price against speed: flex is cheaper and slower, priority the reverse.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.BEDROCK,
    category="Cost",
    options=("default", "flex", "priority", "reserved"),
    wires=dict.fromkeys(
        _WIRES, lambda context: Fragment({"serviceTier": {"type": context.config["value"]}})
    ),
    triggers=Triggers(fields=("serviceTier",)),
)

LATENCY = Capability(
    key="bedrock-latency",
    label="Optimised Latency",
    description="Answers sooner at a higher price, for the models and regions that offer it.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.BEDROCK,
    category="Cost",
    wires=dict.fromkeys(
        _WIRES, lambda _: Fragment({"performanceConfig": {"latency": "optimized"}})
    ),
    triggers=Triggers(fields=("performanceConfig",)),
)

FIELDS = ("guardrailConfig", "serviceTier", "performanceConfig")
# In Invoke's body, it has a guardrail screen only the parts of a prompt that are tagged.
GUARDED_PARTS = "amazon-bedrock-guardrailConfig"


def asked_tier(active: Mapping[str, Json]) -> str:
    """The name that the call is priced under, if Bedrock runs it as it was asked to."""
    return (
        "optimized" if LATENCY.key in active else active.get(SERVICE_TIER.key, {}).get("value", "")
    )
