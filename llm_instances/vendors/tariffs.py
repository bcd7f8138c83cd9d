"""How vendors bill, where the price list does not say. Each rule names its source."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

# Tools that cost only their tokens, or that the client runs. Any other needs a price.
FREE_TOOLS = frozenset(
    {"bash", "text_editor", "memory", "computer_use", "remote_mcp", "web_fetch"}
    | {"browser", "wait", "skills"}
    | {"tool_search", "tool_search_tool_regex", "tool_search_tool_bm25"}
    | {"apply_patch", "programmatic_calling", "date_time"}
    | {"web_search", "advisor"}  # billed by the reply's own count of searches and tokens
)
ANY_REGION = "*"
PREMIUM = Decimal("1.1")


@dataclass(frozen=True, kw_only=True)
class Tariff:
    # What a region multiplies listed token prices by. One that is not here has no known price.
    regions: Mapping[str, Decimal] = field(default_factory=dict)
    # Where the account's own settings may send a call, which only the reply then shows.
    dearest_region: str = ""
    # Rates that the list may lack, as multiples of the input price.
    cache_writes: Mapping[str, int] = field(default_factory=dict)
    # A fee for "each" query, "once" for a call that searched, or "always" once.
    searches: Literal["each", "once", "always"] = "each"
    free_tools: frozenset[str] = FREE_TOOLS
    # Code runs free in a request that has a tool whose type matches.
    free_code_beside: str = ""


_AT_LIST_PRICE = {"regions": {ANY_REGION: Decimal(1)}}
_AT_A_PREMIUM = {"regions": {ANY_REGION: PREMIUM}}


def _data_zones(us: Decimal, eu: Decimal) -> Mapping[str, Any]:
    return {"regions": {"data-zone-us": us, "data-zone-eu": eu}}


# Patterns for the vendor's id and the model's name, and what they change. Later rules win.
RULES: tuple[tuple[str, str, Mapping[str, Any]], ...] = (
    # platform.claude.com/docs/en/about-claude/pricing
    ("", "claude", {"cache_writes": {"cacheWrite1hPerMillion": 2}}),
    ("anthropic", "", {"free_code_beside": r"web_(search|fetch)_(?!2025)"}),
    # platform.claude.com/docs/en/manage-claude/data-residency: from Claude 4.6 on.
    ("anthropic", "", {"regions": {"us": PREMIUM}, "dearest_region": "us"}),
    ("anthropic", r"claude-3|-4(-[015])?(-\d{8})?$", {"dearest_region": ""}),
    # cloud.google.com/vertex-ai/generative-ai/pricing: from Claude 4.5 and Gemini 3 on.
    # Of Gemini it names only the generally available models.
    ("vertex", "claude|gemini", _AT_A_PREMIUM),
    ("vertex", "gemini.*-(preview|exp)", {"regions": {}}),
    ("vertex", r"claude-3|claude-\w+-4(-[01])?([-@]\d{8})?$", _AT_LIST_PRICE),
    ("vertex", r"gemini-(live-)?[12]\.|embedding", _AT_LIST_PRICE),
    # ai.google.dev/gemini-api/docs/pricing: tools are billed as tokens, and before Gemini 3 a
    # grounded prompt has one fee however many queries it made.
    (
        "gemini|vertex",
        "gemini",
        {"free_tools": FREE_TOOLS | {"code_execution", "file_search", "image_generation"}},
    ),
    # Vertex AI's page has a fee for grounding on a project's own data.
    ("vertex", "gemini", {"free_tools": FREE_TOOLS | {"code_execution", "image_generation"}}),
    ("gemini|vertex", r"gemini-(live-)?[12]\.", {"searches": "once"}),
    # developers.openai.com/api/docs/guides/data-residency: a region costs more for the models
    # released from 5 March 2026 on, the first being GPT-5.4. Other names do not show their age.
    ("openai", r"gpt-[345]|\bo[134]\b|text-embedding-(3|ada)", _AT_LIST_PRICE),
    ("openai", r"gpt-(5\.[4-9]|[6-9])", _AT_A_PREMIUM),
    # Third party: LiteLLM's model list, 1.115. It has no factor for regional or provisioned ones.
    ("azure-openai", r"gpt-[345]|\bo[134]\b", _data_zones(PREMIUM, PREMIUM)),
    ("azure-openai", "gpt-6", _data_zones(PREMIUM, Decimal("1.2"))),
    ("azure-openai", "text-embedding", _data_zones(Decimal(1), Decimal(1))),
    # These models always search. The list has no fee for that, so an operator must give one.
    ("openai", "-search-", {"searches": "always"}),
    # genai-prices' notes on the GPT-6 models.
    ("openai", "gpt-6", {"cache_writes": {"cacheWrite12hPerMillion": 2}}),
)


@lru_cache(maxsize=1024)
def tariff_for(vendor: str, model: str) -> Tariff:
    tariff = Tariff()
    for vendors, models, changes in RULES:
        if (not vendors or re.fullmatch(vendors, vendor)) and re.search(models, model, re.I):
            tariff = replace(tariff, **changes)
    return tariff
