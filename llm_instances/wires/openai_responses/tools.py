"""The output items of built-in tools, as neutral calls, results and files."""

import mimetypes
from collections.abc import Callable
from contextlib import suppress

import msgspec
from pybase64 import b64decode

from capabilities.messages import File, Json, Source, ToolCall, ToolResult

Parts = list[ToolCall | ToolResult | File]

DECLARED_CALLS = ("function_call", "custom_tool_call")
# Built-in tools that our side runs: their names and their functions.
CLIENT_TOOLS = {
    "computer_call": ("computer", "computer_use"),
    "shell_call": ("shell", "bash"),
    "apply_patch_call": ("apply_patch", "apply_patch"),
}


def client_call(item: Json) -> ToolCall:
    name, function = CLIENT_TOOLS[item["type"]]
    if item["type"] == "computer_call":
        arguments = {key: item[key] for key in ("action", "actions") if item.get(key)}
    else:
        arguments = item.get("action") or item.get("operation") or {}
    caution = " ".join(
        check.get("message") or check.get("code") or "The provider asks for a safety check."
        for check in item.get("pending_safety_checks") or ()
    )
    return ToolCall(item["call_id"], name, arguments, function, caution=caution)


def image_type(item: Json) -> str:
    return mimetypes.types_map.get(f".{_image_format(item)}", f"image/{_image_format(item)}")


def _image_format(item: Json) -> str:
    return item.get("output_format") or "png"


def _pair(
    item: Json, call_id: str, function: str, arguments: Json, name: str = ""
) -> tuple[ToolCall, ToolResult]:
    name = name or function
    result = ToolResult(call_id, name, by_provider=True)
    result.is_error = bool(item.get("error")) or item.get("status") in ("failed", "incomplete")
    if error := item.get("error"):
        told = error if isinstance(error, str) else error.get("message")
        result.text = told or msgspec.json.encode(error).decode()
    return ToolCall(call_id, name, arguments, function, by_provider=True), result


def _pages(found: list[Json]) -> list[Source]:
    pages = {
        page["url"]: Source(page["url"], page.get("title") or "", page.get("snippet") or "")
        for page in found
        if page.get("url")
    }
    return list(pages.values())


def _web_search(item: Json, call_id: str) -> Parts:
    action = dict(item.get("action") or {})
    found = (action.pop("sources", None) or []) + (item.get("results") or [])
    call, result = _pair(item, call_id, "web_search", action)
    result.sources = _pages(found or [action])
    return [call, result]


def _search_results(item: Json, call_id: str) -> Parts:
    call, result = _pair(item, call_id, "web_search", {"queries": item.get("queries") or []})
    result.sources = _pages(item.get("results") or [])
    return [call, result]


def _file_search(item: Json, call_id: str) -> Parts:
    call, result = _pair(item, call_id, "file_search", {"queries": item.get("queries") or []})
    result.sources = [
        Source(title=found.get("filename") or "", text=found.get("text") or "")
        for found in item.get("results") or ()
    ]
    return [call, result]


def _code(item: Json, call_id: str) -> Parts:
    call, result = _pair(item, call_id, "code_execution", {"code": item.get("code") or ""})
    outputs = item.get("outputs") or ()
    result.text += "\n".join(output["logs"] for output in outputs if output.get("logs"))
    parts: Parts = [call, result]
    for output in outputs:
        head, inline, data = output.get("url", "").partition(";base64,")
        if inline:
            media_type = head.removeprefix("data:")
            parts += _image(media_type, f"output.{media_type.rpartition('/')[2]}", data, result)
    return parts


def _image_generation(item: Json, call_id: str) -> Parts:
    prompt = {"prompt": item["revised_prompt"]} if item.get("revised_prompt") else {}
    call, result = _pair(item, call_id, "image_generation", prompt)
    if not item.get("result"):
        return [call, result]
    name = f"image.{_image_format(item)}"
    return [call, result, *_image(image_type(item), name, item["result"], result)]


def _image(media_type: str, name: str, data: str, result: ToolResult) -> list[File]:
    try:
        return [File(media_type, name, b64decode(data, validate=True))]
    except ValueError:
        result.is_error = True
        result.text += "The provider sent an image that does not decode."
        return []


def _mcp_pair(item: Json, call_id: str) -> tuple[ToolCall, ToolResult]:
    call, result = _pair(item, call_id, "remote_mcp", {}, item["name"])
    call.unparsed = item.get("arguments") or ""
    with suppress(ValueError):
        call.arguments, call.unparsed = msgspec.json.decode(call.unparsed, type=Json), ""
    return call, result


def _mcp_call(item: Json, call_id: str) -> Parts:
    call, result = _mcp_pair(item, call_id)
    result.text += item.get("output") or ""
    return [call, result]


def _mcp_approval(item: Json, call_id: str) -> Parts:
    # The answer has to name the provider's own id.
    call, _ = _mcp_pair(item, item["id"])
    call.caution = f"The MCP server “{item['server_label']}” runs {call.name} only once approved."
    return [call]


def _mcp_listing(item: Json, call_id: str) -> Parts:
    if not item.get("error"):
        return []
    server = {"server": item.get("server_label")}
    return [*_pair(item, call_id, "remote_mcp", server, "list_tools")]


PROVIDER_TOOLS: dict[str, Callable[[Json, str], Parts]] = {
    "web_search_call": _web_search,
    "search_results": _search_results,
    "file_search_call": _file_search,
    "code_interpreter_call": _code,
    "image_generation_call": _image_generation,
    "mcp_call": _mcp_call,
    "mcp_approval_request": _mcp_approval,
    "mcp_list_tools": _mcp_listing,
}
