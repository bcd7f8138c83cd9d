"""Claude's own tools in neutral terms."""

from typing import Any

from capabilities.messages import Json, Source, ToolResult

# By the name that Claude calls them, or by their toolset's.
RUN_BY_TURING = {
    "bash": "bash",
    "str_replace_based_edit_tool": "text_editor",
    "memory": "memory",
    "computer": "computer_use",
}


def provider_function(block: Json) -> str:
    if block["type"] == "mcp_tool_use":
        return "remote_mcp"
    name: str = block["name"]
    return "code_execution" if name.endswith("code_execution") else name


def read_result(block: Json, name: str) -> ToolResult:
    content = block.get("content") or []
    failed = bool(block.get("is_error"))
    result = ToolResult(block["tool_use_id"], name, is_error=failed, by_provider=True)
    if isinstance(content, str):
        result.text = content
    elif isinstance(content, list):
        result.text = "\n".join(item["text"] for item in content if "text" in item)
        result.sources = [_source(item, item) for item in content if "url" in item]
    elif "error_code" in content:
        result.text = _joined(": ", content["error_code"], content.get("error_message"))
        result.is_error = True
    elif "url" in content:
        result.sources = [_source(content, content.get("content") or {})]
    else:
        viewed = content.get("content") if content.get("file_type") == "text" else None
        output = (content.get("stdout"), content.get("stderr"), viewed)
        result.text = _joined("\n", *output, *(content.get("lines") or ()))
        result.is_error = bool(content.get("return_code"))
    return result


def made_files(blocks: list[Json]) -> list[str]:
    """The ids of the files that code execution left for download."""
    outputs = (
        block["content"].get("content")
        for block in blocks
        if block["type"].endswith("code_execution_tool_result")
        and isinstance(block.get("content"), dict)
    )
    listed = (item for items in outputs if isinstance(items, list) for item in items)
    return list(dict.fromkeys(item["file_id"] for item in listed if "file_id" in item))


def _source(place: Json, page: Json) -> Source:
    return Source(place["url"], page.get("title") or "")


def _joined(separator: str, *texts: Any) -> str:
    return separator.join(filter(None, texts))
