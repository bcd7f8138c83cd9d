"""The tools that a client runs itself, each as the plain function that any model can call."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from capabilities.messages import Json, ToolCall, ToolSpec
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.custom_tools import input_of
from llm_instances.wires.dialect import BadRequest, encode
from llm_instances.wires.fields import objects, optional, required, verbatim
from llm_instances.wires.openai_clients import function_spec, read_custom
from llm_instances.wires.openai_prompts import written_call
from llm_instances.wires.tracking import consume

# Input items that bring tools of their own.
BRING_TOOLS = ("additional_tools", "tool_search_output")

_STRING = {"type": "string"}
_STRINGS = {"type": "array", "items": _STRING}
_NUMBER = {"type": "integer"}


def _object(*needed: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(needed)}


@dataclass(frozen=True)
class _BuiltIn:
    field: str  # of its call's item, which holds the arguments
    description: str
    parameters: Json
    implied: Json  # what that field holds besides


_BUILT_INS = {
    "local_shell": _BuiltIn(
        "action",
        "Runs a program with its arguments, and returns its output.",
        _object("command", command=_STRINGS, working_directory=_STRING, timeout_ms=_NUMBER),
        {"type": "exec", "env": {}},
    ),
    "shell": _BuiltIn(
        "action",
        "Runs shell commands in order, and returns their output.",
        _object("commands", commands=_STRINGS, timeout_ms=_NUMBER),
        {},
    ),
    "apply_patch": _BuiltIn(
        "operation",
        "Creates, updates or deletes one file. To create, `diff` is each line with + before it. "
        "To update, it is hunks that open with @@, whose lines start with a space, - or +.",
        _object(
            "type",
            "path",
            type=_STRING | {"enum": ["create_file", "update_file", "delete_file"]},
            path=_STRING,
            diff=_STRING,
        ),
        {},
    ),
    "tool_search": _BuiltIn("arguments", "Finds more tools.", _object("query", query=_STRING), {}),
}
CALLS = ("function_call", "custom_tool_call", *(f"{name}_call" for name in _BUILT_INS))


class Function(msgspec.Struct, frozen=True):
    spec: ToolSpec
    tool: Json
    namespace: str = ""

    @property
    def kind(self) -> str:
        return str(self.tool["type"])

    @property
    def listed(self) -> Json:
        """As a search for tools returns it."""
        if not self.namespace:
            return self.tool
        return {
            "type": "namespace",
            "name": self.namespace,
            "description": "",
            "tools": [self.tool],
        }

    def item(self, call: ToolCall) -> Json:
        """A call of it as an output item, but for the item's id and status."""
        if built_in := _BUILT_INS.get(self.kind):
            held = {built_in.field: built_in.implied | call.arguments}
            where = {"execution": "client"} if self.kind == "tool_search" else {}
            return {"type": f"{self.kind}_call", "call_id": call.id, **held, **where}
        head = {"call_id": call.id, "name": self.tool["name"]}
        head |= {"namespace": self.namespace} if self.namespace else {}
        if self.kind == "custom":
            return {"type": "custom_tool_call", **head, "input": input_of(call)}
        arguments = call.unparsed or encode(call.arguments).decode()
        return {"type": "function_call", **head, "arguments": arguments}


def runs_at_client(tool: Json) -> bool:
    match tool.get("type"):
        case "namespace":
            return all(inner.get("type") in ("function", "custom") for inner in tool["tools"])
        case "shell":
            return (tool.get("environment") or {"type": "local"}).get("type") == "local"
        case "tool_search":
            return tool.get("execution") == "client"
        case kind:
            return kind in ("function", "custom", "local_shell", "apply_patch")


def tools_of(holder: Json, where: str = "") -> Iterator[tuple[Json, str]]:
    """Each entry of `tools`, with its path."""
    for tool, at in objects(holder, "tools", where):
        if required(tool, "type", str, at) == "namespace":
            required(tool, "tools", list[Json], at)
        yield tool, at


def functions(body: Json) -> dict[str, Function]:
    """All of a request's client-run tools, by the name that the model knows each by."""
    entries = [*tools_of(body)]
    if isinstance(items := body.get("input"), list):
        for index, item in enumerate(items):
            # A search that the provider ran has only found what `tools` declares.
            if item.get("type") in BRING_TOOLS and item.get("execution") != "server":
                entries += tools_of(item, f"input.{index}.")
    found: dict[str, Function] = {}
    for function in (each for tool, where in entries for each in _functions(tool, where)):
        name = function.spec.name
        if name in found and found[name].namespace != function.namespace:
            raise BadRequest(f"tools: two tools would both be called {name!r}. Rename one.")
        found[name] = function
    return found


def undeclared(name: str) -> Function:
    """A stand-in for a function that the model called but the request never offered."""
    return Function(ToolSpec(name, "", {}), {"type": "function", "name": name})


def flat_name(holder: Json, where: str) -> str:
    """The name, with its namespace, of the tool that a call or a tool choice refers to."""
    namespace = optional(holder, "namespace", str, where)
    return _joined(namespace or "", required(holder, "name", str, where))


def read_call(item: Json, where: str) -> ToolCall:
    kind, call_id = item["type"].removesuffix("_call"), required(item, "call_id", str, where)
    if built_in := _BUILT_INS.get(kind):
        held = verbatim(item, built_in.field, where, needed=True)
        own = {k: v for k, v in held.items() if v is not None and built_in.implied.get(k) != v}
        return ToolCall(call_id, kind, own)
    name = flat_name(item, where)
    if kind == "custom_tool":
        return ToolCall(call_id, name, {"input": required(item, "input", str, where)})
    return written_call(call_id, name, optional(item, "arguments", str, where) or "")


def _functions(tool: Json, where: str) -> Iterator[Function]:
    if not runs_at_client(tool):
        return
    if tool["type"] != "namespace":
        yield Function(_spec(tool, where), tool)
        return
    namespace = required(tool, "name", str, where)
    about = optional(tool, "description", str, where)
    for index, (inner, inner_where) in enumerate(tools_of(tool, where)):
        spec = _spec(inner, inner_where)
        # What is said of the whole group is said once.
        told = f"{about}\n\n{spec.description}" if about and not index else spec.description
        flat = replace(spec, name=_joined(namespace, spec.name), description=told)
        yield Function(flat, inner, namespace)


def _spec(tool: Json, where: str) -> ToolSpec:
    if built_in := _BUILT_INS.get(tool["type"]):
        consume(tool, "description", "parameters", "execution")
        consume(optional(tool, "environment", dict, where) or {}, "type")
        usual = {"description": built_in.description, "parameters": built_in.parameters}
        return function_spec(usual | given(**tool) | {"name": tool["type"]}, where)
    return (function_spec if tool["type"] == "function" else read_custom)(tool, where)


def _joined(namespace: str, name: str) -> str:
    return f"{namespace.removesuffix('__')}__{name}" if namespace else name
