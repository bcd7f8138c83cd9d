"""How likely each token of an answer was."""

from collections.abc import Callable

from capabilities.catalog.openai.shared import CHAT, RESPONSES, renamed
from capabilities.catalog.properties import number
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
from capabilities.verdicts import conflict


def _logprobs(**switch: object) -> Callable[[BuildContext], Fragment]:
    return lambda context: Fragment(switch | renamed(context.config, top_logprobs="topLogprobs"))


def _gemini(context: BuildContext) -> Fragment:
    asked = {"responseLogprobs": True} | renamed(context.config, logprobs="topLogprobs")
    return Fragment({"generationConfig": asked})


def _not_while_reasoning(context: ConflictContext) -> None:
    if context.reasoning and context.target.family == "openai":
        can_stop = "none" in context.abilities.efforts
        raise conflict(
            f"{context.target.model} gives no log probabilities while it reasons.",
            "Set Reasoning Effort to “none”." if can_stop else "Use a model that does not reason.",
        )


LOGPROBS = Capability(
    key="logprobs",
    label="Log Probabilities",
    description="Returns how likely each token of the answer was.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANY,
    category="Output",
    config_schema=schema(
        topLogprobs=number("Alternatives", "For each token.", minimum=0, maximum=20)
        | {"x-narrow": "min"}
    ),
    wires={
        RESPONSES: _logprobs(include=["message.output_text.logprobs"]),
        CHAT: _logprobs(logprobs=True),
        "ollama": _logprobs(logprobs=True),
        "gemini": _gemini,
    },
    gives_way=_not_while_reasoning,
    triggers=Triggers(
        fields=(
            *("logprobs", "top_logprobs"),
            *("generationConfig.responseLogprobs", "generationConfig.logprobs"),
        ),
        entries=(("include", "message.output_text.logprobs"),),
    ),
)
