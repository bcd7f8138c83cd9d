"""A Messages conversation in neutral form."""

from base64 import b64decode
from mimetypes import guess_type

from capabilities.messages import File, Json, Message, Part, Source, Text, ToolCall, ToolResult
from llm_instances.wires.anthropic.client.marks import is_claudes_thinking, without_billing_line
from llm_instances.wires.anthropic.client.shapes import is_function
from llm_instances.wires.dialect import BadRequest, Prompt
from llm_instances.wires.fields import blocks, optional, required
from llm_instances.wires.file_links import without_files

# Translated, wanted or refused; then bookkeeping that changes no answer.
_HANDLED = {
    *("model", "messages", "system", "stream", "tools", "tool_choice", "max_tokens"),
    *("temperature", "top_p", "stop_sequences", "thinking", "output_config", "output_format"),
    *("cache_control", "context_management", "compaction", "container", "mcp_servers"),
    *("thread", "fallbacks", "metadata", "diagnostics", "speed"),
}
_HANDLED_IN_FUNCTIONS = {
    *("type", "name", "description", "input_schema", "cache_control"),
    *("defer_loading", "eager_input_streaming"),
}
_DEFAULTS = {
    "service_tier": ("auto", "standard_only"),
    "inference_geo": ("global",),
    "allowed_callers": (["direct"],),
    "clear_at": ("never",),
}
# What a provider did or thought in an earlier reply. That reply's text holds what came of it.
_WORKINGS = ("thinking", "_tool_use", "_tool_result", "mcp_tool_listing", "fallback")


def read_prompt(body: Json) -> Prompt:
    reader = _Reader()
    reader.note_parameters(body)
    reader.read_system(body, "system", "")
    for index, message in enumerate(body["messages"]):
        reader.read_message(message, f"messages.{index}.")
    if not reader.messages:
        raise BadRequest("messages: no message has any content.")
    if reader.messages[-1].role == "assistant":
        # Most providers answer after such a message instead of continuing it.
        reader.lost.append("prefill")
    return Prompt("\n\n".join(reader.system), reader.messages, list(dict.fromkeys(reader.lost)))


def bare_calls(body: Json) -> list[Message]:
    first: Json = next((message for message in body["messages"] if message["role"] == "user"), {})
    texts = [block for block in blocks(first, "content") if block["type"] == "text"]
    found = [Message("user", [Text(required(block, "text", str)) for block in texts])]
    for message in body["messages"]:
        if message["role"] == "assistant" and isinstance(content := message["content"], list):
            calls: list[Part] = [_call(b, "tool_use.") for b in content if b["type"] == "tool_use"]
            if calls and not any(map(is_claudes_thinking, content)):
                found.append(Message("assistant", calls))
    return found


class _Reader:
    def __init__(self) -> None:
        self.system: list[str] = []
        self.messages: list[Message] = []
        self.lost: list[str] = []
        self.names: dict[str, str] = {}  # of the latest calls, by id

    def note(self, holder: Json, handled: set[str]) -> None:
        self.lost += [
            name
            for name, value in holder.items()
            if name not in handled
            and not (value is None or value is False or value in ([], *_DEFAULTS.get(name, ())))
        ]

    def note_parameters(self, body: Json) -> None:
        self.note(body, _HANDLED)
        self.note(body.get("tool_choice") or {}, {"type", "name"})
        thinks = (body.get("thinking") or {}).get("type") != "disabled"
        self.note(body.get("output_config") or {}, {"format", "effort"} if thinks else {"format"})
        for tool in filter(is_function, body.get("tools") or ()):
            self.note(tool, _HANDLED_IN_FUNCTIONS)

    def read_system(self, holder: Json, name: str, where: str) -> None:
        for index, block in enumerate(blocks(holder, name, where)):
            if block["type"] != "text":
                self.lost.append(block["type"])
            elif text := without_billing_line(
                required(block, "text", str, f"{where}{name}.{index}.")
            ):
                self.system.append(text)

    def read_message(self, message: Json, where: str) -> None:
        self.note(message, {"role", "content"})
        if message["role"] == "system":
            self.read_system(message, "content", where)
            return
        for index, block in enumerate(blocks(message, "content", where)):
            at = f"{where}content.{index}."
            if block["type"] == "compaction":
                self.compact(block, at)
            elif message["role"] == "assistant":
                self.add("assistant", self.said(block, at))
            elif block["type"] == "tool_result":
                self.answer(self.result(block, at))
            else:
                self.add("user", [*self.shown(block, at)])

    def add(self, role: str, parts: list[Part]) -> None:
        """Neighbours of one role are one turn."""
        if self.messages and self.messages[-1].role == role:
            self.messages[-1].parts += parts
        elif parts:
            self.messages.append(Message("user" if role == "user" else "assistant", parts))

    def answer(self, result: ToolResult) -> None:
        """Results follow their calls at once, wherever they stand in the user's turn."""
        at = len(self.messages) - (self.messages[-1].role == "user")
        if self.messages[at - 1].role == "tool":
            self.messages[at - 1].parts.append(result)
        else:
            self.messages.insert(at, Message("tool", [result]))

    def compact(self, block: Json, where: str) -> None:
        """A summary stands for all that came before it."""
        if summary := optional(block, "content", str, where):
            self.messages, self.names = [Message("user", [Text(summary)])], {}
        elif block.get("encrypted_content"):
            self.lost.append("compaction")

    def said(self, block: Json, where: str) -> list[Part]:
        if self.messages and self.messages[-1].role != "assistant":
            self.names = {}
        if block["type"] == "text":
            text = without_files(required(block, "text", str, where))
            return [Text(text)] if text else []
        if block["type"] == "tool_use":
            call = _call(block, where)
            self.names[call.id] = call.name
            return [call]
        if not block["type"].endswith(_WORKINGS):
            self.lost.append(block["type"])
        return []

    def result(self, block: Json, where: str) -> ToolResult:
        call_id = required(block, "tool_use_id", str, where)
        if call_id not in self.names:
            raise BadRequest(f"{where}tool_use_id: the message before has no call {call_id!r}.")
        result = ToolResult(call_id, self.names[call_id], is_error=bool(block.get("is_error")))
        texts = []
        for index, inner in enumerate(blocks(block, "content", where)):
            for part in self.shown(inner, f"{where}content.{index}."):
                if isinstance(part, Text):
                    texts.append(part.text)
                elif inner["type"] == "search_result":
                    result.sources.append(Source(inner["source"], inner["title"], part.text))
                    texts.append(f"{part.name}\n{part.text}")
                elif part.media_type == "application/pdf":
                    # No other protocol takes one in a result, so it follows as the user's.
                    self.add("user", [part])
                    texts.append("[A PDF, attached below.]")
                else:
                    result.files.append(part)
        result.text = "\n".join(texts)
        return result

    def shown(self, block: Json, where: str) -> list[Text | File]:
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
        self.lost.append(block["type"])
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
                media_type = _image_type(url) if block["type"] == "image" else "application/pdf"
                return [File(media_type, name, url=url)]
            case "text":
                return [File("text/plain", name, text=required(source, "data", str, where))]
            case "content":
                return self.passages(source, name, where)
        self.lost.append("file_id" if source["type"] == "file" else block["type"])
        return [Text(f"[The {block['type']} is not shown to you.]")]

    def passages(self, holder: Json, name: str, where: str) -> list[Text | File]:
        parts = [
            part
            for index, block in enumerate(blocks(holder, "content", where))
            for part in self.shown(block, f"{where}content.{index}.")
        ]
        text = "\n\n".join(part.text for part in parts if isinstance(part, Text))
        files = [part for part in parts if isinstance(part, File)]
        return [File("text/plain", name, text=text), *files]


def _call(block: Json, where: str) -> ToolCall:
    call_id, name = (required(block, field, str, where) for field in ("id", "name"))
    return ToolCall(call_id, name, required(block, "input", dict, where))


def _image_type(url: str) -> str:
    guessed = guess_type(url.partition("?")[0])[0] or ""
    return guessed if guessed.startswith("image/") else "image/jpeg"


def _decoded(source: Json, where: str) -> bytes:
    data = required(source, "data", str, where)
    try:
        return b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise BadRequest(f"{where}data: this is not base64.") from None
