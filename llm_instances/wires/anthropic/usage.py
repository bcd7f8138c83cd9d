"""Claude's token counts, in which `input_tokens` leaves the cache out."""

from capabilities.events import Usage
from capabilities.messages import Json


def read_usage(counts: Json) -> Usage:
    # Compaction is billed, but the top-level counts leave it out.
    bills = [counts, *(i for i in counts.get("iterations") or () if i["type"] == "compaction")]

    def total(name: str, within: str = "") -> int:
        return sum(((bill.get(within) or {}) if within else bill).get(name) or 0 for bill in bills)

    read, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
    return Usage(
        input_tokens=total("input_tokens") + read + written,
        output_tokens=total("output_tokens"),
        cached_input_tokens=read,
        cache_write_tokens=written,
        long_cache_write_tokens=min(written, total("ephemeral_1h_input_tokens", "cache_creation")),
        reasoning_tokens=total("thinking_tokens", "output_tokens_details"),
        web_searches=total("web_search_requests", "server_tool_use"),
        service_tier="fast" if counts.get("speed") == "fast" else counts.get("service_tier") or "",
    )
