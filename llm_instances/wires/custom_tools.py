"""OpenAI's custom tools, whose input is free text. Elsewhere each is a function of one string."""

from collections.abc import Iterable

import msgspec

from capabilities.messages import Json, ToolCall, ToolSpec


def custom_spec(name: str, description: str, grammar: Json) -> ToolSpec:
    """`grammar` has a `syntax` and a `definition`, or is empty."""
    about = "The tool's whole input, as free text."
    if grammar:
        about += f" It must match this {grammar['syntax']} grammar:\n{grammar['definition']}"
    text = {"type": "string", "description": about}
    parameters = {"type": "object", "properties": {"input": text}, "required": ["input"]}
    return ToolSpec(name, description, parameters, grammar=grammar)


def custom_names(tools: Iterable[ToolSpec]) -> set[str]:
    return {tool.name for tool in tools if tool.grammar is not None}


def input_of(call: ToolCall) -> str:
    """A call's text. If a model has not kept to the one string, all that it wrote."""
    if isinstance(text := call.arguments.get("input"), str):
        return text
    return call.unparsed or msgspec.json.encode(call.arguments).decode()
