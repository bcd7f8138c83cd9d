"""The outgoing copy of a conversation, made fit for one provider. The stored one never changes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

from msgspec.structs import replace as amend

from capabilities.messages import Approval, File, Message, Part, Text, ToolCall, ToolResult
from capabilities.plan import Plan, Request
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.wires.names import alias, digest

Carries = Callable[[File, Plan], bool]
TakesSystem = Callable[[Plan, bool], bool]

_FOREIGN_TOOLS = Verdict(
    "earlier-tool-calls",
    Status.REPLACED,
    Reason.VENDOR_UNSUPPORTED,
    "Another provider ran tools earlier, and this model sees only the answers that came of them.",
    "Keep a conversation on one provider.",
)
_MADE_FILES = Verdict(
    "earlier-files",
    Status.REPLACED,
    Reason.VENDOR_UNSUPPORTED,
    "This model is told only the names of the files in earlier replies.",
    "Attach a file to a message to show it.",
)


def adapt(request: Request, carries: Carries, takes_system: TakesSystem) -> Request:
    """Rewrite a request's messages and tools so that its provider accepts them.

    After this, a wire has two cases to write.
    An assistant message with an `echo` is this provider's own, and is replayed from it. Any other
    holds only text and calls of declared functions. Names and ids are legal, each result follows
    its call, no message is empty, and each `File` left is one that the wire carries.
    Whatever that takes from the model is recorded in `request.losses`.
    """
    taken = request.plan.fragment.names
    adapter = _Adapter(request, carries)
    choice = request.tool_choice
    messages = [sent for message in request.messages if (sent := adapter.message(message))]
    if adapter.has_system:
        messages = [*_with_system_messages(messages, request, takes_system)]
    return replace(
        request,
        messages=messages,
        tools=[amend(tool, name=alias(tool.name, taken)) for tool in request.tools],
        tool_choice=replace(choice, name=alias(choice.name, taken)) if choice.name else choice,
    )


def as_text(file: File) -> str:
    name = file.name or file.media_type
    if file.text:
        lacks = f" warning={file.warning!r}" if file.warning else ""
        return f"<document name={name!r}{lacks}>\n{file.text}\n</document>"
    return f"[The file {name!r} is not shown to you.]"


def _with_system_messages(
    messages: list[Message], request: Request, takes_system: TakesSystem
) -> Iterator[Message]:
    """Make each system text a message of its own or, where that is refused, marked text."""
    for index, message in enumerate(messages):
        runs = [(is_system, [*run]) for is_system, run in groupby(message.parts, _is_system)]
        if not any(is_system for is_system, _ in runs):
            yield message
            continue
        follows_user = len(runs) > 1 or (index > 0 and messages[index - 1].role != "assistant")
        ends_user_turn = follows_user and not any(is_system for is_system, _ in runs[:-1])
        if takes_system(request.plan, ends_user_turn):
            yield from (Message("system" if system else "user", run) for system, run in runs)
            continue
        request.losses.changed(
            "system-message",
            f"{request.plan.target.model} takes no system message at this place in a "
            "conversation, so it is sent there as the user's text.",
            "Put it in the system prompt.",
        )
        yield Message("user", [*map(_marked, message.parts)])


def _is_system(part: Part) -> bool:
    return isinstance(part, Text) and part.is_system


def _marked(part: Part) -> Part:
    if isinstance(part, Text) and part.is_system:
        return Text(f"<system>\n{part.text}\n</system>")
    return part


class _Adapter:
    def __init__(self, request: Request, carries: Carries) -> None:
        self.plan = plan = request.plan
        self.losses = request.losses
        self.carries = carries
        self.legal_id = re.compile(plan.target.abilities.call_id_pattern).fullmatch
        self.alias = cache(partial(alias, taken=plan.fragment.names))
        self.has_system = False
        self.warned = 0
        self.used_ids: set[str] = set()
        # The latest assistant message's calls as they are sent, by their stored ids. Where calls
        # share an id, results answer them in order.
        self.calls: dict[str, list[ToolCall]] = {}

    def message(self, message: Message) -> Message | None:
        if message.role == "assistant":
            return self.assistant(message)
        parts = [sent for part in message.parts if (sent := self.part(part))]
        return Message(message.role, parts) if parts else None

    def assistant(self, message: Message) -> Message | None:
        echo = message.echo
        own = echo is not None and echo.origin == self.plan.target.origin
        self.calls = {}
        parts: list[Part] = []
        for part in message.parts:
            if type(part) is ToolCall:
                if own or not part.by_provider:
                    parts.append(self.call(part, own))
                else:
                    self.losses.add(_FOREIGN_TOOLS)
            elif own or (isinstance(part, Text) and part.text.strip()):
                parts.append(part)
            elif isinstance(part, File):
                self.losses.add(_MADE_FILES)
                parts.append(Text(f"[You made the file {part.name or part.media_type!r}.]"))
        if own and echo and (parts or echo.items):
            return Message("assistant", parts, echo)
        return Message("assistant", parts) if parts else None

    def call(self, call: ToolCall, own: bool) -> ToolCall:
        sent = call
        if not (own and call.function):
            name = self.alias(call.name)
            if name != call.name or call.function:
                sent = amend(call, name=name, function="")
        if not own and (call.id in self.used_ids or not self.legal_id(call.id)):
            sent = amend(sent, id=digest(f"{len(self.used_ids)}:{call.id}"))
        self.used_ids.add(sent.id)
        self.calls.setdefault(call.id, []).append(sent)
        return sent

    def part(self, part: Part) -> Part | None:
        if type(part) is Text:
            self.has_system |= part.is_system
            return part if part.text else None
        if isinstance(part, ToolResult):
            if not (waiting := self.calls.get(part.call_id)):
                self.losses.add(_FOREIGN_TOOLS)
                return None
            return self.result(part, waiting.pop(0) if len(waiting) > 1 else waiting[0])
        if isinstance(part, File):
            if part.warning:
                self.warn(part)
            if not self.carries(part, self.plan):
                return Text(self.instead_of(part))
        return None if isinstance(part, Approval) and part.call_id not in self.calls else part

    def result(self, result: ToolResult, call: ToolCall) -> ToolResult:
        if not result.files and result.call_id == call.id and result.name == call.name:
            return result
        files, text = [], result.text
        for file in result.files:
            if file.is_image and self.carries(file, self.plan):
                files.append(file)
            else:
                # What a tool of Turing's own made is for the person, who has it.
                is_delivered = file.id and not file.is_image
                text += f"\n{as_text(file) if is_delivered else self.instead_of(file)}"
        return amend(result, call_id=call.id, name=call.name, text=text, files=files)

    def warn(self, file: File) -> None:
        """Say what a document's text lacks, unless the model reads the file itself."""
        if not file.text and any(verdict.key == file.input_key for verdict in self.plan.degraded):
            return  # that input's own verdict says that the file is not shown
        is_pdf = file.input_key == "pdf-input"
        if not (is_pdf and self.plan.fires("pdf-input") and self.carries(file, self.plan)):
            self.warned += 1
            self.losses.changed(
                f"file-text/{self.warned}",
                f"The text of “{file.name or file.media_type}” is not all of it. {file.warning}",
                "If that part matters, send it as text or as an image.",
            )

    def instead_of(self, file: File) -> str:
        """The text for a file that the wire does not carry. If the Plan is silent, say so."""
        key, target = file.input_key, self.plan.target
        is_told = any(verdict.key == key for verdict in self.plan.degraded)
        # A tool opens these, so the model needs only the name.
        is_for_tool = key in ("audio-input", "file-input") and self.plan.fires(key)
        # Whatever emptied a file, such as redaction, has said so.
        is_empty = not (file.data or file.url or file.text)
        if is_told or is_for_tool or is_empty or (file.text and key != "pdf-input"):
            return as_text(file)
        if file.text:
            said = f"A PDF reaches {target.model} as extracted text, without images or layout."
            self.losses.changed(key, said, "Attach it to a message, for a model that reads PDFs.")
        elif file.url and not file.data:
            said = f"{target.vendor} does not fetch this URL, so a linked file was left out."
            self.losses.dropped(key, said, "Send the file itself.")
        else:
            said = f"{target.model} is not shown a file of type {file.media_type}, only its name."
            self.losses.dropped(key, said, "Send it as text, or use a model that takes it.")
        return as_text(file)
