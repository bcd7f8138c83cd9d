"""A Chat Completions conversation in neutral form."""

from collections.abc import Iterator

from capabilities.messages import File, Json, Message, Text, ToolCall
from llm_instances.wires import plain
from llm_instances.wires.dialect import BadRequest, Prompt
from llm_instances.wires.fields import objects, optional, required, verbatim
from llm_instances.wires.openai_chat.inbound.features import OWN_TOOLS, read_parameters
from llm_instances.wires.openai_prompts import (
    DEFAULTS,
    OpenAiPromptBuilder,
    file_from,
    written_call,
)
from llm_instances.wires.prompts import opening, video_type
from llm_instances.wires.tracking import Tracked, consume, take_unread

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")

# An earlier reply's text holds what came of its reasoning and its sources. Clients add the rest.
_IN_REPLIES = (
    *("role", "id", *REASONING_FIELDS, "annotations"),
    *("parsed", "thinking_blocks", "provider_specific_fields"),
)


def read_prompt(body: Json) -> Prompt:
    reader = _ChatReader(body, plain.CHAT)
    reader.read_parameters()
    for message, where in objects(reader.body, "messages"):
        reader.read(message, where)
    return reader.prompt("messages: no message has any content.")


def bare_calls(body: Json) -> list[Message]:
    found = [opening(body["messages"])]
    for index, message in enumerate(body["messages"]):
        if message.get("tool_calls") and not message.get("reasoning_details"):
            found.append(Message("assistant", [*_calls(message, f"messages.{index}.")]))
    return found


class _ChatReader(OpenAiPromptBuilder):
    wire = "openai-chat"
    defaults = DEFAULTS | {"modalities": (["text"],)}

    def read_parameters(self) -> None:
        body = self.body
        features = read_parameters(body)
        if features.choices > 1:
            raise BadRequest(
                f"n: this model cannot give {features.choices} choices to this request. "
                "Send a request for each that you need."
            )
        self.account_for(features)
        choice = body.get("tool_choice")
        if isinstance(choice, dict) and choice["type"] not in (*OWN_TOOLS, "allowed_tools"):
            take_unread(choice)
            self.lost.append("tool_choice")

    def read(self, message: Json, where: str) -> None:
        role, parts = message["role"], self.parts(message, "content", where)
        if role == "tool":
            consume(message, "role", "name")  # which only repeats its call's
            self.fill(self.result(message, "tool_call_id", where), parts)
            return
        if type(message) is Tracked:
            consume(message, *(_IN_REPLIES if role == "assistant" else ("role", "id")))
        self.message(role, parts)
        if role == "assistant":
            refusal = optional(message, "refusal", str, where)
            if refusal and Text(refusal) not in parts:
                self.assistant(Text(f"\n\n{refusal}" if parts else refusal))
            for call in _calls(message, where):
                self.assistant(call)

    def part(self, block: Json, where: str) -> Text | File | None:
        kind = block["type"]
        self.cache_marker(block, where)
        if mark := optional(block, "prompt_cache_breakpoint", dict, where):
            consume(mark, "mode", "ttl" if mark.get("ttl") == "30m" else "")  # the usual ones
            self.lifetimes.add("5m")
        if kind in ("text", "refusal"):
            consume(block, "annotations", "id", "index")  # LangChain labels its blocks
            text = required(block, kind, str, where)
            return Text(text) if text else None
        if kind == "input_audio":
            return self.audio(block, where)
        if kind == "image_url" or (kind == "video_url" and block.get(kind)):
            image = required(block, kind, dict | str, where)
            image, where = {"url": image} if isinstance(image, str) else image, f"{where}{kind}."
            url = required(image, "url", str, where)
            if kind == "video_url" and not url.startswith("data:"):
                return File(video_type(url), url=url)
            return self.image(url, image, kind, f"{where}url")
        if kind == "file":
            return self.file(required(block, kind, dict, where), f"{where}file.")
        if kind == "thinking":
            take_unread(block)
            return None
        return self.hidden(kind, block)

    def file(self, file: Json, where: str) -> Text | File:
        if not (data := optional(file, "file_data", str, where)):
            return self.hidden("file_id", file)
        name = optional(file, "filename", str, where) or ""
        return self.readable(file_from(data, name, f"{where}file_data"), "file")


def _calls(message: Json, where: str) -> Iterator[ToolCall]:
    for call, at in objects(message, "tool_calls", where):
        call_id = required(call, "id", str, at)
        kind = "custom" if call.get("type") == "custom" else "function"
        called, at = required(call, kind, dict, at), f"{at}{kind}."
        name = required(called, "name", str, at)
        consume(call, "type", "index", "extra_content")  # the gateway keeps its own signatures
        consume(called, "parsed_arguments")
        if kind == "custom":
            yield ToolCall(call_id, name, {"input": required(called, "input", str, at)})
        elif isinstance(called.get("arguments"), dict):
            yield ToolCall(call_id, name, verbatim(called, "arguments", at))
        else:
            yield written_call(call_id, name, optional(called, "arguments", str, at) or "")
