"""Read a Chat Completions reply. A whole message is read as one large delta."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct, json
from msgspec.structs import replace
from pybase64 import b64decode

from capabilities.events import ArgumentsDelta, Finish
from capabilities.messages import File, Json, Source, ToolCall, ToolResult
from capabilities.plan import Request
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.wires.decoder import string
from llm_instances.wires.errors import ProviderError, from_payload
from llm_instances.wires.marked_text import MarkedTextDecoder
from llm_instances.wires.names import alias
from llm_instances.wires.openai_chat import sources
from llm_instances.wires.openai_chat.deltas import CallJoiner, ReasoningBuffer
from llm_instances.wires.openai_chat.request import custom_call, tool_call
from llm_instances.wires.openai_chat.usage import read_usage

CUT_SHORT = {
    "length": Finish.LENGTH,
    "model_length": Finish.LENGTH,
    "content_filter": Finish.CONTENT_FILTER,
}
FAILURES = {"error": 502, "aborted": 502, "insufficient_system_resource": 503}
_KNOWN = frozenset(
    {"content", "tool_calls", "reasoning_details", "audio", "images", "annotations"}
    | {"extra_content", "provider_specific_fields"}  # a host's or a proxy's own bookkeeping
)


Delta = TypeVar("Delta")


class _PlainChoice(Struct, Generic[Delta], gc=False):
    delta: Delta
    finish_reason: None = None
    logprobs: None = None
    error: None = None


class _PlainChunk(Struct, Generic[Delta], gc=False):
    """A chunk that has one delta and says nothing else."""

    object: Literal["chat.completion.chunk"]
    choices: tuple[_PlainChoice[Delta]]
    usage: None = None
    error: None = None
    citations: None = None
    search_results: None = None


class _Text(Struct, gc=False, forbid_unknown_fields=True):
    content: str
    reasoning_content: None = None


class _Arguments(Struct, gc=False, forbid_unknown_fields=True):
    class Piece(Struct, gc=False, forbid_unknown_fields=True):
        class Function(Struct, gc=False, forbid_unknown_fields=True):
            arguments: str

        index: int
        function: Function

    tool_calls: tuple[Piece]
    content: None = None


_text_chunk = json.Decoder(_PlainChunk[_Text]).decode
_arguments_chunk = json.Decoder(_PlainChunk[_Arguments]).decode


class ChatDecoder(MarkedTextDecoder):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.joiner = CallJoiner(self.call_id)
        self.current: object = None  # the index of the call that arguments last went to
        self.thoughts = ReasoningBuffer()
        self.sources: list[Source] = []
        self.finish_reason = ""
        self.refused = False
        self.finished: set[int] = set()  # of several choices, those that have ended

    def on_event(self, event: Json) -> None:
        self._read(event, whole=False)

    def has_reasoning_state(self) -> bool:
        is_signed = any("signature" in str(call.extra) for call in self.joiner.calls)
        return is_signed or any(self.thoughts.echo("").values())

    def only_text(self, payload: bytes) -> str:
        if self.request.choices > 1:
            raise ValueError
        return _text_chunk(payload).choices[0].delta.content

    def only_arguments(self, payload: bytes) -> str:
        [piece] = _arguments_chunk(payload).choices[0].delta.tool_calls
        if piece.index != self.current or self.request.choices > 1:
            raise ValueError
        return piece.function.arguments

    def more_arguments(self, text: str) -> None:
        self._call_piece({"index": self.current, "function": {"arguments": text}}, whole=False)

    def on_body(self, body: Json) -> None:
        self._read(body, whole=True)
        if not body["choices"]:
            raise ValueError("it has no choices")
        self.finish_reason = self.finish_reason or "stop"
        self.on_end()

    def on_end(self) -> None:
        # Usage, or an error, may follow the finish reason: so only now is the reply whole.
        if not self.finish_reason:
            return
        if self.request.choices > 1:
            self._count_choices()
        reason = Finish.REFUSAL if self.refused else CUT_SHORT.get(self.finish_reason, Finish.STOP)
        self.end_content(cut_short=reason is not Finish.STOP)
        taken = self.request.plan.fragment.names
        calls = [
            tool_call(replace(inline, name=alias(inline.name, taken)))
            for inline in self.reply.message.calls
        ]
        calls += self._add_calls(cut_short=reason is not Finish.STOP)
        text = self.result().message.text
        for citation in sources.numbered(self.sources, text) if self.sources else ():
            self.cite(citation)
        echo: Json = {"role": "assistant", **self.thoughts.echo(text)}
        if calls:
            echo["tool_calls"] = calls
        self.finish(reason, [echo] if text or calls else [])

    def _read(self, payload: Json, *, whole: bool) -> None:
        reply = self.reply
        if not reply.id:
            reply.id, reply.model = string(payload.get("id")), string(payload.get("model"))
        if tier := payload.get("service_tier"):
            reply.usage.service_tier = string(tier)
        if usage := payload.get("usage"):
            read_usage(usage, reply)
        if payload.get("error") or payload.get("object") == "error":
            raise _failure(payload)
        if "citations" in payload or "search_results" in payload:
            self._add_search(sources.listed(payload))
        if (choices := payload.get("choices")) and self.request.choices > 1:
            self._several(choices, whole)
        elif choices:
            self._choice(choices[0], whole)

    def _several(self, choices: list[Json], whole: bool) -> None:
        """The first choice is the reply. The others only pass through."""
        for position, choice in enumerate(choices):
            if not (index := choice.get("index", position)):
                self._choice(choice, whole)
            elif choice.get("error"):
                raise _failure(choice)
            if whole or choice.get("finish_reason"):
                self.finished.add(index)

    def _count_choices(self) -> None:
        given, asked = len(self.finished) if self._is_relayed else 1, self.request.choices
        if given < asked:
            said = f"The host gave {given} of the {asked} choices."
            fix = "Send a request for each that you need."
            self.reply.notices.append(
                Verdict("n", Status.REPLACED, Reason.VENDOR_UNSUPPORTED, said, fix)
            )

    def _choice(self, choice: Json, whole: bool) -> None:
        delta = choice.get("message" if whole else "delta") or {}
        if len(delta) > 1 or "tool_calls" not in delta:
            self._read_delta(delta, whole)
        for piece in delta.get("tool_calls") or ():
            self._call_piece(piece, whole)
        if logprobs := choice.get("logprobs"):
            self.reply.logprobs += logprobs.get("content") or logprobs.get("refusal") or ()
        if choice.get("error"):
            raise _failure(choice)
        if reason := choice.get("finish_reason"):
            self.finish_reason = string(reason)
            if usage := choice.get("usage"):  # Kimi's streams
                read_usage(usage, self.reply)
            if reason in FAILURES:
                message = f"The provider gave up before the reply was complete ({reason})."
                raise ProviderError(message, FAILURES[reason], code=reason)

    def _read_delta(self, delta: Json, whole: bool) -> None:
        self.reasoning(self.thoughts.read(delta, whole=whole))
        content = delta.get("content")
        if isinstance(content, list):
            for chunk in content:
                if chunk.get("type") == "thinking":
                    self.reasoning(self.thoughts.read_chunk(chunk))
                elif chunk.get("type") == "text":
                    self.content(string(chunk.get("text")))
                else:
                    self.pass_over(chunk.get("type"))
        elif content:
            self.content(string(content))
        if refusal := delta.get("refusal"):
            self.refused = True
            self.text(string(refusal))
        if audio := delta.get("audio"):
            self.text(string(audio.get("transcript")))
            if audio.get("data"):
                self.pass_over("audio")
        for image in delta.get("images") or ():
            self.add(_image(string(image["image_url"]["url"])))
        for annotation in delta.get("annotations") or ():
            if citation := sources.annotated(annotation):
                self.cite(citation)
            else:
                self.pass_over(annotation.get("type", "annotation"))
        self.pass_over_others(delta, _KNOWN)

    def _call_piece(self, piece: Json, whole: bool) -> None:
        call, _ = self.joiner.add(piece, whole=whole)
        self.current = piece.get("index")
        # No client can be told of a call before its name has come.
        streams = call.name and not (whole or call.is_custom)
        if streams and (arguments := "".join(call.pieces[call.sent :])):
            call.sent = len(call.pieces)
            self.events.append(ArgumentsDelta(call.id, self.own_name(call.name), arguments))

    def _add_search(self, found: list[Source]) -> None:
        if found and not self.sources:
            call_id, name = self.call_id(None), "web_search"
            self.add(ToolCall(call_id, name, function=name, by_provider=True))
            self.add(ToolResult(call_id, name, sources=found, by_provider=True))
        self.sources = found or self.sources

    def _add_calls(self, *, cut_short: bool) -> list[Json]:
        """Add each complete call, and return their echoes."""
        echoes = []
        for partial in self.joiner.calls:
            if partial.is_custom:
                if not cut_short:
                    call = ToolCall(partial.id, partial.name, {"input": "".join(partial.pieces)})
                    self.add(replace(call, name=self.own_name(call.name)))
                    echoes.append(custom_call(call))
                continue
            written = partial.arguments
            call = self.function_call(partial.id, partial.name, written)
            if cut_short and (call.unparsed or not written):
                continue
            self.add(call)
            # Servers refuse a history whose arguments are not JSON.
            valid = "{}" if call.unparsed else written
            echoes.append(tool_call(replace(call, name=partial.name), valid) | partial.extra)
        return echoes


def _image(url: str) -> File:
    if not url.startswith("data:"):
        return File("image/png", url=url)
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return File(media_type, data=b64decode(data))


def _failure(payload: Json) -> ProviderError:
    error = from_payload(payload)
    # OpenRouter's own message is only "Provider returned error".
    match payload:
        case {"error": {"metadata": {"raw": str(raw)}}}:
            error.message += f": {raw[:500]}"
    return error
