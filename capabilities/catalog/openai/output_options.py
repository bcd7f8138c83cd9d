"""Options that change what comes back with an answer, or how fast."""

from capabilities.catalog.openai.shared import CHAT, RESPONSES
from capabilities.catalog.properties import text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    ConflictContext,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.verdicts import Obstacle, Reason, conflict


def _summary(context: BuildContext) -> Fragment:
    if context.abilities.reasoning == "none":
        raise Obstacle(
            Reason.MODEL_UNSUPPORTED,
            f"{context.target.model} has no reasoning to summarise.",
            "Use a reasoning model, or correct the instance's model rules.",
            on_instance=True,
        )
    return Fragment({"reasoning": {"summary": context.config["value"]}})


def _needs_reasoning(context: ConflictContext) -> None:
    if not context.reasoning:
        raise conflict(
            "Reasoning is off, so there is nothing to summarise.",
            "Set Reasoning Effort to “low” or higher.",
        )


def _prediction(context: BuildContext) -> Fragment:
    if "content" not in context.config:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Predicted Outputs needs the expected text; a switch alone is not enough.",
            'Set the option to {"content": "…"} in the agent\'s Request Options.',
        )
    return Fragment({"prediction": {"type": "content", "content": context.config["content"]}})


def _prediction_gives_way(context: ConflictContext) -> None:
    capped = context.ask.sampling.max_output_tokens is not None
    clashes = {
        "tools": context.own_tools or context.native_tools,
        "log probabilities": "logprobs" in context.active,
        "an output limit": capped and context.abilities.max_tokens_field == "max_completion_tokens",
    }
    if found := " and ".join(name for name, present in clashes.items() if present):
        raise conflict(
            f"{context.target.vendor} refuses a prediction beside {found}.",
            f"Use it in an agent without {found}.",
        )


REASONING_SUMMARY = Capability(
    key="reasoning-summary",
    label="Reasoning Summary",
    description="Shows a summary of the model's reasoning. Every reasoning model takes “auto”.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Reasoning",
    options=("auto", "concise", "detailed"),
    wires={RESPONSES: _summary},
    gives_way=_needs_reasoning,
    triggers=Triggers(fields=("reasoning.summary", "reasoning.generate_summary")),
)

PREDICTED_OUTPUTS = Capability(
    key="predicted-outputs",
    label="Predicted Outputs",
    description="Speeds up an answer that is mostly known. Tokens predicted wrongly are billed.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.OPENAI,
    category="Output",
    config_schema=schema(content=text("Expected text", "Such as the file being edited.")),
    wires={CHAT: _prediction},
    gives_way=_prediction_gives_way,
    triggers=Triggers(fields=("prediction",)),
)
