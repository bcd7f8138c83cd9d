"""A Responses conversation in neutral form."""

from capabilities.messages import File, Json, Message, Text, ToolResult
from llm_instances.wires import plain
from llm_instances.wires.dialect import BadRequest, Prompt, encode
from llm_instances.wires.fields import optional, required
from llm_instances.wires.openai_prompts import (
    DEFAULTS,
    OpenAiPromptBuilder,
    file_from,
    file_type,
)
from llm_instances.wires.openai_responses.inbound.features import (
    LOGPROBS,
    TOOL_SEARCH,
    read_parameters,
)
from llm_instances.wires.openai_responses.inbound.functions import (
    BRING_TOOLS,
    CALLS,
    functions,
    read_call,
    runs_at_client,
)
from llm_instances.wires.openai_responses.inbound.items import (
    ALWAYS_HOSTED,
    HOLD_OUTPUT,
    is_ours,
    items_of,
    kind_of,
)
from llm_instances.wires.openai_responses.tools import PROVIDER_TOOLS, image_type
from llm_instances.wires.prompts import PDF
from llm_instances.wires.tracking import consume, enter, take_unread

# The gateway itself keeps the reasoning that a provider needs back.
_INCLUDED = (
    *(LOGPROBS, "reasoning.encrypted_content"),
    *("web_search_call.action.sources", "code_interpreter_call.outputs"),
)
_OUTPUTS = ("tool_search_output", *(f"{kind}_output" for kind in CALLS))
_HOSTED = {*PROVIDER_TOOLS, *ALWAYS_HOSTED}
_PARTS = (
    "text",
    "input_text",
    "output_text",
    "refusal",
    "input_image",
    "input_file",
    "input_audio",
)


def read_prompt(body: Json) -> Prompt:
    if body.get("previous_response_id"):
        raise BadRequest(
            "previous_response_id: only its own provider holds that response. "
            "Send the whole conversation as input instead."
        )
    reader = _ResponsesReader(body)
    reader.read_parameters()
    for index, item in enumerate(items_of(reader.body)):
        reader.read(item, f"input.{index}.")
    if unanswered := next(iter(reader.waiting), None):
        raise BadRequest(f"input: the call {unanswered!r} has no output.")
    return reader.prompt("input: no item has any content.")


class _ResponsesReader(OpenAiPromptBuilder):
    wire = "openai-responses"
    defaults = DEFAULTS | {
        "truncation": ("disabled",),
        "context": ("auto",),
        "mode": ("standard",),
        "search_content_types": (["text"],),
        "allowed_callers": (["direct"],),
        "caller": ({"type": "direct"},),
    }

    def __init__(self, body: Json) -> None:
        super().__init__(body, plain.RESPONSES)
        instructions = optional(self.body, "instructions", str)
        self.system += [instructions] if instructions else []
        # An output may come turns after its call. By call id: its name, and its result's place.
        self.waiting: dict[str, list[tuple[str, Message]]] = {}

    def read_parameters(self) -> None:
        body = self.body
        enter(body, "input")  # first, since items may bring tools
        features = read_parameters(body)
        self.account_for(features)
        consume(body, "client_metadata")  # Codex's own bookkeeping
        self.lost += [entry for entry in body.get("include") or () if entry not in _INCLUDED]
        declared = functions(body)
        # With a search for tools, a deferred one is only offered sooner.
        searches = "tool_search" in declared or TOOL_SEARCH in features.wanted
        for function in declared.values() if searches else ():
            consume(function.tool, "defer_loading")
        choice = body.get("tool_choice")
        # Beside functions, a hosted tool cannot be the one that is forced.
        if declared and isinstance(choice, dict):
            exact = choice["type"] in ("function", "custom", "allowed_tools", *declared)
            self.lost += [] if exact else ["tool_choice"]

    def read(self, item: Json, where: str) -> None:
        kind = kind_of(item)
        consume(item, "type", "role", "id", "status", "phase", "execution")
        if kind in BRING_TOOLS:
            for tool in item.get("tools") or ():
                if not runs_at_client(tool):
                    self.lose_whole(tool, tool["type"])
        if kind == "message":
            self.message(item["role"], self.parts(item, "content", where))
        elif item.get("execution") == "server" or kind in _HOSTED:
            self.read_hosted(item)
        elif kind in CALLS:
            call = read_call(item, where)
            consume(item, "parsed_arguments")  # the SDK's copy
            self.assistant(call)
            self.waiting.setdefault(call.id, []).append((call.name, self.messages[-2]))
        elif kind in _OUTPUTS:
            self.answer(item, where)
        elif kind == "reasoning":
            take_unread(item)  # the gateway itself keeps what a provider needs back
        elif kind not in BRING_TOOLS:
            self.lose_whole(item, kind)

    def read_hosted(self, item: Json) -> None:
        """Pass over what a provider did in an earlier reply, whose text holds what came of it."""
        take_unread(item)
        if item["type"] == "image_generation_call" and item.get("result"):
            self.assistant(File(image_type(item)))
            self.adjusted.append("earlier_files")
        elif not is_ours(item):
            self.adjusted.append("earlier_tool_calls")

    def answer(self, item: Json, where: str) -> None:
        call_id = optional(item, "call_id", str, where) or item.get("id")
        if call_id not in self.waiting:
            raise BadRequest(f"{where}call_id: no call {call_id!r} is waiting for an output.")
        name, place = self.waiting[call_id].pop(0)
        if not self.waiting[call_id]:
            del self.waiting[call_id]
        result = ToolResult(call_id, name, is_error=item.get("status") == "failed")
        place.parts.append(result)
        consume(item, "name", "namespace")  # which only repeat its call's
        if item["type"] == "tool_search_output":
            result.text = f"You can now call: {', '.join(functions({'tools': item['tools']}))}"
        elif item["type"] not in HOLD_OUTPUT:
            consume(item, "output")
            output = item.get("output") or item.get("status") or ""
            result.text = output if isinstance(output, str) else encode(output).decode()
        else:
            self.fill(result, self.parts(item, "output", where))

    def part(self, block: Json, where: str) -> Text | File | None:
        if (kind := block["type"]) not in _PARTS:
            return self.hidden(kind, block)
        if block.get("file_id"):
            return self.hidden("file_id", block)
        consume(block, "annotations", "logprobs", "parsed")  # which only annotate a reply's text
        if kind == "input_image":
            url = required(block, "image_url", str, where)
            return self.image(url, block, kind, f"{where}image_url")
        if kind == "input_audio":
            return self.audio(block, where) if kind in block else self.clip(block, where)
        if kind == "input_file":
            return self.file(block, where)
        text = required(block, "refusal" if kind == "refusal" else "text", str, where)
        return Text(text) if text else None

    def clip(self, block: Json, where: str) -> Text | File:
        url, shape = (
            required(block, "audio_url", str, where),
            optional(block, "format", dict, where),
        )
        kind = optional(shape or {}, "type", str, f"{where}format.")
        if not url.startswith("data:") or kind == "audio/pcm":  # no other protocol has its rate
            return self.hidden("input_audio", block)
        file = file_from(url, "", f"{where}audio_url")
        file.media_type = kind or file.media_type
        return self.readable(file, "input_audio")

    def file(self, block: Json, where: str) -> Text | File:
        name = optional(block, "filename", str, where) or ""
        if url := optional(block, "file_url", str, where):
            is_pdf = file_type("", name or url.partition("?")[0]) == PDF
            return File(PDF, name, url=url) if is_pdf else self.hidden("input_file")
        file = file_from(required(block, "file_data", str, where), name, f"{where}file_data")
        return self.readable(file, "input_file")
