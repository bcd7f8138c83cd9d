"""Keep a tool strict, its grammar and its output's schema, wherever the vendor can take them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec
from msgspec.structs import replace as amend

from capabilities.catalog.structured_outputs import STRUCTURED_OUTPUTS, claude_schema
from capabilities.messages import Json, ToolSpec
from capabilities.parameters import CUSTOM, OUTPUT_SCHEMA, STRICT
from capabilities.plan import Request
from capabilities.strict_schemas import forbid_extras, is_strict, subschemas
from capabilities.target import Target
from capabilities.verdicts import Obstacle, Reason

# In all of one request's strict tools together.
_CLAUDE_TAKES = Counter({"strict tools": 20, "optional properties": 24, "unions of types": 16})


def fit_strict(tools: Iterable[ToolSpec], request: Request) -> Iterator[ToolSpec]:
    target, used = request.plan.target, Counter[str]()
    for tool in tools:
        if tool.output_schema and (
            target.wire == "openai-chat" or not _takes(OUTPUT_SCHEMA, target)
        ):
            said = f"{target.model} takes no schema of a tool's output."
            request.losses.dropped("output_schema", said, "Describe the output in words.")
            tool = amend(tool, output_schema=None)
        if tool.grammar is not None and not (target.family == "openai" and _takes(CUSTOM, target)):
            if tool.grammar:
                said = f"{target.model} is shown a tool's grammar, but not held to it."
                request.losses.dropped("tool_grammar", said, "Use GPT-5 or later.")
            tool = amend(tool, grammar=None)
        if tool.strict:
            try:
                tool = amend(tool, parameters=_strict_schema(tool, request, used))
            except Obstacle as why:
                said = f"{tool.name[:100]} is not strict. {why.message}"
                request.losses.dropped("strict", said, why.fix, why.reason)
                tool = amend(tool, strict=False)
        yield tool


def _takes(key: str, target: Target) -> bool:
    return key in target.abilities.parameters and target.abilities.tools == "native"


def _strict_schema(tool: ToolSpec, request: Request, used: Counter[str]) -> Json:
    target = request.plan.target
    if not _takes(STRICT, target) or (
        target.family == "anthropic" and STRUCTURED_OUTPUTS.key in target.abilities.unsupported
    ):
        raise _refusal(f"{target.model} has no strict tools.", "Use a model that has.")
    if target.family == "gemini":
        return tool.parameters
    schema = {"type": "object", "properties": {}} | tool.parameters
    if target.family == "openai":
        if not is_strict(closed := forbid_extras(schema)):
            said = f"{target.model} needs every property to be listed and required."
            raise _refusal(said, "Require each, and allow null for the optional ones.")
        return closed
    fitted, needs, lost_bounds = _for_claude(msgspec.json.encode(schema))
    if excess := [*used + needs - _CLAUDE_TAKES]:
        said = f"{target.model} takes {_CLAUDE_TAKES[excess[0]]} {excess[0]} in strict mode."
        raise _refusal(said, "Make fewer tools strict.")
    used += needs
    if lost_bounds:
        said = f"{target.model} is told of bounds such as a minimum, but not held to them."
        request.losses.changed("strict", said, "Check them in the tool.")
    return fitted


@lru_cache(1024)  # the same tools come with every turn
def _for_claude(written: bytes) -> tuple[Json, Counter[str], bool]:
    """The schema, what it counts towards the limits, and whether it has lost bounds."""
    schema = msgspec.json.decode(written)
    fitted, needs = claude_schema(schema), Counter({"strict tools": 1})
    for node in subschemas(fitted):
        named, needed = node.get("properties"), node.get("required")
        if isinstance(named, dict):
            required = map(str, needed) if isinstance(needed, list) else ()
            needs["optional properties"] += len(named.keys() - required)
        needs["unions of types"] += "anyOf" in node or isinstance(node.get("type"), list)
    return fitted, needs, fitted != claude_schema(schema, drop_bounds=False)


def _refusal(message: str, fix: str) -> Obstacle:
    return Obstacle(Reason.MODEL_UNSUPPORTED, message, fix)
