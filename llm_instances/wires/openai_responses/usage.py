"""What a Responses reply says it used."""

from capabilities.events import Usage
from capabilities.messages import Json
from llm_instances.wires.payloads import count, dollars


def read_usage(response: Json, usage: Usage) -> None:
    usage.service_tier = str(response.get("service_tier") or usage.service_tier)
    if not (told := response.get("usage")):
        return
    inputs = told.get("input_tokens_details") or {}
    usage.input_tokens = count(told, "input_tokens")
    usage.output_tokens = count(told, "output_tokens")
    usage.cached_input_tokens = count(inputs, "cached_tokens", "cache_read_input_tokens")
    usage.cache_write_tokens = count(inputs, "cache_write_tokens", "cache_creation_input_tokens")
    usage.reasoning_tokens = count(told.get("output_tokens_details") or {}, "reasoning_tokens")
    if (cost := dollars(told.get("cost"))) is not None:
        usage.cost_usd = cost


def is_billed_search(item: Json) -> bool:
    """Opening a page, or finding text in it, carries no fee."""
    searched = item["type"] in ("web_search_call", "search_results")
    return searched and (item.get("action") or {}).get("type", "search") == "search"
