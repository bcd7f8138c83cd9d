"""Read a usage object. Each one is cumulative, and replaces the one before."""

from decimal import Decimal

from capabilities.events import Reply
from capabilities.messages import Json


def read_usage(counts: Json, reply: Reply) -> None:
    usage = reply.usage
    prompt = counts.get("prompt_tokens_details") or {}
    completion = counts.get("completion_tokens_details") or {}
    usage.input_tokens = _count(counts, "prompt_tokens")
    # Some hosts count reasoning in the total alone.
    beyond_prompt = _count(counts, "total_tokens") - usage.input_tokens
    usage.output_tokens = max(_count(counts, "completion_tokens"), beyond_prompt)
    cached = _count(prompt, "cached_tokens") or _count(
        counts, "prompt_cache_hit_tokens", "cached_tokens"
    )
    reasoning = _count(completion, "reasoning_tokens") or _count(counts, "reasoning_tokens")
    # Grok on Azure reports cache hits on a hidden prompt that it leaves out of the total.
    usage.cached_input_tokens = min(cached, usage.input_tokens)
    usage.cache_write_tokens = _count(prompt, "cache_write_tokens")
    usage.reasoning_tokens = min(reasoning, usage.output_tokens)
    usage.web_searches = _count(counts, "num_search_queries")
    usage.cost_usd = _cost(counts)
    accepted = _count(completion, "accepted_prediction_tokens")
    rejected = _count(completion, "rejected_prediction_tokens")
    if accepted or rejected:
        reply.details["prediction"] = {"acceptedTokens": accepted, "rejectedTokens": rejected}


def _count(counts: Json, *names: str) -> int:
    return next((int(counts[name]) for name in names if counts.get(name)), 0)


def _cost(counts: Json) -> Decimal | None:
    cost = counts.get("cost")
    amounts = [cost.get("total_cost") if isinstance(cost, dict) else cost]
    # With the operator's own key behind OpenRouter, `cost` is only OpenRouter's fee.
    if counts.get("is_byok"):
        amounts.append((counts.get("cost_details") or {}).get("upstream_inference_cost"))
    if all(type(amount) in (int, float) for amount in amounts):
        return sum((Decimal(str(amount)) for amount in amounts), Decimal())
    return None
