"""The body of a Responses request, with the conversation as input items."""

import re
from collections.abc import Iterator

import msgspec

from capabilities.messages import (
    Approval,
    File,
    Json,
    Message,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from capabilities.plan import Plan, Request
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import file_url, given, result_text
from llm_instances.wires.custom_tools import custom_names, input_of
from llm_instances.wires.fields import only, without
from llm_instances.wires.openai_responses.paired import is_hosted_call
from llm_instances.wires.openai_responses.tools import (
    CLIENT_TOOLS,
    DECLARED_CALLS,
    client_call,
    image_type,
)

_EXIT_STATUS = re.compile(r"^\[Exit status (\d+)\]$", re.MULTILINE)  # as the sandbox tells of it
# Calls that have an answer of their own form while this capability declares their tool.
_DECLARED_BY = {"shell_call": "openai-shell", "apply_patch_call": "openai-apply-patch"}


def build(request: Request) -> Call:
    plan, sampling = request.plan, request.plan.sampling
    caching = "prompt-caching" in plan.active
    body: Json = {"model": plan.target.model, "input": input_items(request)}
    if request.system and caching:
        # The newest models place `instructions` after the input, outside the cached prefix.
        body["input"].insert(0, {"role": "system", "content": request.system})
    elif request.system:
        body["instructions"] = request.system
    if request.tools:
        body["tools"] = [_function(tool) | _reach(tool, plan) for tool in request.tools]
    if videos := plan.active.get("openai-video", {}).get("fileIds"):
        reference = {"type": "input_video_reference", "execution": "server"}
        shown = {"role": "user", "content": [reference | {"file_id": id} for id in videos]}
        body["input"].insert(1 if request.system and caching else 0, shown)
    if request.tool_choice.mode != "auto" and (request.tools or "tools" in plan.fragment.body):
        body["tool_choice"] = _tool_choice(request)
    if plan.target.abilities.reasoning != "none":
        body["include"] = ["reasoning.encrypted_content"]
    if "stored-completions" not in plan.target.lacks:
        body["store"] = False
    if caching and request.cache_key:
        body["prompt_cache_key"] = request.cache_key
    if "safety-identifier" in plan.active and request.user:
        body["safety_identifier"] = request.user
    body |= given(
        temperature=sampling.temperature,
        top_p=sampling.top_p,
        max_output_tokens=sampling.max_output_tokens,
        stream=request.stream or None,
    )
    return Call("/responses", body)


def _function(tool: ToolSpec) -> Json:
    if tool.grammar is not None:
        shape = {"type": "grammar" if tool.grammar else "text", **tool.grammar}
        return {
            "type": "custom",
            "name": tool.name,
            "description": tool.description,
            "format": shape,
        }
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": {"type": "object", "properties": {}} | tool.parameters,
        # Left out, it means strict, which makes every optional parameter required.
        "strict": tool.strict,
    } | ({"output_schema": tool.output_schema} if tool.output_schema else {})


def _reach(tool: ToolSpec, plan: Plan) -> Json:
    """How the model comes by a function: whether it must search, and whether a program may call."""
    reach: Json = {"defer_loading": True} if tool.deferred and plan.provider_searches_tools else {}
    if "openai-programmatic-calling" in plan.active:
        reach["allowed_callers"] = ["direct", "programmatic"]
    return reach


def _tool_choice(request: Request) -> Json | str:
    if (choice := request.tool_choice).mode != "named":
        return choice.mode
    kind = "custom" if choice.name in custom_names(request.tools) else "function"
    return {"type": kind, "name": choice.name}


def input_items(request: Request) -> list[Json]:
    history = _History(request)
    return [item for message in request.messages for item in history.items(message)]


class _History:
    def __init__(self, request: Request) -> None:
        # A computer call can only be answered with a screenshot, and while its tool is declared.
        self.screenshots = {
            part.call_id
            for message in request.messages
            if "openai-computer-use" in request.plan.active
            for part in message.parts
            if isinstance(part, ToolResult) and part.files
        }
        self.active = request.plan.active
        self.custom = custom_names(request.tools)
        # Replayed items that are answered in a form of their own, by call id.
        self.waiting: dict[str, Json] = {}
        self.decided: set[str] = set()

    def items(self, message: Message) -> Iterator[Json]:
        if message.echo:
            yield from self.replay(message.echo.items)
            return
        content: list[Text | File] = []
        calls = []
        for part in message.parts:
            if isinstance(part, Text | File):
                content.append(part)
            elif isinstance(part, ToolCall):
                calls.append(
                    self.custom_call(part) if part.name in self.custom else _function_call(part)
                )
            elif isinstance(part, ToolResult | Approval):
                yield from self.answer(part)
        if content and message.role == "assistant":
            yield {"role": "assistant", "content": message.text}
        elif content:
            role = "system" if message.role == "system" else "user"
            yield {"role": role, "content": _content(content)}
        yield from calls

    def custom_call(self, call: ToolCall) -> Json:
        item = {"type": "custom_tool_call", "call_id": call.id, "name": call.name}
        self.waiting[call.id] = item
        return item | {"input": input_of(call)}

    def replay(self, echo: list[Json]) -> list[Json]:
        items: list[Json] = []
        orphaned = False
        for item in echo:
            kind = item["type"]
            if "created_by" in item:  # which the request's types lack
                item = without(item, "created_by")
            if kind == "custom_tool_call" or (kind == "function_call" and item.get("caller")):
                self.waiting[item["call_id"]] = item
            if kind == "reasoning":
                # A bare id names something that the provider was told not to store.
                orphaned = not (item.get("encrypted_content") or item.get("content"))
                if not orphaned:
                    items.append(item)
            elif stand_in := self.stand_in(item):
                # Reasoning is refused without the very item that followed it.
                while items and items[-1].get("type") == "reasoning":
                    items.pop()
                items.append(stand_in)
            elif orphaned and kind in DECLARED_CALLS:
                # With its id, a call is refused without the reasoning that led to it.
                items.append(without(item, "id"))
            elif kind == "file_search_call" and item.get("results"):
                # The request's type lacks this field of the reply's.
                results = [without(found, "vector_store_id") for found in item["results"]]
                items.append(item | {"results": results})
            else:
                items.append(item)
                if kind in CLIENT_TOOLS or kind == "mcp_approval_request":
                    self.waiting[item.get("call_id") or item["id"]] = item
        return items

    def stand_in(self, item: Json) -> Json | None:
        """What to send for an item that the provider would not take back."""
        kind = item["type"]
        if kind == "image_generation_call":
            return made_image(item)
        if kind not in CLIENT_TOOLS or is_hosted_call(item):
            return None
        is_declared = item["call_id"] in self.screenshots or _DECLARED_BY.get(kind) in self.active
        return None if is_declared else _function_call(client_call(item))

    def answer(self, part: ToolResult | Approval) -> Iterator[Json]:
        item = self.waiting.get(part.call_id)
        if item and item["type"] == "mcp_approval_request":
            if part.call_id in self.decided:
                return
            self.decided.add(part.call_id)
            yield {
                "type": "mcp_approval_response",
                "approval_request_id": part.call_id,
                # A result in place of an approval says why nobody gave one.
                "approve": isinstance(part, Approval) and part.approved,
            }
        elif isinstance(part, ToolResult):
            yield _output(part, item) if item else _function_output(part)


def made_image(item: Json) -> Json:
    """A generated image as a message, since the provider would look its item up by id."""
    if not item.get("result"):
        return {"role": "assistant", "content": "[Making an image failed.]"}
    image = File(image_type(item), url=f"data:{image_type(item)};base64,{item['result']}")
    return {"role": "user", "content": _content([Text("[You made this image.]"), image])}


def _content(parts: list[Text | File]) -> str | list[Json]:
    if len(parts) == 1 and isinstance(parts[0], Text):
        return parts[0].text
    return [_block(part) for part in parts]


def _block(part: Text | File) -> Json:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    if part.is_image:
        return {"type": "input_image", "image_url": file_url(part), "detail": part.detail or "auto"}
    if part.input_key == "audio-input":
        return {"type": "input_audio", "audio_url": file_url(part)}
    if not part.data:
        return {"type": "input_file", "file_url": part.url}
    name = part.name or "document.pdf"
    return {"type": "input_file", "filename": name, "file_data": file_url(part)}


def _function_call(call: ToolCall) -> Json:
    arguments = msgspec.json.encode(call.arguments).decode()
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _function_output(result: ToolResult) -> Json:
    text = result_text(result)
    parts: list[Text | File] = [Text(text)] if text or not result.files else []
    output = _content([*parts, *result.files])
    return {"type": "function_call_output", "call_id": result.call_id, "output": output}


def _output(result: ToolResult, call: Json) -> Json:
    """The answer to a call of a built-in tool, or to one that a program made."""
    head = {"type": f"{call['type']}_output", "call_id": result.call_id}
    head |= given(caller=call.get("caller"))
    match call["type"]:
        case "computer_call":
            return _screenshot(result, call)
        case "apply_patch_call":
            status = "failed" if result.is_error else "completed"
            return head | {"status": status, "output": result_text(result)}
        case "shell_call":
            *_, code = int(result.is_error), *map(int, _EXIT_STATUS.findall(result.text))
            outcome = {"type": "exit", "exit_code": code}
            run = {"stdout": result_text(result), "stderr": "", "outcome": outcome}
            return head | only(call["action"], "max_output_length") | {"output": [run]}
    return _function_output(result) | head


def _screenshot(result: ToolResult, call: Json) -> Json:
    return {
        "type": "computer_call_output",
        "call_id": result.call_id,
        "output": {"type": "computer_screenshot", "image_url": file_url(result.files[-1])},
        "acknowledged_safety_checks": call.get("pending_safety_checks") or [],
    }
