"""Options for how hard OpenAI's models reason, and for what is kept of a long conversation."""

from collections.abc import Callable

from capabilities.catalog.openai.shared import CHAT, RESPONSES, renamed
from capabilities.catalog.properties import number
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


def _reasoning(field: str) -> Callable[[BuildContext], Fragment]:
    def build(context: BuildContext) -> Fragment:
        if context.abilities.reasoning == "none":
            raise Obstacle(
                Reason.MODEL_UNSUPPORTED,
                f"{context.target.model} does not reason, so it has no reasoning {field}.",
                "Use a reasoning model, or correct the instance's model rules.",
                on_instance=True,
            )
        return Fragment({"reasoning": {field: context.config["value"]}})

    return build


REASONING_MODE = Capability(
    key="reasoning-mode",
    label="Reasoning Mode",
    description="In “pro” the model does more work for each answer, and bills more tokens.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Reasoning",
    options=("standard", "pro"),
    wires={RESPONSES: _reasoning("mode")},
    triggers=Triggers(fields=("reasoning.mode",)),
)

REASONING_CONTEXT = Capability(
    key="reasoning-context",
    label="Reasoning Context",
    description="Whether the model rereads its reasoning from earlier turns, as input tokens.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Reasoning",
    options=("auto", "current_turn", "all_turns"),
    wires={RESPONSES: _reasoning("context")},
    triggers=Triggers(fields=("reasoning.context",)),
)


def _compaction(context: BuildContext) -> Fragment:
    entry = {"type": "compaction", **renamed(context.config, compact_threshold="triggerTokens")}
    return Fragment({"context_management": [entry]})


COMPACTION = Capability(
    key="openai-compaction",
    label="Compaction",
    description="OpenAI condenses a long conversation, and the model goes on from that.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Context",
    config_schema=schema(triggerTokens=number("Start at", "Tokens in the conversation.", 1000)),
    wires={RESPONSES: _compaction},
    triggers=Triggers(fields=("context_management",)),
)

# What `Abilities.tool_versions` holds for a model from before `prompt_cache_options`.
DAY_ONLY = "prompt_cache_retention"


def _retention(context: BuildContext) -> Fragment:
    if context.config["value"] == "24h":
        return Fragment({"prompt_cache_retention": "24h"})
    target = context.target
    if target.wire == CHAT or context.abilities.tool_versions.get(CACHE_RETENTION.key) == DAY_ONLY:
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED if target.wire == CHAT else Reason.MODEL_UNSUPPORTED,
            f"{target.model} has no twelve-hour cache on the {target.wire} protocol.",
            f"Choose “24h”, or use GPT-5.6 or later on {RESPONSES}.",
        )
    return Fragment({"prompt_cache_options": {"ttl": "12h"}})


CACHE_RETENTION = Capability(
    key="openai-cache-retention",
    label="Cache Retention",
    description="Keeps a cached prompt longer: at least 12 hours, whose writes cost more, or up "
    "to 24.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Cost",
    options=("12h", "24h"),
    wires=dict.fromkeys((RESPONSES, CHAT), _retention),
    implies=("prompt-caching",),
    triggers=Triggers(fields=("prompt_cache_retention", "prompt_cache_options.ttl")),
)
