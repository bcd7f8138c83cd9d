"""The messages of a turn, and the history that goes before them."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from agents.chat.trace import Trace
from agents.documents import PPTX, XLSX, is_readable
from agents.files import files_in
from capabilities.messages import Approval, File, Message, Part, Text, ToolCall, ToolResult

UNKNOWN = "The turn was interrupted, so the outcome of this call is unknown. It may have run."
DECLINED = "A person did not approve this call, so it was not run."
# The cautions that are ours, and not a provider's.
CHOSEN = "The agent runs this tool only once a person approves."
FOLLOWS = "It runs after a call that needs approval, and may depend on it."


class Transcript:
    """A conversation's messages in memory. `agents.chat.store` has the one that is saved."""

    def __init__(self, messages: list[Message], past: Sequence[Message] = ()) -> None:
        self.past = list(past)
        self.messages = messages
        self.trace = Trace()
        self.variables: dict[str, str] = {}  # as the conversation's requests supplied them

    async def save(self) -> None:
        """Make the messages so far survive this process."""

    async def keep(self, file: File) -> None:
        """Store a file that the turn made, and give it an id."""

    async def before_effects(self, calls: Sequence[ToolCall]) -> None:
        """Hear of the calls that are about to run, other than those that only look things up."""

    def answer(self, part: ToolResult | Approval | Text) -> None:
        if self.messages[-1].role != "tool":
            self.messages.append(Message("tool", []))
        self.messages[-1].parts.append(part)

    @property
    def awaiting(self) -> list[ToolCall]:
        """The latest calls that a person has yet to decide on."""
        calls, answers = self._latest()
        answered = set(map(_call_id, answers))
        return [call for call in calls if call.caution and call.id not in answered]

    @property
    def unfinished(self) -> list[ToolCall]:
        """The latest calls that are ours to run and have no result."""
        calls, answers = self._latest()
        done = {part.call_id for part in answers if isinstance(part, ToolResult)}
        return [call for call in calls if not call.by_provider and call.id not in done]

    @property
    def inputs(self) -> frozenset[str]:
        return inputs_of(self.past + self.messages)

    def outgoing(self) -> list[Message]:
        """The whole conversation, with one answer for each call, in the order of the calls."""
        mended: list[Message] = []
        calls: list[ToolCall] = []
        answers: list[Part] = []
        for message in (*self.past, *self.messages, None):
            if message and message.role == "tool":
                answers += message.parts
                continue
            if calls:
                # A result is stored after its approval, so it is the one that stays.
                by_id = {_call_id(part): part for part in answers}
                mended[-1] = _with_approved_cautions(mended[-1], answers)
                mended.append(Message("tool", [_answer(c, by_id.get(c.id)) for c in calls]))
            if notes := [part for part in answers if isinstance(part, Text)]:
                mended.append(Message("user", list(notes)))
            if message:
                mended.append(message)
                calls, answers = message.calls, []
        return mended

    def _latest(self) -> tuple[list[ToolCall], list[Part]]:
        answers = list(takewhile(lambda message: message.role == "tool", reversed(self.messages)))
        parts = [part for message in answers for part in message.parts]
        return self.messages[-len(answers) - 1].calls, parts


def inputs_of(messages: Sequence[Message]) -> frozenset[str]:
    inputs = set()
    for file in files_in(message for message in messages if message.role == "user"):
        if file.media_type.startswith("image/"):
            inputs.add("image")
        elif file.media_type.startswith("audio/"):
            inputs.add("audio")
        elif file.media_type == "application/pdf":
            inputs |= {"pdf"} if file.text or file.url else {"pdf", "scan"}
        elif not is_readable(file.media_type) or (
            file.media_type in (XLSX, PPTX) and not file.text
        ):
            inputs.add("file")
        if not file.media_type.startswith(("image/", "audio/")) and (
            file.data or file.text or file.id
        ):
            inputs.add("document")
    return frozenset(inputs)


def _with_approved_cautions(message: Message, answers: list[Part]) -> Message:
    """Keep only approved safety checks, since a wire acknowledges each that it sees."""
    approved = {part.call_id for part in answers if isinstance(part, Approval) and part.approved}

    def shown(part: Part) -> Part:
        if not isinstance(part, ToolCall) or not part.caution or part.by_provider:
            return part
        acknowledged = part.id in approved and part.caution not in (CHOSEN, FOLLOWS)
        return part if acknowledged else replace(part, caution="")

    return replace(message, parts=list(map(shown, message.parts)))


def _answer(call: ToolCall, stored: Part | None) -> Part:
    approved = isinstance(stored, Approval) and stored.approved
    if call.by_provider:
        return Approval(call.id, approved)
    if isinstance(stored, ToolResult):
        return stored
    why = DECLINED if call.caution and not approved else UNKNOWN
    return ToolResult(call.id, call.name, why, is_error=True)


def _call_id(part: Part) -> str:
    return part.call_id if isinstance(part, ToolResult | Approval) else ""
