"""The parts of a reply, from their neutral forms."""

from pybase64 import b64encode_as_string

from capabilities.events import Usage
from capabilities.messages import Citation, File, Json, ToolCall, ToolResult
from llm_instances.wires.chat_shapes import code_of
from llm_instances.wires.openai_responses.inbound.items import new_id


def search_item(call: ToolCall, result: ToolResult) -> Json:
    given = call.arguments
    queries = [str(query) for query in given.get("queries") or [given.get("query")] if query]
    action: Json = {"type": "search", "query": "; ".join(queries), "queries": queries}
    action["sources"] = [{"type": "url", "url": page.url} for page in result.sources if page.url]
    if given.get("url") and not queries:
        action = {"type": "open_page", "url": str(given["url"])}
    status = "failed" if result.is_error else "completed"
    return {"type": "web_search_call", "status": status, "action": action}


def code_item(call: ToolCall, result: ToolResult) -> Json:
    return {
        "type": "code_interpreter_call",
        "status": "failed" if result.is_error else "completed",
        "code": code_of(call),
        "container_id": new_id("cntr"),
        "outputs": [{"type": "logs", "logs": result.text}] if result.text else [],
    }


def tool_search_items(call: ToolCall, found: list[Json]) -> list[Json]:
    both = {"call_id": new_id("call"), "execution": "server"}
    return [
        {"type": "tool_search_call", **both, "arguments": call.arguments},
        {"type": "tool_search_output", **both, "tools": found},
    ]


def image_item(file: File) -> Json:
    item = {"type": "image_generation_call", "status": "completed"}
    kind = file.media_type.removeprefix("image/")
    return item | {"output_format": kind, "result": b64encode_as_string(file.data)}


def annotation(cited: Citation, offset: int, length: int) -> Json:
    """A citation as an annotation on a part that starts at `offset` in the reply's text."""
    start = 0 if cited.start is None else min(max(cited.start - offset, 0), length)
    end = length if cited.end is None else min(max(cited.end - offset, start), length)
    if not cited.url:
        return {"type": "file_citation", "file_id": "", "filename": cited.title, "index": end}
    page = {"url": cited.url, "title": cited.title}
    return {"type": "url_citation", **page, "start_index": start, "end_index": end}


def logprobs(entries: list[Json]) -> list[Json]:
    return [
        _token(entry) | {"top_logprobs": [*map(_token, entry.get("top_logprobs") or ())]}
        for entry in entries
    ]


def _token(entry: Json) -> Json:
    data = entry.get("bytes") or list(entry["token"].encode())
    return {"token": entry["token"], "logprob": entry["logprob"], "bytes": data}


def usage(used: Usage) -> Json:
    return {
        "input_tokens": used.input_tokens,
        "input_tokens_details": {
            "cached_tokens": used.cached_input_tokens,
            "cache_write_tokens": used.cache_write_tokens,
        },
        "output_tokens": used.output_tokens,
        "output_tokens_details": {"reasoning_tokens": used.reasoning_tokens},
        "total_tokens": used.input_tokens + used.output_tokens,
    }
