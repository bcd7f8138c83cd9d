"""What OpenAI's models accept, whoever hosts them."""

import re
from collections.abc import Mapping
from typing import Any

from capabilities.catalog.openai.context_options import CACHE_RETENTION, DAY_ONLY
from capabilities.parameters import (
    CUSTOM,
    DETAIL,
    IN_MEMORY,
    LOGIT_BIAS,
    ONE_CALL,
    ORIGINAL_DETAIL,
    OUTPUT_SCHEMA,
    PENALTIES,
    SEED,
    STRICT,
    VERBOSITY,
)
from capabilities.target import Abilities
from llm_instances.vendors.base import COMMON_IMAGES, Endpoint, ModelRule, apply_rules
from llm_instances.wires.errors import ProviderError

_EVERY_MODELS = frozenset({SEED, STRICT, DETAIL})
_SINCE_5 = _EVERY_MODELS | {ONE_CALL, VERBOSITY, CUSTOM}

NEWEST = Abilities(
    parameters=_SINCE_5 | {ORIGINAL_DETAIL, OUTPUT_SCHEMA},
    reasoning="effort",
    efforts=("low", "medium", "high", "xhigh", "max"),
    reasons_by_default=True,
    sampling="unless_reasoning",
    pdf=True,
    context_window=1_050_000,
    max_output_tokens=128_000,
    max_tokens_field="max_completion_tokens",
    developer_role=True,
    late_system_messages=True,
    strict_messages=True,
    schemas_lack=frozenset({"top_level_unions", "unicode_patterns", "untyped_arrays"}),
    answers_only_objects=True,
    starts_thinking="never",
    temperatures=(0, 2),
    max_stop_sequences=4,
    image_types=COMMON_IMAGES,
    animated_images=False,
    max_image_bytes=20_000_000,
    max_image_pixels=30_000_000,  # 30,000 patches of 32 by 32
    max_images=1500,
    max_images_bytes=37_000_000,  # 50 MB of base64
)

_GRADES = ("low", "medium", "high")
_PLAIN = {"reasoning": "none", "reasons_by_default": False, "sampling": "always"}
_HOSTED_TOOLS = {
    *("openai-web-search", "openai-code-interpreter", "openai-image-generation"),
    *("openai-file-search", "openai-mcp"),
}
_BEFORE_5_4 = r"gpt-[34]|gpt-5(\.[1-3])?(?![.\d])|\bo[134]\b"
_BEFORE_5_6 = rf"{_BEFORE_5_4}|gpt-5\.[45]"

RULES: tuple[ModelRule, ...] = (
    (r"gpt-(6-(sol|luna)|6\.1-terra|5\.6)", {"efforts": ("none", *_GRADES, "xhigh", "max")}),
    (r"gpt-5\.[2-5]", {"efforts": ("none", *_GRADES, "xhigh")}),
    (r"gpt-5\.1", {"efforts": ("none", *_GRADES)}),
    (r"gpt-5\.[1-4]", {"reasons_by_default": False}),
    (r"gpt-5(?![.\d])", {"efforts": ("minimal", *_GRADES)}),
    (r"gpt-5(\.[1-3])?(?![.\d])|gpt-5\.4-(mini|nano)", {"context_window": 400_000}),
    (r"gpt-5\.5", {"context_window": 1_000_000}),
    (r"gpt-5(\.1)?-codex", {"efforts": _GRADES, "reasons_by_default": True}),
    (r"gpt-5\.\d-pro", {"efforts": ("medium", "high", "xhigh"), "reasons_by_default": True}),
    (r"gpt-5-pro", {"efforts": ("high",)}),
    (r"gpt-5\.\d-chat", {"efforts": ("medium",), "reasons_by_default": True}),
    (r"\bo[134]\b", {"efforts": _GRADES, "context_window": 200_000, "max_output_tokens": 100_000}),
    (r"gpt-[34]|gpt-5-chat|-search-", _PLAIN),
    (r"gpt-(4|audio)|gpt-5[.\d]*-chat", {"context_window": 128_000, "max_output_tokens": 16_384}),
    (r"gpt-4\.1", {"context_window": 1_047_576, "max_output_tokens": 32_768}),
    (r"gpt-3|gpt-4(-|$)", {"max_output_tokens": 4096, "pdf": False}),
    (r"gpt-3|gpt-4(-|$)", {"unsupported": {"structured-outputs", *_HOSTED_TOOLS}}),
    (r"gpt-3|gpt-4(-0|$)|\bo[13]-mini", {"vision": False, "pdf": False}),
    (r"gpt-4\.1-nano", {"unsupported": {"openai-web-search"}}),
    (r"-search-", {"tools": "none", "sampling": "never"}),
    (r"-search-", {"tool_versions": {"openai-web-search": "web_search_options"}}),
    (rf"{_BEFORE_5_4}|gpt-5\.4-nano", {"unsupported": {"openai-computer-use"}}),
    (
        r"gpt-[34]|gpt-5(?![.\d])|\bo[134]\b",
        {"unsupported": {"openai-shell", "openai-apply-patch"}},
    ),
    (r"gpt-[34]|gpt-5(\.1)?(?![.\d])|\bo[134]\b", {"unsupported": {"openai-hosted-shell"}}),
    (rf"{_BEFORE_5_4}|gpt-5\.4-nano", {"unsupported": {"openai-tool-search"}}),
    (_BEFORE_5_6, {"unsupported": {"openai-programmatic-calling", "reasoning-mode"}}),
    (_BEFORE_5_6, {"tool_versions": {CACHE_RETENTION.key: DAY_ONLY}}),
    (r"^(?!.*gpt-4(o|\.1))", {"unsupported": {"predicted-outputs"}}),
    (_BEFORE_5_6, {"parameters": _SINCE_5 | {ORIGINAL_DETAIL}}),
    (_BEFORE_5_4, {"parameters": _SINCE_5}),
    (r"codex", {"parameters": _SINCE_5 - {VERBOSITY}}),
    (r"gpt-([34]|audio)|-chat", {"parameters": _EVERY_MODELS | {ONE_CALL}}),
    (r"\bo[134]\b", {"parameters": _EVERY_MODELS}),
    (r"-search-", {"parameters": frozenset()}),
    (r"audio", {"audio": True}),
    (r"codex|-pro\b|deep-research|computer-use|-search-", {"usual_wire_only": True}),
)

_CHAT_RULES: tuple[ModelRule, ...] = (
    (rf"^(?!.*({_BEFORE_5_4}))", {"tools_while_reasoning": False}),
    (r"^(?!.*gpt-[34])", {"stop_sequences": False}),
    (r"^(?!.*-search-)", {"max_choices": 128}),
)
# How OpenAI and Azure refuse Chat Completions for a model, or for a mix of parameters.
_NEEDS_RESPONSES = re.compile(
    r"only supported in v1/responses|not supported in the v1/chat/completions|use /v1/responses"
    r"|chatCompletion operation does not work|requested operation is unsupported"
)


def gpt_abilities(model: str, wire: str) -> Abilities:
    abilities = apply_rules(NEWEST, RULES, model)
    if abilities.parameters and re.search(rf"{_BEFORE_5_4}|gpt-5\.4", model):
        abilities = abilities.changed({"parameters": abilities.parameters | {IN_MEMORY}})
    if wire != "openai-chat":
        return abilities
    efforts = tuple(effort for effort in abilities.efforts if effort != "max")
    taken = abilities.parameters
    if taken and abilities.reasoning == "none":
        taken |= {*PENALTIES, LOGIT_BIAS}
    on_chat = {"efforts": efforts, "max_tools": 128, "parameters": taken}
    return apply_rules(abilities.changed(on_chat), _CHAT_RULES, model)


def gpt_lessons(endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
    """What a refusal reveals of a model whose name does not say it."""
    refuses_chat = endpoint.wire.id == "openai-responses" and _NEEDS_RESPONSES.search(error.message)
    return {"usual_wire_only": True} if refuses_chat else {}
