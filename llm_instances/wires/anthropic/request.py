"""The body of a Messages request: its content blocks, tools and cache breakpoints."""

from datetime import UTC, datetime

from pybase64 import b64encode_as_string

from capabilities.messages import Echo, File, Json, Part, Tab, Text, ToolCall, ToolResult
from capabilities.plan import Request
from llm_instances.wires.anthropic.hosted_blocks import made_by, with_references_to
from llm_instances.wires.anthropic.thinking import max_tokens
from llm_instances.wires.anthropic.turns import AlternatingTurns, goes_as_pdf, passages, result_text
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.fields import only, text_block, without

_CHOICES = {"none": "none", "required": "any", "named": "tool"}
_COUNTED = ("model", "messages", "system", "thinking", "output_config", "context_management")
# The counting endpoint refuses the tools that Anthropic runs.
_UNCOUNTABLE = (
    "web_search",
    "web_fetch",
    "code_execution",
    "mcp_toolset",
    "tool_search",
    "advisor",
)
# Blocks that are refused without the beta of the capability that made them.
_NEEDS = {
    "compaction": "compaction",
    "mcp_tool_use": "anthropic-mcp",
    "mcp_tool_result": "anthropic-mcp",
    "mcp_tool_listing": "anthropic-mcp",
}


def build(request: Request) -> Call:
    plan, sampling = request.plan, request.plan.sampling
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": {"type": "object", **tool.parameters},
        }
        | ({"defer_loading": True} if tool.deferred and plan.provider_searches_tools else {})
        | ({"strict": True} if tool.strict else {})
        for tool in request.tools
    ]
    body = {
        "model": plan.target.model,
        "max_tokens": max_tokens(plan),
        "messages": MessagesTurns(request).written(),
        "system": [{"type": "text", "text": request.system}] if request.system.strip() else None,
        "tools": tools or None,
        "tool_choice": _tool_choice(request),
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "stop_sequences": list(sampling.stop) or None,
        "container": _container(request),
        "stream": request.stream or None,
    }
    if request.user and "anthropic-user-id" in plan.active:
        body["metadata"] = {"user_id": request.user}
    return Call("/messages", given(**body))


def counting(call: Call) -> Call:
    body = call.body or {}
    counted = only(body, *_COUNTED)
    tools = [t for t in body.get("tools", ()) if not t.get("type", "").startswith(_UNCOUNTABLE)]
    tools = [tool for tool in tools if not tool.get("defer_loading")]
    if tools:
        counted |= {"tools": tools} | only(body, "tool_choice")
    return Call("/messages/count_tokens", counted, betas=call.betas)


def api_version(body: Json | None) -> str:
    """The API version to send. The current one refuses sampling fields on every model."""
    samples = body and not body.keys().isdisjoint(("temperature", "top_p", "top_k"))
    return "2023-06-01" if samples else "2026-10-21"


def _tool_choice(request: Request) -> Json | None:
    choice = request.tool_choice
    if choice.mode == "auto" or not (request.tools or "tools" in request.plan.fragment.body):
        return None
    return {"type": _CHOICES[choice.mode]} | ({"name": choice.name} if choice.name else {})


def _container(request: Request) -> str | Json | None:
    """The sandbox that holds this conversation's files, for as long as it lives."""
    if "anthropic-code-execution" not in request.plan.active:
        return None
    for message in reversed(request.messages):
        if message.echo and (container := message.echo.extra.get("container")):
            expiry = container.get("expires_at")
            # A turn in progress may have a call pending in it, and has kept it alive.
            in_use = request.messages[-1].role != "user"
            if in_use or not expiry or datetime.fromisoformat(expiry) > datetime.now(UTC):
                has_skills = "anthropic-skills" in request.plan.active
                return only(container, "id") if has_skills else str(container["id"])
            break
    return None


def with_breakpoints(body: Json, ttl: str | None) -> Json:
    """A copy with cache markers. Blocks are shared with the Plan, so none is changed."""
    marker = {"type": "ephemeral", "ttl": ttl} if ttl else {"type": "ephemeral"}

    def marked(blocks: list[Json]) -> list[Json]:
        return [*blocks[:-1], blocks[-1] | {"cache_control": marker}]

    messages = list(body["messages"])
    for index in last_user_messages(messages):
        messages[index] = {"role": "user", "content": marked(messages[index]["content"])}
    prefix = {name: marked(body[name]) for name in ("tools", "system") if body.get(name)}
    return body | prefix | {"messages": messages}


def last_user_messages(messages: list[Json]) -> list[int]:
    """The last two user messages' indexes: one reads the cache, and the last writes it."""
    return [index for index, message in enumerate(messages) if message["role"] == "user"][-2:]


class MessagesTurns(AlternatingTurns):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.has_documents = bool(self.citable) or "anthropic-web-fetch" in self.plan.active
        echoed = [block for m in request.messages if m.echo for block in m.echo.items]
        self.answered = {block["tool_use_id"] for block in echoed if "tool_use_id" in block}
        self.tool_names = {tool.name for tool in request.tools}
        self.toolsets = {b["id"]: b["toolset_name"] for b in echoed if b.get("toolset_name")}

    def replay(self, echo: Echo, *, is_over: bool) -> list[Json]:
        blocks = []
        for block in self.thinking.replayable(echo):
            kind = block["type"]
            if (needed := _NEEDS.get(kind) or made_by(block)) and needed not in self.plan.active:
                continue
            if kind == "tool_search_tool_result":
                block = with_references_to(block, self.tool_names)
            # A paused turn that was never resumed leaves a call that nothing will answer.
            if is_over and kind.endswith("_tool_use") and block["id"] not in self.answered:
                continue
            blocks.append(self.cited(block) if kind == "text" and block.get("citations") else block)
        return blocks

    def cited(self, block: Json) -> Json:
        # Replies carry a `file_id` that requests may not.
        citations = [
            without(citation, "file_id")
            for citation in block["citations"]
            if self.has_documents or citation.get("type") == "web_search_result_location"
        ]
        return block | {"citations": citations} if citations else text_block(block["text"])

    def block(self, part: Part) -> Json | None:
        if type(part) is Text:
            return text_block(part.text) if part.text.strip() else None
        if type(part) is ToolCall:
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
        if type(part) is ToolResult:
            return self.result(part)
        return self.file(part) if type(part) is File else None

    def file(self, file: File) -> Json:
        if file.upload_id:
            return {"type": "container_upload", "file_id": file.upload_id}
        if file.is_image:
            return {"type": "image", "source": _source(file)}
        if goes_as_pdf(file, self.plan):
            source = _source(file)
        else:
            source = {"type": "text", "media_type": "text/plain", "data": file.text}
        title = {"title": file.name} if file.name else {}
        return {"type": "document", "source": source, **title, **self.citable}

    def result(self, result: ToolResult) -> Json:
        content: list[Json] = [
            {
                "type": "search_result",
                "source": passage.url,
                "title": passage.title,
                "content": [text_block(passage.text)],
                **self.citable,
            }
            for passage in passages(result, self.plan)
        ]
        if not content:
            text = result_text(result) or ("The tool failed." if result.is_error else "")
            content = [text_block(text)] if text else []
            if result.files:
                content += map(self.file, result.files)
        if result.tabs and self.toolsets.get(result.call_id):
            # The result of a call about tabs may hold nothing else.
            about_tabs = result.name.endswith(("_tab", "_tabs"))
            content = [*([] if about_tabs else content), _browser_state(result.tabs)]
        block: Json = {"type": "tool_result", "tool_use_id": result.call_id}
        if content:
            block["content"] = content
        if result.is_error:
            block["is_error"] = True
        if toolset := self.toolsets.get(result.call_id):
            block["toolset_name"] = toolset
        return block


def _browser_state(tabs: list[Tab]) -> Json:
    listed = [
        {"tab_id": tab.id, "title": tab.title, "url": tab.url, "active": tab.is_active}
        for tab in tabs
    ]
    opened = [{"type": "tab_opened", "tab_id": tab.id} for tab in tabs if tab.is_new]
    return given(type="browser_state", tabs=listed, state_changes=opened or None)


def _source(file: File) -> Json:
    if file.url and not file.data:
        return {"type": "url", "url": file.url}
    return {"type": "base64", "media_type": file.media_type, "data": b64encode_as_string(file.data)}
