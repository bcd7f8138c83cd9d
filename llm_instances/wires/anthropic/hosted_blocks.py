"""The blocks of Claude's advisor and tool search, which are refused once what they name is gone."""

from collections.abc import Container

from capabilities.messages import Json

# By the start of a call's name, or of its result's type.
_MADE_BY = {"advisor": "anthropic-advisor", "tool_search_tool": "anthropic-tool-search"}


def made_by(block: Json) -> str:
    """The capability's key, if the block is a call or a result of one of these tools."""
    name = str(block.get("name") if block["type"] == "server_tool_use" else block["type"])
    for tool, key in _MADE_BY.items():
        if name.startswith(tool):
            return key
    return ""


def with_references_to(block: Json, tool_names: Container[str]) -> Json:
    """A tool search's result without the tools that the request no longer has."""
    content = block["content"]
    if "tool_references" not in content:
        return block
    kept = [found for found in content["tool_references"] if found["tool_name"] in tool_names]
    return block | {"content": content | {"tool_references": kept}}
