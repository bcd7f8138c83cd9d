"""Read a Messages reply. An unstreamed one is read as blocks that open and close at once."""

from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct, json

from capabilities.catalog import bedrock
from capabilities.events import ArgumentsDelta, Finish
from capabilities.messages import Citation, Json, Source, ToolCall, ToolResult
from capabilities.plan import Request
from llm_instances.wires.anthropic.thinking import ThinkingReplay, is_thinking
from llm_instances.wires.anthropic.usage import read_usage
from llm_instances.wires.decoder import Decoder
from llm_instances.wires.errors import ProviderError, from_payload

FINISHES = {
    **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), Finish.STOP),
    "max_tokens": Finish.LENGTH,
    "model_context_window_exceeded": Finish.LENGTH,
    "refusal": Finish.REFUSAL,
    "pause_turn": Finish.PAUSE,
    "compaction": Finish.PAUSE,
}
FAILURES = {
    "schema_enforcement_failed": "Claude could not keep to the schema, so its reply is discarded.",
    "server_timeout": "The provider ran out of time before the reply was complete.",
}
_GUARDRAIL = "amazon-bedrock-guardrailAction"
_FOR_CLAUDE_ALONE = ("redacted_thinking", "mcp_tool_listing")  # they go back in the echo
# By the name that Claude calls them, or by their toolset's.
RUN_BY_TURING = {
    "bash": "bash",
    "str_replace_based_edit_tool": "text_editor",
    "memory": "memory",
    "computer": "computer_use",
    "browser": "browser",
    "wait": "wait",
}


@dataclass(slots=True)
class _OpenBlock:
    block: Json
    start: int  # in the reply's text
    pieces: list[str] = field(default_factory=list)


class _MessagesText(Struct, gc=False):
    class Delta(Struct, gc=False):
        type: Literal["text_delta"]
        text: str

    type: Literal["content_block_delta"]
    index: int
    delta: Delta


class _MessagesArguments(Struct, gc=False):
    class Delta(Struct, gc=False):
        type: Literal["input_json_delta"]
        partial_json: str

    type: Literal["content_block_delta"]
    index: int
    delta: Delta


_text_delta = json.Decoder(_MessagesText).decode
_arguments_delta = json.Decoder(_MessagesArguments).decode


class MessagesDecoder(Decoder):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.thinking = ThinkingReplay(request)
        self.reply.notices += self.thinking.notices()
        self.blocks: list[Json] = []
        self.open: dict[int, _OpenBlock] = {}
        self.current = -1
        # Only what follows a call shows that the token limit did not cut it.
        self.pending_call: tuple[Json, ToolCall] | None = None
        self.counts: Json = {}
        self.extra: Json = {}
        self.stop_reason = ""
        self.is_blocked = False  # by a guardrail on Bedrock
        self.tool_names: dict[str, str] = {}
        self.urls_by_title: dict[str, str] = {}

    def on_event(self, event: Json) -> None:
        self.is_blocked |= event.get(_GUARDRAIL) == "INTERVENED"
        match event.get("type"):
            case "content_block_delta":
                self.current = event["index"]
                self.add_delta(self.open[self.current], event["delta"])
            case "content_block_start":
                self.open[event["index"]] = self.begin(event["content_block"])
            case "content_block_stop":
                opened = self.open.pop(event["index"])
                if not event.get("incomplete") or opened.block["type"] == "text":
                    self.end(opened)
            case "message_start":
                self.read_message(event["message"])
            case "message_delta":
                self.note(event | event["delta"])
            case "message_stop":
                self.on_end()
            case "error":
                raise from_payload(event)

    def has_reasoning_state(self) -> bool:
        return any(map(is_thinking, self.blocks))

    def only_text(self, payload: bytes) -> str:
        event = _text_delta(payload)
        if event.index != self.current:
            raise ValueError
        return event.delta.text

    def more_text(self, text: str) -> None:
        self.add_delta(self.open[self.current], {"type": "text_delta", "text": text})

    def only_arguments(self, payload: bytes) -> str:
        event = _arguments_delta(payload)
        if event.index != self.current:
            raise ValueError
        return event.delta.partial_json

    def more_arguments(self, text: str) -> None:
        self.add_delta(self.open[self.current], {"type": "input_json_delta", "partial_json": text})

    def on_body(self, body: Json) -> None:
        if body.get("error"):
            raise from_payload(body)
        self.is_blocked = body.get(_GUARDRAIL) == "INTERVENED"
        self.read_message(body)
        for block in body.get("incomplete_content") or ():
            # The last call in `content` is whole, since this block came after it.
            self.flush_call()
            self.reasoning(block.get("thinking"))
            if block["type"] == "incomplete_text":
                self.end(self.begin(block | {"type": "text"}))
        self.on_end()

    def on_end(self) -> None:
        if self.reply.finish or not self.stop_reason:
            return
        if failure := FAILURES.get(self.stop_reason):
            raise ProviderError(failure, code=self.stop_reason, retryable=False)
        reason = (
            Finish.CONTENT_FILTER
            if self.is_blocked
            else FINISHES.get(self.stop_reason, Finish.STOP)
        )
        while self.open:
            self.end(self.open.pop(min(self.open)))
        if reason in (Finish.LENGTH, Finish.REFUSAL, Finish.CONTENT_FILTER):
            # Thinking that was cut has no signature, and cannot be sent back.
            self.blocks = [b for b in self.blocks if b["type"] != "thinking" or b.get("signature")]
        else:
            self.flush_call()
        self.finish(reason, self.blocks, self.extra | self.thinking.stamp(self.blocks))

    def read_message(self, message: Json) -> None:
        self.reply.id, self.reply.model = message.get("id", ""), message.get("model", "")
        self.note(message)
        for block in message.get("content") or ():
            self.end(self.begin(block))

    def note(self, fields: Json) -> None:
        """Read what is said about the message as a whole."""
        if usage := fields.get("usage"):
            self.counts |= {name: value for name, value in usage.items() if value is not None}
            read_usage(self.counts, self.reply)
            # Bedrock's Invoke names the tier only in a header.
            if tier := bedrock.asked_tier(self.request.plan.active):
                self.reply.usage.service_tier = tier
        self.stop_reason = fields.get("stop_reason") or self.stop_reason
        if container := fields.get("container"):
            self.extra["container"] = container
        found = {
            "stopSequence": fields.get("stop_sequence"),
            "refusal": (fields.get("stop_details") or {}).get("explanation"),
            "contextEdits": (fields.get("context_management") or {}).get("applied_edits"),
            "inputTransformations": fields.get("input_transformations"),
        }
        self.reply.details.update({name: value for name, value in found.items() if value})

    def begin(self, block: Json) -> _OpenBlock:
        self.flush_call()
        opened = _OpenBlock(block, self.text_length)
        match block["type"]:
            case "text":
                self.text(block.get("text"))
            case "thinking":
                self.reasoning(block.get("thinking"))
            case "tool_use":
                block["id"] = self.call_id(block.get("id"))
        return opened

    def add_delta(self, opened: _OpenBlock, delta: Json) -> None:
        block = opened.block
        match delta["type"]:
            case "text_delta":
                opened.pieces.append(delta["text"])
                self.text(delta["text"])
            case "thinking_delta":
                opened.pieces.append(delta["thinking"])
                self.reasoning(delta["thinking"])
            case "input_json_delta" if piece := delta["partial_json"]:
                opened.pieces.append(piece)
                if block["type"] == "tool_use" and not self.native_function(block):
                    name = self.own_name(block["name"])
                    self.events.append(ArgumentsDelta(block["id"], name, piece))
            case "signature_delta":
                block["signature"] = (block.get("signature") or "") + delta["signature"]
            case "citations_delta":
                block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
            case "compaction_delta":
                block |= {name: value for name, value in delta.items() if name != "type"}
            case kind if kind != "input_json_delta":
                self.pass_over(kind)

    def end(self, opened: _OpenBlock) -> None:
        block, streamed = opened.block, "".join(opened.pieces)
        kind = block["type"]
        if kind.endswith("tool_use"):
            self.end_call(block, streamed)
            return
        if kind in ("text", "thinking"):
            block[kind] = (block.get(kind) or "") + streamed
            for citation in block.get("citations") or ():
                self.cite(self.citation(citation, opened.start))
        elif kind.endswith("_tool_result"):
            name = self.tool_names.get(block["tool_use_id"], kind.removesuffix("_tool_result"))
            result = read_result(block, name)
            self.urls_by_title |= {source.title: source.url for source in result.sources}
            result.found_tools = [*map(self.own_name, result.found_tools)]
            self.add(result)
        elif kind == "compaction":
            self.reply.details["compacted"] = True
        elif kind not in _FOR_CLAUDE_ALONE:
            self.pass_over(kind)
        # Claude writes empty text blocks, but refuses to read them.
        if kind != "text" or block["text"]:
            self.blocks.append(block)

    def end_call(self, block: Json, streamed: str) -> None:
        self.flush_call()
        call = self.function_call(block["id"], block["name"], streamed or block.get("input"))
        block["input"] = call.arguments
        call.by_provider = block["type"] != "tool_use"
        call.function = (
            provider_function(block) if call.by_provider else self.native_function(block)
        )
        if call.function:
            call.name = self.tool_names[call.id] = block["name"]
        self.pending_call = block, call
        # The provider's tool may take a while, and the user should see it start.
        if call.by_provider and streamed and not call.unparsed:
            self.flush_call()

    def flush_call(self) -> None:
        if self.pending_call:
            (block, call), self.pending_call = self.pending_call, None
            self.blocks.append(block)
            self.add(call)

    def native_function(self, block: Json) -> str:
        name = block.get("toolset_name") or block["name"]
        return RUN_BY_TURING.get(name, "") if name in self.request.plan.fragment.names else ""

    def citation(self, cited: Json, start: int) -> Citation:
        title = cited.get("title") or cited.get("document_title") or ""
        return Citation(
            url=cited.get("url") or cited.get("source") or self.urls_by_title.get(title, ""),
            title=title,
            quote=cited.get("cited_text") or "",
            start=start,
            end=self.text_length,
            page=cited.get("start_page_number"),
        )


def provider_function(block: Json) -> str:
    if block["type"] == "mcp_tool_use":
        return "remote_mcp"
    name: str = block["name"]
    if name.startswith("tool_search"):
        return "tool_search"
    return "code_execution" if name.endswith("code_execution") else name


def read_result(block: Json, name: str) -> ToolResult:
    content = block.get("content") or []
    failed = bool(block.get("is_error"))
    result = ToolResult(block["tool_use_id"], name, is_error=failed, by_provider=True)
    if isinstance(content, str):
        result.text = content
    elif isinstance(content, list):
        result.text = "\n".join(item["text"] for item in content if "text" in item)
        result.sources = [_source(item, item) for item in content if "url" in item]
    elif "error_code" in content:
        result.text = _joined(": ", content["error_code"], content.get("error_message"))
        result.is_error = True
    elif "tool_references" in content:
        result.found_tools = [found["tool_name"] for found in content["tool_references"]]
        result.text = ", ".join(result.found_tools)
    elif str(content.get("type")).startswith("advisor_"):
        result.text = content.get("text", "The advice is encrypted, and only Claude can read it.")
    elif "url" in content:
        result.sources = [_source(content, content.get("content") or {})]
    else:
        viewed = content.get("content") if content.get("file_type") == "text" else None
        output = (content.get("stdout"), content.get("stderr"), viewed)
        result.text = _joined("\n", *output, *(content.get("lines") or ()))
        result.is_error = bool(content.get("return_code"))
    return result


def made_files(blocks: list[Json]) -> list[str]:
    """The ids of the files that code execution left for download."""
    outputs = (
        block["content"].get("content")
        for block in blocks
        if block["type"].endswith("code_execution_tool_result")
        and isinstance(block.get("content"), dict)
    )
    listed = (item for items in outputs if isinstance(items, list) for item in items)
    return list(dict.fromkeys(item["file_id"] for item in listed if "file_id" in item))


def _source(place: Json, page: Json) -> Source:
    return Source(place["url"], page.get("title") or "")


def _joined(separator: str, *texts: Any) -> str:
    return separator.join(filter(None, texts))
