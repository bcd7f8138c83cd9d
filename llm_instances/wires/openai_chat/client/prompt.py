"""A Chat Completions conversation in neutral form."""

from collections.abc import Iterator

import msgspec

from capabilities.messages import File, Json, Message, Part, Text, ToolCall, ToolResult
from llm_instances.wires import openai_clients as shared
from llm_instances.wires.dialect import BadRequest, Prompt, encode
from llm_instances.wires.fields import blocks, optional, required
from llm_instances.wires.file_links import without_files
from llm_instances.wires.openai_chat.client.wish import CACHE_MARKS, CAP_FIELDS

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")

_HANDLED = shared.SHARED_FIELDS | {
    *("messages", "tools", "tool_choice", "stop", "n", "reasoning_effort", "reasoning", "thinking"),
    *("response_format", "logprobs", "top_logprobs", "prediction", "web_search_options"),
    *CAP_FIELDS,
}
# An earlier reply's text holds what came of its reasoning and its sources.
_HANDLED_IN_MESSAGES = {
    *("role", "content", "refusal", "tool_calls", "tool_call_id", "annotations", "parsed", "id"),
    *REASONING_FIELDS,
}
_DEFAULTS = {
    "parallel_tool_calls": True,
    "modalities": ["text"],
    "verbosity": "medium",
    "detail": "auto",
}


def read_prompt(body: Json) -> Prompt:
    reader = _Reader()
    reader.note_parameters(body)
    for index, message in enumerate(body["messages"]):
        reader.read(message, f"messages.{index}.")
    if not reader.messages:
        # Other protocols need a turn to answer.
        reader.add("user", [*map(Text, reader.system)])
        reader.system = []
    if not reader.messages:
        raise BadRequest("messages: no message has any content.")
    return Prompt("\n\n".join(reader.system), reader.messages, list(dict.fromkeys(reader.lost)))


def bare_calls(body: Json) -> list[Message]:
    first: Json = next((message for message in body["messages"] if message["role"] == "user"), {})
    texts = [part for part in blocks(first, "content") if part["type"] == "text"]
    found = [Message("user", [Text(required(part, "text", str)) for part in texts])]
    for index, message in enumerate(body["messages"]):
        if message.get("tool_calls") and not message.get("reasoning_details"):
            found.append(Message("assistant", [*_calls(message, f"messages.{index}.")]))
    return found


class _Reader:
    def __init__(self) -> None:
        self.system: list[str] = []
        self.messages: list[Message] = []
        self.lost: list[str] = []
        self.names: dict[str, str] = {}  # of the latest calls, by id

    def note(self, holder: Json, *handled: str) -> None:
        self.lost += shared.unhandled(holder, handled, _DEFAULTS)

    def note_parameters(self, body: Json) -> None:
        self.note(body, *_HANDLED)
        self.note(body.get("reasoning") or {}, "effort", "enabled")
        self.note(body.get("thinking") or {}, "type")
        if body.get("seed") == 0:
            self.lost.append("seed")
        choice = body.get("tool_choice")
        if isinstance(choice, dict) and choice["type"] not in ("function", "allowed_tools"):
            self.lost.append("tool_choice")
        for tool in body.get("tools") or ():
            if tool["type"] == "function":
                self.note(tool["function"], "name", "description", "parameters")
            elif tool["type"] == "custom":
                self.lost.append("custom")

    def read(self, message: Json, where: str) -> None:
        role = message["role"]
        # A result's name only repeats its call's.
        self.note(message, *_HANDLED_IN_MESSAGES, "name" if role == "tool" else "")
        parts = [
            part
            for index, block in enumerate(blocks(message, "content", where))
            if (part := self.part(block, f"{where}content.{index}."))
        ]
        if role == "user":
            self.add("user", [*parts])
        elif role == "assistant":
            self.said(message, parts, where)
        elif role == "tool":
            self.answer(message["tool_call_id"], parts, where)
        else:
            self.system += [part.text for part in parts if isinstance(part, Text)]
            self.lost += ["system_file" for part in parts if isinstance(part, File)]

    def add(self, role: str, parts: list[Part]) -> None:
        """Neighbours of one role are one turn."""
        if self.messages and self.messages[-1].role == role:
            self.messages[-1].parts += parts
        elif parts:
            self.messages.append(Message("user" if role == "user" else "assistant", parts))

    def said(self, message: Json, shown: list[Text | File], where: str) -> None:
        parts: list[Part] = [
            Text(without_files(p.text)) if isinstance(p, Text) else p for p in shown
        ]
        if not parts and (refusal := optional(message, "refusal", str, where)):
            parts.append(Text(refusal))
        if self.messages and self.messages[-1].role != "assistant":
            self.names = {}
        calls = list(_calls(message, where))
        self.names |= {call.id: call.name for call in calls}
        self.add("assistant", [*parts, *calls])

    def answer(self, call_id: str, parts: list[Text | File], where: str) -> None:
        if call_id not in self.names:
            raise BadRequest(f"{where}tool_call_id: the message before has no call {call_id!r}.")
        text = "\n".join(part.text for part in parts if isinstance(part, Text))
        files = [part for part in parts if isinstance(part, File)]
        # No other protocol takes a PDF in a result, so it follows as the user's.
        self.add("user", [file for file in files if file.media_type == shared.PDF])
        files = [file for file in files if file.media_type != shared.PDF]
        result = ToolResult(call_id, self.names[call_id], text, files)
        at = len(self.messages) - (self.messages[-1].role == "user")
        if self.messages[at - 1].role == "tool":
            self.messages[at - 1].parts.append(result)
        else:
            self.messages.insert(at, Message("tool", [result]))

    def part(self, block: Json, where: str) -> Text | File | None:
        kind = block["type"]
        if kind in ("text", "refusal"):
            text = required(block, kind, str, where)
            self.note(block, "type", kind, "annotations", *CACHE_MARKS)
            return Text(text) if text else None
        if kind == "image_url":
            image = required(block, kind, dict | str, where)
            image, where = {"url": image} if isinstance(image, str) else image, f"{where}{kind}."
            self.note(image, "url")
            return shared.image_at(required(image, "url", str, where), f"{where}url")
        if kind == "file":
            return self.file(block["file"], f"{where}file.")
        if kind == "thinking":
            return None
        return self.hidden(kind)

    def file(self, file: Json, where: str) -> Text | File:
        if not file.get("file_data"):
            return self.hidden("file_id")
        read = shared.file_from(file["file_data"], file.get("filename") or "", f"{where}file_data")
        readable = read.text or read.is_image or read.media_type == shared.PDF
        return read if readable else self.hidden("file")

    def hidden(self, name: str) -> Text:
        self.lost.append(name)
        return Text("[An attachment is not shown to you.]")


def _calls(message: Json, where: str) -> Iterator[ToolCall]:
    for index, call in enumerate(optional(message, "tool_calls", list[Json], where) or ()):
        at = f"{where}tool_calls.{index}."
        call_id = required(call, "id", str, at)
        kind = "custom" if call.get("type") == "custom" else "function"
        called, at = required(call, kind, dict, at), f"{at}{kind}."
        name = required(called, "name", str, at)
        if kind == "custom":
            yield ToolCall(call_id, name, {"input": required(called, "input", str, at)})
            continue
        written = optional(called, "arguments", str | dict, at) or ""
        written = written.strip() if isinstance(written, str) else encode(written).decode()
        try:
            yield ToolCall(call_id, name, msgspec.json.decode(written or "{}", type=Json))
        except msgspec.DecodeError:
            # A model may write anything, and its client is right to send that back.
            yield ToolCall(call_id, name, unparsed=written)
