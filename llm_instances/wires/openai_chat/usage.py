"""Read a usage object. Each one is cumulative, and replaces the one before."""

from decimal import Decimal

from capabilities.events import Reply
from capabilities.messages import Json
from llm_instances.wires.payloads import count, dollars


def read_usage(counts: Json, reply: Reply) -> None:
    usage = reply.usage
    prompt = counts.get("prompt_tokens_details") or {}
    completion = counts.get("completion_tokens_details") or {}
    usage.input_tokens = count(counts, "prompt_tokens")
    # Some hosts count reasoning in the total alone.
    beyond_prompt = count(counts, "total_tokens") - usage.input_tokens
    usage.output_tokens = max(count(counts, "completion_tokens"), beyond_prompt)
    cached = count(prompt, "cached_tokens") or count(
        counts, "prompt_cache_hit_tokens", "cached_tokens"
    )
    reasoning = count(completion, "reasoning_tokens") or count(counts, "reasoning_tokens")
    # Grok on Azure reports cache hits on a hidden prompt that it leaves out of the total.
    usage.cached_input_tokens = min(cached, usage.input_tokens)
    usage.cache_write_tokens = count(prompt, "cache_write_tokens")
    usage.reasoning_tokens = min(reasoning, usage.output_tokens)
    usage.web_searches = count(counts, "num_search_queries")
    usage.cost_usd = _cost(counts)
    accepted = count(completion, "accepted_prediction_tokens")
    rejected = count(completion, "rejected_prediction_tokens")
    if accepted or rejected:
        reply.details["prediction"] = {"acceptedTokens": accepted, "rejectedTokens": rejected}


def _cost(counts: Json) -> Decimal | None:
    cost = dollars(counts.get("cost"))
    if cost is None or not counts.get("is_byok"):
        return cost
    # With the operator's own key behind OpenRouter, `cost` is only OpenRouter's fee.
    upstream = dollars((counts.get("cost_details") or {}).get("upstream_inference_cost"))
    return None if upstream is None else cost + upstream
