"""A generateContent conversation in neutral form."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from itertools import groupby

from capabilities.messages import File, Json, Message, Part, Text, ToolCall, ToolResult
from llm_instances.wires.dialect import BadRequest, Prompt, encode
from llm_instances.wires.fields import objects, optional, required, verbatim
from llm_instances.wires.gemini.inbound.calls import decode_bytes, is_signed_by_google, read_call
from llm_instances.wires.gemini.inbound.features import CONFIG, media_type, read_parameters
from llm_instances.wires.gemini.request import RESOLUTIONS
from llm_instances.wires.prompts import PDF, PromptBuilder
from llm_instances.wires.tracking import consume, take_unread

CODE_STEPS = ("executableCode", "codeExecutionResult")
_HOSTED_STEPS = (*CODE_STEPS, "toolCall", "toolResponse")
_DETAILS = {level: detail for detail, level in RESOLUTIONS.items()}


def read_prompt(body: Json) -> Prompt:
    reader = _GeminiReader(body)
    reader.read_parameters()
    reader.read_instruction()
    for content, where in objects(reader.body, "contents"):
        reader.read(content, where)
    return reader.prompt("contents: no part has any content.")


def bare_calls(body: Json) -> list[Message]:
    first: Json = next((each for each in body["contents"] if each.get("role") != "model"), {})
    texts = [Text(required(part, "text", str)) for part in first.get("parts", ()) if "text" in part]
    found = [Message("user", [*texts])]
    for parts in calls_by_turn(body["contents"]):
        if not is_signed_by_google(parts[0]):
            found.append(Message("assistant", [*map(read_call, parts)]))
    return found


def calls_by_turn(contents: list[Json]) -> Iterator[list[Json]]:
    """The parts that call functions. Clients keep each chunk of a stream as a content."""
    for is_model, turn in groupby(contents, lambda content: content.get("role") == "model"):
        parts = (part for content in turn for part in content.get("parts", ()))
        if is_model and (calls := [part for part in parts if "functionCall" in part]):
            yield calls


class _GeminiReader(PromptBuilder):
    wire = "gemini"
    defaults = {
        "responseMimeType": ("text/plain",),
        "responseModalities": (["TEXT"],),
        "mediaResolution": ("MEDIA_RESOLUTION_UNSPECIFIED",),
        "behavior": ("BLOCKING", "UNSPECIFIED"),
        "logprobs": (0,),
        **dict.fromkeys(("responseLogprobs", "willContinue", "thought"), (False,)),
    }

    def __init__(self, body: Json) -> None:
        super().__init__(body)
        # The latest turn's calls that have no result yet, by name and identity.
        self.waiting: dict[str, OrderedDict[int, ToolCall]] = defaultdict(OrderedDict)
        self.by_id: dict[str, ToolCall] = {}  # by the client's id

    def read_parameters(self) -> None:
        body = self.body
        features = read_parameters(body)
        if features.choices > 1:
            raise BadRequest(
                f"{CONFIG}candidateCount: this model cannot give {features.choices} candidates to "
                "this request. Send a request for each that you need."
            )
        self.account_for(features)
        # It only lets Gemini mix its own tools with functions, as other models always can.
        consume(body.get("toolConfig", {}), "includeServerSideToolInvocations")
        if optional(body, "cachedContent", str):
            self.lose("cachedContent")

    def read_instruction(self) -> None:
        instruction = optional(self.body, "systemInstruction", dict) or {}
        consume(instruction, "role")
        for part, where in objects(instruction, "parts", "systemInstruction."):
            read = self.part(part, where)
            if isinstance(read, Text):
                self.instruct(read.text)
            elif read:
                self.lose("system_file")

    def read(self, content: Json, where: str) -> None:
        from_model = optional(content, "role", str, where) == "model"
        for part, at in objects(content, "parts", where):
            if "functionResponse" in part:
                self.respond(required(part, "functionResponse", dict, at), f"{at}functionResponse.")
            elif "functionCall" in part:
                if not from_model:
                    raise BadRequest(f"{at}functionCall: only the role model makes calls.")
                self.call(part, at)
            elif part.get("thought") and from_model:
                take_unread(part)  # the text after it holds what came of it
            elif from_model and not part.keys().isdisjoint(CODE_STEPS):
                take_unread(part)
                self.adjusted.append("earlier_tool_calls")
            elif read := self.part(part, at):
                self.assistant(read) if from_model else self.user([read])

    def assistant(self, part: Text | File | ToolCall) -> None:
        length = len(self.messages)
        super().assistant(part)
        if len(self.messages) > length:  # a new turn
            self.waiting.clear()
            self.by_id.clear()

    def call(self, part: Json, where: str) -> None:
        self.assistant(call := read_call(part, where))
        self.waiting[call.name][id(call)] = call
        if given := part["functionCall"].get("id"):
            self.by_id[given] = call

    def prompt(self, if_empty: str) -> Prompt:
        for message in self.messages:
            if message.role == "assistant" and len(message.parts) > 1:
                message.parts = [*_joined(message.parts)]
        return super().prompt(if_empty)

    def respond(self, given: Json, where: str) -> None:
        """Add a result to the call with its id or, with none, to the next call of its name."""
        name, call_id = required(given, "name", str, where), optional(given, "id", str, where)
        if not (waiting := self.waiting[name]):
            raise BadRequest(f"{where}name: the turn before has no unanswered call of {name!r}.")
        call = waiting.pop(id(self.by_id.get(call_id)), None) or waiting.popitem(last=False)[1]
        self.messages[-2].parts.append(result := ToolResult(call.id, name))
        outcome = verbatim(given, "response", where) or {}
        result.is_error = bool(outcome.get("error"))
        said = next(iter(outcome.values())) if [*outcome] in (["output"], ["error"]) else outcome
        files = [read for found in objects(given, "parts", where) if (read := self.part(*found))]
        self.fill(result, [Text(said if isinstance(said, str) else encode(said).decode()), *files])

    def part(self, part: Json, where: str) -> Text | File | None:
        consume(part, "thoughtSignature")  # the gateway keeps a provider's own copy
        if text := optional(part, "text", str, where):
            return Text(text)
        for name in ("inlineData", "fileData"):
            if file := optional(part, name, dict, where):
                return self.detailed(self.file(file, name, f"{where}{name}."), part, where)
        if step := next((name for name in _HOSTED_STEPS if name in part), None):
            self.lose_whole(part, step)
        return None

    def detailed(self, read: Text | File, part: Json, where: str) -> Text | File:
        """Give an image its part's resolution, or else the request's."""
        if isinstance(read, File) and read.is_image:
            holder, name = self.body.get("generationConfig", {}), "mediaResolution"
            if own := optional(part, name, dict, where):
                holder, name = own, "level"
            if detail := _DETAILS.get(str(holder.get(name))):
                consume(holder, name)
                read.detail = detail
        return read

    def file(self, given: Json, field: str, where: str) -> Text | File:
        file = File(media_type(given, where), optional(given, "displayName", str, where) or "")
        if field == "fileData":
            file.url = required(given, "fileUri", str, where)
        else:
            try:
                file.data = decode_bytes(required(given, "data", str, where))
            except ValueError:
                raise BadRequest(f"{where}data: expected base64.") from None
        kind = file.media_type
        if file.data and (kind.startswith("text/") or kind == "application/json"):
            return File(kind, file.name, text=file.data.decode(errors="replace"))
        if not (file.is_image or kind == PDF or kind.startswith(("audio/", "video/"))):
            self.lose_whole(given, field)
            return Text("[An attachment is not shown to you.]")
        if file.is_image and file.name:
            self.lost.append("displayName")  # only documents have names elsewhere
        return file


def _joined(parts: list[Part]) -> Iterator[Part]:
    """Texts that follow each other in a reply are the chunks of one stream."""
    for kind, run in groupby(parts, type):
        same = Message("assistant", [*run])
        yield from [Text(same.text)] if kind is Text else same.parts
