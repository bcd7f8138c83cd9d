"""The parts of a request that Chat Completions and Ollama write alike."""

from capabilities.messages import Json, ToolResult, ToolSpec


def declaration(tool: ToolSpec) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def result_text(result: ToolResult) -> str:
    """A result for a protocol that has no place for its sources, nor a flag for failure."""
    text = result.text
    if result.is_error and not text.lower().startswith("error"):
        text = f"Error: {text}"
    sources = [
        "\n".join(fields)
        for source in result.sources
        if any(field not in text for field in (source.url, source.text))
        and (fields := list(filter(None, (source.title, source.url, source.text))))
    ]
    return "\n\n".join(filter(None, (text, *sources)))


def given(**fields: object) -> Json:
    """The fields that are set. Zero is a value."""
    return {name: value for name, value in fields.items() if value is not None}
