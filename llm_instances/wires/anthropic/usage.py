"""Claude's token counts, in which `input_tokens` leaves the cache out."""

from capabilities.events import Usage
from capabilities.messages import Json


def read_usage(counts: Json) -> Usage:
    read = counts.get("cache_read_input_tokens") or 0
    written = counts.get("cache_creation_input_tokens") or 0
    long = (counts.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    usage = Usage(
        input_tokens=(counts.get("input_tokens") or 0) + read + written,
        output_tokens=counts.get("output_tokens") or 0,
        cached_input_tokens=read,
        cache_write_tokens=written,
        long_cache_write_tokens=min(written, long),
        reasoning_tokens=(counts.get("output_tokens_details") or {}).get("thinking_tokens") or 0,
        web_searches=(counts.get("server_tool_use") or {}).get("web_search_requests") or 0,
    )
    # Compaction is billed, but the top-level counts leave it out.
    for iteration in counts.get("iterations") or ():
        if iteration["type"] == "compaction":
            usage += read_usage(iteration)
    usage.service_tier = (
        "fast" if counts.get("speed") == "fast" else counts.get("service_tier") or ""
    )
    return usage
