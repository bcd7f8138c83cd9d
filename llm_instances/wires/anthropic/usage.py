"""Read Claude's counts, in which `input_tokens` leaves the cache out."""

from capabilities.events import Extras, Reply, Usage
from capabilities.messages import Json
from llm_instances.wires.usage_fields import PART, PRICED, STATED_COST, Fields, stated_cost, unknown

_TOKENS: Fields = {
    "input_tokens": PRICED,
    "output_tokens": PRICED,
    "cache_read_input_tokens": PRICED,
    "cache_creation_input_tokens": PRICED,
    "cache_creation": {"ephemeral_1h_input_tokens": PRICED, "ephemeral_5m_input_tokens": PART},
    "output_tokens_details": {"thinking_tokens": PRICED},
}
FIELDS: Fields = {
    **_TOKENS,
    **STATED_COST,
    "iterations": {**_TOKENS, "type": PRICED, "model": PRICED},
    "server_tool_use": {
        "web_search_requests": PRICED,
        "web_fetch_requests": "Its calls are priced as a tool's.",
        "code_execution_requests": "Its calls are priced as a tool's.",
        "tool_search_requests": "Its calls are priced as a tool's.",
    },
    "service_tier": PRICED,
    "speed": PRICED,
    "inference_geo": PRICED,
    "fallback_credit": "The counts already show what a credit moved to the cache's rate.",
}


def read_usage(counts: Json, reply: Reply) -> None:
    usage, extras = _tokens(counts), Extras(unknown(counts, FIELDS))
    for iteration in counts.get("iterations") or ():
        # The top-level counts hold the "message" iterations alone.
        if (kind := iteration["type"]) == "compaction":
            extras.side_calls.append(compaction := _tokens(iteration))
            usage += compaction
        elif kind == "advisor_message":
            extras.other_models.append((iteration.get("model") or "", advice := _tokens(iteration)))
            usage += advice
        elif kind != "message":
            extras.counts[f"iterations.{kind}"] = 1
    speed = counts.get("speed") or "standard"
    usage.service_tier = counts.get("service_tier") or "" if speed == "standard" else speed
    usage.cost_usd = stated_cost(counts)
    if (region := counts.get("inference_geo")) not in (None, "global", "not_available"):
        extras.region = str(region)
    reply.usage, reply.extras = usage, extras


def _tokens(counts: Json) -> Usage:
    read = counts.get("cache_read_input_tokens") or 0
    written = counts.get("cache_creation_input_tokens") or 0
    long = (counts.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    return Usage(
        input_tokens=(counts.get("input_tokens") or 0) + read + written,
        output_tokens=counts.get("output_tokens") or 0,
        cached_input_tokens=read,
        cache_write_tokens=written,
        long_cache_write_tokens=min(written, long),
        reasoning_tokens=(counts.get("output_tokens_details") or {}).get("thinking_tokens") or 0,
        web_searches=(counts.get("server_tool_use") or {}).get("web_search_requests") or 0,
    )
