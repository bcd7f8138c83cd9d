"""The body of a Converse request, with the conversation as content blocks."""

import re
from collections import Counter
from urllib.parse import quote

from pybase64 import b64encode_as_string

from capabilities.messages import (
    Echo,
    File,
    Json,
    Message,
    Part,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from capabilities.plan import Plan, Request
from llm_instances.wires.anthropic.request import last_user_messages
from llm_instances.wires.anthropic.thinking import max_tokens
from llm_instances.wires.anthropic.turns import AlternatingTurns, goes_as_pdf, passages, result_text
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import AUDIO_FORMATS, given
from llm_instances.wires.fields import only

# Converse refuses tool blocks in a request that declares no tools, and has no choice "none".
_NO_TOOLS = ToolSpec("no_tools", "No tool is available now. Never call this one.", {})
# Their formats, by media type.
RECORDINGS = {
    **AUDIO_FORMATS,
    **{f"audio/{name}": name for name in ("aac", "flac", "mp4", "ogg", "opus", "webm")},
    **{f"video/{name}": name for name in ("mp4", "mpeg", "webm")},
    "video/quicktime": "mov",
    "video/x-matroska": "mkv",
}


def build(request: Request) -> Call:
    plan = request.plan
    body: Json = {"messages": ConverseTurns(request).written()}
    if request.system.strip():
        body["system"] = [{"text": request.system}]
    if inference := _inference(plan):
        body["inferenceConfig"] = inference
    if tools := _tool_config(request, body["messages"]):
        body["toolConfig"] = tools
    if "prompt-caching" in plan.active:
        _add_cache_points(body, plan)
    action = "converse-stream" if request.stream else "converse"
    return Call(f"/model/{quote(plan.target.model, safe='')}/{action}", body)


def counting(call: Call) -> Call:
    counted = only(
        call.body or {}, "messages", "system", "toolConfig", "additionalModelRequestFields"
    )
    return Call("/count-tokens", {"input": {"converse": counted}})


def _inference(plan: Plan) -> Json:
    sampling, is_claude = plan.sampling, plan.target.family == "anthropic"
    config = {
        "maxTokens": max_tokens(plan) if is_claude else sampling.max_output_tokens,
        "temperature": sampling.temperature,
        "topP": sampling.top_p,
        "stopSequences": list(sampling.stop) or None,
    }
    return given(**config)


def _tool_config(request: Request, messages: list[Json]) -> Json | None:
    choice = request.tool_choice
    if not request.tools or choice.mode == "none":
        has_calls = any("toolUse" in block for m in messages for block in m["content"])
        return {"tools": [_tool(_NO_TOOLS)]} if has_calls else None
    config: Json = {"tools": [_tool(tool) for tool in request.tools]}
    if choice.forces:
        config["toolChoice"] = {"tool": {"name": choice.name}} if choice.name else {"any": {}}
    return config


def _tool(tool: ToolSpec) -> Json:
    schema = {"json": {"type": "object", "properties": {}, **tool.parameters}}
    description = tool.description or tool.name  # an empty one is refused
    spec = {"name": tool.name, "description": description, "inputSchema": schema}
    return {"toolSpec": spec | {"strict": True} if tool.strict else spec}


def _add_cache_points(body: Json, plan: Plan) -> None:
    point = {"type": "default"}
    places = [body["messages"][index]["content"] for index in last_user_messages(body["messages"])]
    if plan.target.family == "anthropic":
        places.append(body.get("toolConfig", {}).get("tools"))
        if plan.active["prompt-caching"].get("ttl") == "1h":
            point["ttl"] = "1h"
    else:
        # Nova takes a cache point only after text.
        places = [blocks for blocks in places if "text" in blocks[-1]]
    for blocks in filter(None, (*places, body.get("system"))):
        blocks.append({"cachePoint": point})


class ConverseTurns(AlternatingTurns):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.names: Counter[str] = Counter()

    def blocks(self, message: Message) -> list[Json]:
        blocks = super().blocks(message)
        if any("document" in b for b in blocks) and not any("text" in b for b in blocks):
            blocks.append({"text": "(attached)"})  # a document alone is refused
        return blocks

    def replay(self, echo: Echo, *, is_over: bool) -> list[Json]:
        blocks: list[Json] = []
        for block in self.thinking.replayable(echo):
            thought = block.get("reasoningContent", {}).get("reasoningText")
            if is_over and thought and not thought.get("signature"):
                continue
            if "citationsContent" in block and not self.citable:
                blocks += block["citationsContent"]["content"]
            else:
                blocks.append(block)
        return [block for block in blocks if "text" not in block or block["text"].strip()]

    def block(self, part: Part) -> Json | None:
        match part:
            case Text() if part.text.strip():
                return {"text": part.text}
            case File():
                return self.file(part)
            case ToolCall():
                return {
                    "toolUse": {"toolUseId": part.id, "name": part.name, "input": part.arguments}
                }
            case ToolResult():
                return {"toolResult": self.result(part)}
        return None

    def file(self, file: File) -> Json:
        if file.is_image:
            return {"image": {"format": file.media_type.partition("/")[2], "source": _bytes(file)}}
        if recording := RECORDINGS.get(file.media_type):
            return {
                file.media_type.partition("/")[0]: {"format": recording, "source": _bytes(file)}
            }
        if file.data and goes_as_pdf(file, self.plan):
            content = {"format": "pdf", "source": _bytes(file)}
        else:
            content = {"format": "txt", "source": {"text": file.text}}
        return {"document": {"name": self.document_name(file), **content, **self.citable}}

    def document_name(self, file: File) -> str:
        """A unique name of letters, digits, hyphens and single spaces, as Converse needs."""
        name = " ".join(re.findall(r"[A-Za-z0-9-]+", file.name[:150])) or "document"
        self.names[name] += 1
        return name if self.names[name] == 1 else f"{name} ({self.names[name]})"

    def result(self, result: ToolResult) -> Json:
        block: Json = {"toolUseId": result.call_id}
        text = result_text(result)
        if result.is_error and self.plan.target.family == "anthropic":
            block["status"] = "error"
        elif result.is_error:
            text = f"Error: {text}"  # most other models refuse `status`
        found = [
            {"source": p.url, "title": p.title, "content": [{"text": p.text}], **self.citable}
            for p in passages(result, self.plan)
        ]
        content = [{"text": text}] if text else []
        content += [self.file(file) for file in result.files]
        block["content"] = [{"searchResult": f} for f in found] or content or [{"text": "(empty)"}]
        return block


def _bytes(file: File) -> Json:
    return {"bytes": b64encode_as_string(file.data)}
