"""Prompt caching. The wires place the breakpoints, or send the cache key."""

from capabilities.catalog.properties import text
from capabilities.descriptor import Capability, Kind, Provider, Triggers, no_fragment, schema

PROMPT_CACHING = Capability(
    key="prompt-caching",
    label="Prompt Caching",
    description="Reuses the unchanged start of the prompt: breakpoints on Claude, a key on OpenAI.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANY,
    category="Cost",
    config_schema=schema(
        ttl=text("Lifetime", "On Claude; 1h writes cost more.", enum=["5m", "1h"])
    ),
    wires=dict.fromkeys(
        ("anthropic", "bedrock-converse", "openai-responses", "openai-chat"), no_fragment
    ),
    triggers=Triggers(
        fields=(
            "cache_control",
            "prompt_cache_key",
            "prompt_cache_options",
            "prompt_cache_retention",
        ),
        betas=("prompt-caching", "extended-cache-ttl"),
    ),
)
