"""What each Claude model accepts, whoever hosts it."""

from capabilities.parameters import ONE_CALL, STRICT, TOP_K
from capabilities.target import Abilities
from llm_instances.vendors.base import COMMON_IMAGES, PROPERTY_NAME, ModelRule

# Neither Bedrock nor Vertex offers these.
CLOUD_LACKS = frozenset(
    {"anthropic-web-fetch", "anthropic-code-execution", "anthropic-mcp", "anthropic-fast-mode"}
    | {"anthropic-advisor", "anthropic-skills", "anthropic-inference-geo"}
)
# They fetch no URL, and take a smaller request.
CLOUD_LIMITS = {"file_urls": False, "max_images_bytes": 14_000_000}

NEWEST = Abilities(
    parameters=frozenset({TOP_K, ONE_CALL, STRICT}),
    required_tool_choice="never",
    named_tool_choice="never",
    call_id_pattern=r"[A-Za-z0-9_-]{1,64}",
    reasoning="effort",
    efforts=("low", "medium", "high", "xhigh", "max"),
    reasons_by_default=True,
    sampling="never",
    late_system_messages=True,
    context_window=1_000_000,
    max_output_tokens=128_000,
    property_name_pattern=PROPERTY_NAME,
    schemas_lack=frozenset({"top_level_unions"}),
    temperatures=(0, 1),
    prefill="never",
    blank_text=False,
    image_types=COMMON_IMAGES,
    # Its limits of 5 MB an image and 32 MB a request count base64, which is a third larger.
    max_image_bytes=3_750_000,
    max_images_bytes=22_000_000,
    max_pdf_bytes=23_000_000,
    max_image_side=8000,
    many_images=(20, 2000),
    max_images=600,
    max_pdf_pages=600,
)

# A version ends where a date, a host's suffix or nothing follows: "4-20250514" is 4.0.
_END = r"(?![.-]?\d{1,2}(?!\d))"


def _models(tiers: str, versions: str) -> str:
    return rf"claude-(?:{tiers})-(?:{versions})(?!\d){_END}"


_V3 = r"claude-3-"
_TO_4_5 = rf"{_V3}|{_models('opus|sonnet|haiku', '4|4[.-][015]')}"
_TO_4_6 = rf"{_TO_4_5}|{_models('opus|sonnet', '4[.-]6')}"
_TO_4_7 = rf"{_TO_4_6}|{_models('opus', '4[.-]7')}"
_TO_4_8 = rf"{_TO_4_7}|{_models('opus', '4[.-]8')}"
_TO_5 = rf"{_TO_4_8}|{_models('opus|sonnet', '5')}|{_models('haiku', '5[.-]5')}"
# genai-prices 0.4.2 and pydantic-ai 2.85, read on 2027-01-03. Only the latter has 4.6 and 4.7.
# Both say that Anthropic's own API refuses it for Opus 5.6.
_FAST = rf"{_models('opus', '4[.-][678]|5|5[.-]5')}|{_models('fable|mythos', '5[.-]2')}"

# From newer to older: each rule holds for its generation and all before it.
RULES: tuple[ModelRule, ...] = (
    (rf"^(?=.*claude)(?!.*({_FAST}))", {"unsupported": {"anthropic-fast-mode"}}),
    (
        rf"{_TO_5}|{_models('fable|mythos', '5')}",
        {"required_tool_choice": "always", "named_tool_choice": "always"},
    ),
    (_TO_5, {"efforts": ("none", *NEWEST.efforts)}),
    (rf"{_TO_4_7}|{_models('sonnet', '5')}", {"late_system_messages": False}),
    (_TO_4_8, {"reasons_by_default": False}),
    (_TO_4_7, {"tool_versions": {"anthropic-computer-use": "computer_20251124"}}),
    (
        _TO_4_6,
        {"efforts": ("none", "low", "medium", "high", "max"), "sampling": "unless_reasoning"},
    ),
    (_models("opus|sonnet|haiku", "4[.-][156]"), {"temperature_with_top_p": False}),
    (
        _TO_4_5,
        {
            "reasoning": "budget",
            "efforts": ("none", "minimal", *NEWEST.efforts),
            "required_tool_choice": "unless_reasoning",
            "named_tool_choice": "unless_reasoning",
            "unsupported": {"compaction"},
            "tool_versions": {
                "anthropic-computer-use": "computer_20250124",
                "anthropic-code-execution": "code_execution_20250825",
            },
            "prefill": "trimmed",
            "max_images": 100,
            "max_pdf_pages": 100,
            "context_window": 200_000,
            "max_output_tokens": 64_000,
        },
    ),
    (_models("opus", "4[.-]5"), {"tool_versions": {"anthropic-computer-use": "computer_20251124"}}),
    # The browser toolset came with the computer toolset, and task budgets with Opus 4.7.
    (_TO_4_7, {"unsupported": {"anthropic-browser"}}),
    (_TO_4_6, {"unsupported": {"anthropic-task-budget"}}),
    (_TO_4_5, {"unsupported": {"anthropic-inference-geo"}}),
    (
        rf"{_V3}|{_models('opus|sonnet', '4|4[.-][01]')}",
        {"unsupported": {"anthropic-tool-search", "anthropic-advisor"}},
    ),
    (_models("opus", "4|4[.-][01]"), {"max_output_tokens": 32_000}),
    (rf"{_V3}|{_models('opus|sonnet', '4|4[.-]0')}", {"unsupported": {"structured-outputs"}}),
    (
        _V3,
        {"unsupported": {"anthropic-text-editor", "anthropic-memory", "context-editing"}},
    ),
    (
        r"claude-3-(?!7)",
        {
            "reasoning": "none",
            "unsupported": {"anthropic-extended-thinking", "anthropic-computer-use"},
            "max_output_tokens": 8192,
        },
    ),
    (r"claude-3-(?!\d)", {"max_output_tokens": 4096}),
)

# Third parties: where LiteLLM 1.115 and pydantic-ai 2.85 did not disagree on 2027-01-03.
ON_BEDROCK: tuple[ModelRule, ...] = (
    (_models("sonnet", "4[.-]6"), {"max_output_tokens": 64_000}),
    (
        rf"{_models('opus', '4[.-]1')}|{_models('fable', '5')}",
        {"unsupported": {"structured-outputs"}},
    ),
)
# Bedrock's runtime counts tokens for these, and for later models only Mantle does.
COUNTED_BY_BEDROCK = _TO_4_6
