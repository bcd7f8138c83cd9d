"""A gateway client's parameters that need no gate, and where each protocol has them.

They are no part of a Plan, which is cached: a seed may differ on every request.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

SEED, TOP_K, LOGIT_BIAS, VERBOSITY = "random-seed", "top-k", "logit-bias", "verbosity"
PRESENCE, FREQUENCY = "presence-penalty", "frequency-penalty"
ONE_CALL, JSON_MODE = "one-call-at-a-time", "json-object"
IN_MEMORY = "in-memory-cache"
# These are settings of a tool or of an image.
STRICT, OUTPUT_SCHEMA, CUSTOM = "strict-tools", "tool-output-schemas", "custom-tools"
DETAIL, ORIGINAL_DETAIL = "image-detail", "original-image-detail"

PENALTIES = frozenset({PRESENCE, FREQUENCY})


class Given(NamedTuple):
    """A parameter's value, and the client's own name for it."""

    name: str
    value: Any


@dataclass(frozen=True)
class Parameter:
    kind: Any
    paths: Mapping[str, str]  # dotted, by wire id
    usual: Any = None  # the value that means the same as leaving it out
    samples: bool = False  # whether it is refused wherever a temperature is
    negated_on: str = ""  # the wire whose switch says the opposite


def _penalty(name: str) -> Parameter:
    paths = dict.fromkeys(("openai-chat", "openai-responses"), f"{name}_penalty")
    paths |= {"gemini": f"generationConfig.{name}Penalty", "ollama": f"options.{name}_penalty"}
    return Parameter(Annotated[float, Meta(ge=-2, le=2)], paths, usual=0, samples=True)


PARAMETERS = {
    SEED: Parameter(
        int, {"openai-chat": "seed", "gemini": "generationConfig.seed", "ollama": "options.seed"}
    ),
    TOP_K: Parameter(
        int,
        {
            "openai-chat": "top_k",
            "anthropic": "top_k",
            "bedrock-converse": "additionalModelRequestFields.top_k",
            "gemini": "generationConfig.topK",
            "ollama": "options.top_k",
        },
        samples=True,
    ),
    PRESENCE: _penalty("presence"),
    FREQUENCY: _penalty("frequency"),
    LOGIT_BIAS: Parameter(dict[str, float], {"openai-chat": "logit_bias"}, usual={}, samples=True),
    VERBOSITY: Parameter(
        Literal["low", "medium", "high"],
        {"openai-chat": "verbosity", "openai-responses": "text.verbosity"},
        usual="medium",
    ),
    ONE_CALL: Parameter(
        bool,
        {
            "openai-chat": "parallel_tool_calls",
            "openai-responses": "parallel_tool_calls",
            "anthropic": "tool_choice.disable_parallel_tool_use",
        },
        usual=True,
        negated_on="anthropic",
    ),
    # A longer retention costs more, and so has a gate.
    IN_MEMORY: Parameter(
        Literal["in_memory", "24h"],
        dict.fromkeys(("openai-chat", "openai-responses"), "prompt_cache_retention"),
        usual="24h",
    ),
    # Only for a model that takes no schema. The readers know it as an output format.
    JSON_MODE: Parameter(str, {"openai-chat": "response_format.type"}),
}
