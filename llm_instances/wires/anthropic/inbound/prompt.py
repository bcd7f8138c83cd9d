"""A Messages conversation in neutral form."""

from typing import ClassVar

from capabilities.messages import File, Json, Message, Part, Source, Text, ToolCall
from llm_instances.wires import plain
from llm_instances.wires.anthropic.inbound.features import edit_key, read_parameters
from llm_instances.wires.anthropic.inbound.shapes import (
    is_claudes_thinking,
    is_ours,
    without_billing_line,
)
from llm_instances.wires.anthropic.inbound.tools import TOOL_SEARCH
from llm_instances.wires.dialect import BadRequest, Prompt
from llm_instances.wires.fields import blocks, objects, optional, required, verbatim
from llm_instances.wires.prompts import PDF, PromptBuilder, from_base64, image_type, opening
from llm_instances.wires.tracking import consume, take_unread

# What a provider did in an earlier reply. That reply's text holds what came of it.
_HOSTED_BLOCKS = ("_tool_use", "_tool_result", "mcp_tool_listing", "fallback")


def read_prompt(body: Json) -> Prompt:
    reader = _MessagesReader(body, plain.MESSAGES)
    reader.read_parameters()
    reader.read_system(reader.body, "system", "")
    for message, where in objects(reader.body, "messages"):
        reader.read_message(message, where)
    prompt = reader.prompt("messages: no message has any content.")
    if prompt.messages[-1].role == "assistant":
        # Most providers answer after such a message instead of continuing it.
        prompt.lost.append("prefill")
    return prompt


def bare_calls(body: Json) -> list[Message]:
    found = [opening(body["messages"])]
    for message in body["messages"]:
        if message["role"] == "assistant" and isinstance(content := message["content"], list):
            calls: list[Part] = [_call(b, "tool_use.") for b in content if b["type"] == "tool_use"]
            if calls and not any(map(is_claudes_thinking, content)):
                found.append(Message("assistant", calls))
    return found


class _MessagesReader(PromptBuilder):
    wire = "anthropic"
    defaults: ClassVar = {
        "service_tier": ("auto", "standard_only"),
        "inference_geo": ("global",),
        "allowed_callers": (["direct"],),
        "caller": ({"type": "direct"},),
        "clear_at": ("never",),
        **dict.fromkeys(("strict", "defer_loading"), (False,)),
    }

    def read_parameters(self) -> None:
        body = self.body
        features = read_parameters(body, {})
        thinking = body.get("thinking") or {}
        consume(thinking, "display")  # the reply's writer keeps to it
        if thinking.get("type") == "disabled" and (body.get("output_config") or {}).get("effort"):
            self.lost.append("effort")
        for edit in (body.get("context_management") or {}).get("edits") or ():
            self.within(features.wanted[edit_key(edit)].name, take_unread(edit, "edits"))
        # If the search for tools is lost, that is told, and it is why none is deferred.
        searches = TOOL_SEARCH in features.wanted
        self.cache_marker(body, "")
        for tool, where in objects(body, "tools"):
            self.cache_marker(tool, where)
            # Arguments are always streamed as they come.
            consume(tool, "type", "eager_input_streaming", "defer_loading" if searches else "")
        self.account_for(features)

    def read_system(self, holder: Json, name: str, where: str) -> None:
        for index, block in enumerate(blocks(holder, name, where)):
            at = f"{where}{name}.{index}."
            if block["type"] != "text":
                self.lose_whole(block, block["type"])
                continue
            self.cache_marker(block, at)
            if text := without_billing_line(required(block, "text", str, at)):
                self.instruct(text)

    def read_message(self, message: Json, where: str) -> None:
        role = required(message, "role", str, where)
        if role == "system":
            self.read_system(message, "content", where)
            return
        for index, block in enumerate(blocks(message, "content", where)):
            at = f"{where}content.{index}."
            if "cache_control" in block:
                self.cache_marker(block, at)
            if block["type"] == "compaction":
                self.compact(block, at)
            elif role == "assistant":
                self.read_assistant(block, at)
            elif block["type"] == "tool_result":
                self.answer(block, at)
            else:
                self.user(self.user_parts(block, at))

    def compact(self, block: Json, where: str) -> None:
        """Replace all earlier messages by a compaction block's summary."""
        if summary := optional(block, "content", str, where):
            consume(block, "encrypted_content", "signature")  # Claude's own copy of it
            self.forget()
            self.user([Text(summary)])
        elif block.get("encrypted_content"):
            self.lose_whole(block, "compaction")

    def read_assistant(self, block: Json, where: str) -> None:
        kind = block["type"]
        if kind == "text":
            consume(block, "citations", "parsed_output")  # which only annotate the text
            if text := required(block, "text", str, where):
                self.assistant(Text(text))
        elif kind == "tool_use":
            self.assistant(_call(block, where))
        elif kind.endswith("thinking") or is_ours(block):
            take_unread(block)  # the gateway itself keeps what a provider needs back
        elif kind.endswith(_HOSTED_BLOCKS):
            take_unread(block)
            self.adjusted.append("earlier_tool_calls")
        else:
            self.lose_whole(block, kind)

    def answer(self, block: Json, where: str) -> None:
        result = self.result(block, "tool_use_id", where)
        result.is_error = bool(block.get("is_error"))
        consume(block, "is_error")
        parts: list[Text | File] = []
        for index, inner in enumerate(blocks(block, "content", where)):
            for part in self.user_parts(inner, f"{where}content.{index}."):
                if isinstance(part, File) and inner["type"] == "search_result":
                    result.sources.append(Source(inner["source"], inner["title"], part.text))
                    parts.append(Text(f"{part.name}\n{part.text}"))
                elif isinstance(part, File) and part.media_type == PDF:
                    parts += [Text("[A PDF, attached below.]"), part]
                else:
                    parts.append(part)
        self.fill(result, parts)

    def user_parts(self, block: Json, where: str) -> list[Text | File]:
        if "cache_control" in block:
            self.cache_marker(block, where)
        if block["type"] in ("document", "search_result"):
            consume(optional(block, "citations", dict, where) or {}, "enabled")  # it is a feature
        match block["type"]:
            case "text":
                text = required(block, "text", str, where)
                return [Text(text)] if text else []
            case "image" | "document":
                context = optional(block, "context", str, where)
                return [*([Text(context)] if context else []), *self.attached(block, where)]
            case "search_result":
                title, source = (required(block, name, str, where) for name in ("title", "source"))
                return self.passages(block, f"{title} ({source})", where)
            case "tool_reference":
                return [Text(f"The tool {required(block, 'tool_name', str, where)} is available.")]
        self.lose_whole(block, block["type"])
        return []

    def attached(self, block: Json, where: str) -> list[Text | File]:
        name = optional(block, "title", str, where) or ""
        source, where = required(block, "source", dict, where), f"{where}source."
        match required(source, "type", str, where):
            case "base64":
                media_type = required(source, "media_type", str, where)
                return [File(media_type, name, _decoded(source, where))]
            case "url":
                url = required(source, "url", str, where)
                media_type = image_type(url) if block["type"] == "image" else PDF
                return [File(media_type, name, url=url)]
            case "text":
                consume(source, "media_type")  # there is only one
                return [File("text/plain", name, text=required(source, "data", str, where))]
            case "content":
                return self.passages(source, name, where)
        self.lose_whole(block, "file_id" if source["type"] == "file" else block["type"])
        return [Text(f"[The {block['type']} is not shown to you.]")]

    def passages(self, holder: Json, name: str, where: str) -> list[Text | File]:
        parts = [
            part
            for index, block in enumerate(blocks(holder, "content", where))
            for part in self.user_parts(block, f"{where}content.{index}.")
        ]
        text = "\n\n".join(part.text for part in parts if isinstance(part, Text))
        files = [part for part in parts if isinstance(part, File)]
        return [File("text/plain", name, text=text), *files]


def _call(block: Json, where: str) -> ToolCall:
    call_id, name = required(block, "id", str, where), required(block, "name", str, where)
    return ToolCall(call_id, name, verbatim(block, "input", where, needed=True))


def _decoded(source: Json, where: str) -> bytes:
    data = required(source, "data", str, where)
    try:
        return from_base64(data)
    except ValueError:
        raise BadRequest(f"{where}data: this is not base64.") from None
