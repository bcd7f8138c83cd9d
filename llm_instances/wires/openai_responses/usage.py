"""What a Responses reply says it used."""

from decimal import Decimal

from capabilities.events import Usage
from capabilities.messages import Json


def read_usage(response: Json, usage: Usage) -> None:
    usage.service_tier = str(response.get("service_tier") or usage.service_tier)
    if not (told := response.get("usage")):
        return
    inputs = told.get("input_tokens_details") or {}
    usage.input_tokens = _count(told, "input_tokens")
    usage.output_tokens = _count(told, "output_tokens")
    usage.cached_input_tokens = _count(inputs, "cached_tokens", "cache_read_input_tokens")
    usage.cache_write_tokens = _count(inputs, "cache_write_tokens", "cache_creation_input_tokens")
    usage.reasoning_tokens = _count(told.get("output_tokens_details") or {}, "reasoning_tokens")
    cost = told.get("cost")
    if isinstance(cost, dict):
        cost = cost.get("total_cost")
    if type(cost) in (int, float):
        usage.cost_usd = Decimal(str(cost))


def is_billed_search(item: Json) -> bool:
    """Opening a page, or finding text in it, carries no fee."""
    searched = item["type"] in ("web_search_call", "search_results")
    return searched and (item.get("action") or {}).get("type", "search") == "search"


def _count(counts: Json, *names: str) -> int:
    return next((int(counts[name]) for name in names if counts.get(name)), 0)
