"""What Bedrock's models other than Claude accept through Converse."""

from capabilities.parameters import STRICT
from capabilities.target import Abilities
from llm_instances.vendors.base import ModelRule

NEWEST = Abilities(call_id_pattern=r"[A-Za-z0-9_-]{1,64}", max_images_bytes=14_000_000)

RULES: tuple[ModelRule, ...] = (
    (r"^(?!.*amazon\.nova)", {"unsupported": {"prompt-caching"}}),
    (r"amazon\.nova-(?!micro)", {"pdf": True, "video": True}),
    (r"amazon\.nova-(micro|lite|pro|premier)", {"unsupported": {"structured-outputs"}}),
    (
        r"amazon\.nova-2",
        {
            "reasoning": "effort",
            "efforts": ("none", "low", "medium", "high"),
            "sampling": "unless_reasoning",
        },
    ),
    (r"nova-micro|titan|deepseek|gpt-oss|cohere|ai21|llama3(?!-2-(11|90)b)", {"vision": False}),
    (r"llama|cohere|ai21", {"required_tool_choice": "never", "named_tool_choice": "never"}),
    (r"titan|deepseek\.r1|mistral-7b|mixtral", {"tools": "none"}),
    (r"llama|mistral|cohere", {"prefill": "never"}),
    (r"llama|qwen|gpt-oss|glm|kimi", {"stop_sequences": False}),
    # Third parties: LiteLLM 1.115 and pydantic-ai 2.85, read on 2027-01-03.
    (r"openai\.gpt-(?!oss)", {"sampling": "never"}),
    (
        r"openai\.gpt",
        {
            "reasoning": "effort",
            "reasons_by_default": True,
            "tool_versions": {"reasoning-effort": "outputConfig"},
        },
    ),
    (r"openai\.gpt-(?!oss)", {"efforts": ("low", "medium", "high", "xhigh")}),
    (r"openai\.gpt|qwen|deepseek\.v3|kimi|minimax", {"parameters": frozenset({STRICT})}),
    (r"voxtral|omni", {"audio": True}),
    (r"cohere", {"top_ps": (0.01, 0.99)}),
    (r"mistral", {"call_id_pattern": r"[A-Za-z0-9]{9}"}),
)
