"""Fit tools' schemas to what a vendor accepts, and give calls their real argument names back."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace as amend

from capabilities.messages import Json, Message, ToolCall, ToolSpec
from capabilities.plan import Request
from capabilities.strict_schemas import (
    describe_unicode_patterns,
    move_to_description,
    resolve_ref,
    rewrite,
    subschemas,
)
from capabilities.target import Abilities
from llm_instances.wires.fitting.strict import fit_strict
from llm_instances.wires.names import hashed

_UNIONS = ("allOf", "anyOf", "oneOf")
_POINTER_STEP = re.compile(r"(?<=/properties/)[^/]+")
_encode = msgspec.json.Encoder().encode


class FittedSchema(NamedTuple):
    schema: Json
    aliases: dict[str, str]  # by real name
    changes: tuple[str, ...]


def fit_tools(request: Request) -> Request:
    """A request whose tools the vendor accepts, and whose earlier calls match them."""
    if not request.tools:
        return request
    plan, target = request.plan, request.plan.target
    tools: list[ToolSpec] = []
    aliases: dict[str, dict[str, str]] = {}
    for tool in request.tools:
        if tool.name in plan.withheld_tools:
            continue
        if fitted := fitted_schema(tool.parameters, target.abilities):
            tool = amend(tool, parameters=fitted.schema)
            if fitted.aliases:
                aliases[tool.name] = fitted.aliases
            if fitted.changes:
                request.losses.changed(
                    "tool-schemas",
                    f"{target.model} refuses some schemas as they are written. In that of "
                    f"{tool.name[:100]}, {' and '.join(fitted.changes)}.",
                    "Simplify the schema if the model calls the tool wrongly.",
                )
        tools.append(tool)
    if any(tool.strict or tool.output_schema or tool.grammar is not None for tool in tools):
        tools = [*fit_strict(tools, request)]
    messages = [_aliased(m, aliases) for m in request.messages] if aliases else request.messages
    return replace(request, tools=tools, messages=messages)


def fitted_schema(schema: Json, abilities: Abilities) -> FittedSchema | None:
    """A tool's schema as it must be sent, or None if it can go as it is."""
    if not (abilities.property_name_pattern or abilities.schemas_lack):
        return None
    return _fitted(_encode(schema), abilities.property_name_pattern, abilities.schemas_lack)


def real_names(tool: ToolSpec | None, abilities: Abilities) -> dict[str, str]:
    """The real names of a tool's aliased properties, by alias."""
    fitted = tool and fitted_schema(tool.parameters, abilities)
    return {alias: name for name, alias in fitted.aliases.items()} if fitted else {}


def renamed(value: Any, names: Mapping[str, str]) -> Any:
    """A copy of a call's arguments with these keys replaced, at any depth."""
    if isinstance(value, dict):
        return {names.get(name, name): renamed(inner, names) for name, inner in value.items()}
    return [renamed(item, names) for item in value] if isinstance(value, list) else value


def _aliased(message: Message, aliases: Mapping[str, Mapping[str, str]]) -> Message:
    parts = [
        amend(part, arguments=renamed(part.arguments, aliases[part.name]))
        if isinstance(part, ToolCall) and part.name in aliases
        else part
        for part in message.parts
    ]
    return amend(message, parts=parts)


@lru_cache(1024)  # the same tools come with every turn
def _fitted(written: bytes, name_pattern: str, lacks: frozenset[str]) -> FittedSchema | None:
    original = schema = msgspec.json.decode(written)
    changes = []
    if "top_level_unions" in lacks and not schema.keys().isdisjoint((*_UNIONS, "enum", "not")):
        schema = _flattened(schema)
        changes.append("the top-level alternatives are merged, and told in the description")
    if "unicode_patterns" in lacks and (plain := describe_unicode_patterns(schema)) != schema:
        schema = plain
        changes.append("a pattern is told in the description")
    if "untyped_arrays" in lacks:  # this changes no meaning
        schema = rewrite(schema, lambda n: {"items": {}} | n if n.get("type") == "array" else n)
    is_legal = re.compile(name_pattern or "(?s).*").fullmatch
    names = (name for node in subschemas(schema) for name in _properties(node))
    if aliases := {name: hashed(name) for name in names if not is_legal(name)}:
        schema = rewrite(schema, lambda node: _with_aliases(node, aliases))
        changes.append(f"“{min(aliases)[:100]}” has an alias, which is undone in each call")
    return None if schema == original else FittedSchema(schema, aliases, tuple(changes))


def _properties(node: Any) -> Json:
    found = node.get("properties") if isinstance(node, dict) else None
    return found if isinstance(found, dict) else {}


def _flattened(schema: Json) -> Json:
    """One object that has the properties of every alternative."""
    own, choices = _properties(schema), dict[str, list[Any]]()
    for keyword in _UNIONS:
        for member in schema[keyword] if isinstance(schema.get(keyword), list) else ():
            ref = member.get("$ref") if isinstance(member, dict) else None
            offered = _properties(resolve_ref(schema, str(ref)) if ref else member)
            for name, rules in offered.items():
                if name not in own and rules not in choices.setdefault(name, []):
                    choices[name].append(rules)
    merged = {name: {"anyOf": each} if each[1:] else each[0] for name, each in choices.items()}
    flat = schema | {"type": "object", "properties": own | merged}
    move_to_description(flat, (*_UNIONS, "enum", "not"))
    return flat


def _with_aliases(node: Json, aliases: Mapping[str, str]) -> Json:
    def step(found: re.Match[str]) -> str:
        return aliases.get(found[0].replace("~1", "/").replace("~0", "~"), found[0])

    if properties := _properties(node):
        node["properties"] = {aliases.get(name, name): each for name, each in properties.items()}
    if isinstance(node.get("required"), list):
        node["required"] = [aliases.get(str(name), name) for name in node["required"]]
    if isinstance(node.get("$ref"), str):
        node["$ref"] = _POINTER_STEP.sub(step, node["$ref"])
    return node
