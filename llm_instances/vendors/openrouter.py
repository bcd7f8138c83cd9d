"""OpenRouter, which fits each request to whichever model it names."""

from capabilities.parameters import (
    DETAIL,
    LOGIT_BIAS,
    ONE_CALL,
    PENALTIES,
    SEED,
    STRICT,
    TOP_K,
    VERBOSITY,
)
from capabilities.target import Abilities
from llm_instances.vendors import claude_models
from llm_instances.vendors.base import Endpoint, Http, Vendor
from llm_instances.wires.base import Call

# It passes these on as they are, for Claude to refuse.
_CLAUDE_LIMITS = {
    name: getattr(claude_models.NEWEST, name)
    for name in (
        *("temperatures", "blank_text", "property_name_pattern", "schemas_lack"),
        *("image_types", "max_image_bytes", "max_image_side", "many_images"),
    )
}
_GPT = frozenset({SEED, ONE_CALL, STRICT, DETAIL})


class OpenRouter(Vendor):
    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        http = super().address(endpoint, base, call)
        if http.body and "reasoning_effort" in http.body:
            body = http.body = dict(http.body)
            body["reasoning"] = {"effort": body.pop("reasoning_effort")} | body.get("reasoning", {})
        return http


OPENROUTER = OpenRouter(
    id="openrouter",
    label="OpenRouter",
    wires=("openai-chat",),
    base_url="https://openrouter.ai/api/v1",
    base_path="/api/v1",
    key_variables=("OPENROUTER_API_KEY",),
    default_model="anthropic/claude-sonnet-5.6",
    tool_in_name=r":online|@preset/|-search-|deep-research|^perplexity/",
    price_provider="openrouter",
    offers=frozenset(
        {"reasoning-effort", "structured-outputs", "logprobs", "prompt-caching", "service-tier"}
    ),
    newest=Abilities(
        reasoning="effort",
        efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
        pdf=True,
        parameters=PENALTIES | {SEED, TOP_K, LOGIT_BIAS, ONE_CALL, STRICT},
    ),
    # OpenRouter leaves out what a model refuses without saying so; these rules say it.
    model_rules=(
        (
            r"^anthropic/",
            {
                "unsupported": {"logprobs"},
                "sampling": "never",
                "required_tool_choice": "never",
                "named_tool_choice": "never",
            },
        ),
        (
            r"^anthropic/claude-(3|haiku|\w+-4|\w+-5(?!\.)|opus-5\.[0-4])",
            {"required_tool_choice": "unless_reasoning", "named_tool_choice": "unless_reasoning"},
        ),
        (r"^anthropic/claude-(3|\w+-4(\.[0-6])?(?![.\d]))", {"sampling": "unless_reasoning"}),
        (r"^anthropic/claude-\w+-4\.[156]", {"temperature_with_top_p": False}),
        (r"^openai/(o\d|gpt-[5-9])", {"reasons_by_default": True, "sampling": "unless_reasoning"}),
        (r"^anthropic/", _CLAUDE_LIMITS),
        (r"^anthropic/(?!claude-(3|\w+-4(\.[0-5])?(?![.\d])))", {"prefill": "never"}),
        (r"^anthropic/", {"parameters": frozenset({TOP_K, ONE_CALL})}),
        (r"^google/gemini-(?!1\.|2\.0)", {"parameters": frozenset({SEED, TOP_K, STRICT})}),
        (r"^openai/", {"min_output_tokens": 16, "parameters": _GPT | {VERBOSITY}}),
        (r"^openai/o\d", {"parameters": _GPT - {ONE_CALL}}),
        (r"^openai/gpt-[34]", {"parameters": _GPT | PENALTIES | {LOGIT_BIAS}}),
        (r"^google/gemini|audio|voxtral", {"audio": True}),
        (r"^openai/gpt-[34]", {"reasoning": "none"}),
    ),
)
