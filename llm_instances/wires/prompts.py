"""Turn a client's conversation into a `Prompt`, whichever dialect it is in."""

from collections.abc import Mapping, Sequence
from mimetypes import guess_type
from typing import ClassVar

from pybase64 import b64decode

from capabilities.messages import File, Json, Message, Text, ToolCall, ToolResult
from capabilities.parameters import Given
from llm_instances.wires.chat_shapes import without_files
from llm_instances.wires.dialect import BadRequest, Feature, Prompt, RequestedFeatures
from llm_instances.wires.fields import blocks, optional, required
from llm_instances.wires.parameters import read_parameters
from llm_instances.wires.tracking import (
    NOTHING_PLAIN,
    Plain,
    Unread,
    consume,
    take_unread,
    take_unread_at,
    track,
)

PDF = "application/pdf"
# Alone, these would not say which field is meant.
_AMBIGUOUS = ("type", "id", "model", "max_tokens", "enabled", "tools", "content")
_EMPTY: tuple[object, ...] = (None, "", [], {})


class PromptBuilder:
    """Builds a `Prompt`, joining neighbours of one role and putting results after calls.

    A subclass reads from `self.body`, which is tracked: all that it leaves unread is lost.
    """

    wire: ClassVar[str]
    # By a field's name, the values that mean the same as leaving it out.
    defaults: ClassVar[Mapping[str, tuple[object, ...]]]

    def __init__(self, body: Json, plain: Plain = NOTHING_PLAIN) -> None:
        self.body = track(body, "", [], plain)
        self.system: list[str] = []
        self.lost: list[str] = []
        self.essential: set[str] = set()
        self.adjusted: list[str] = []
        self.lost_within: dict[str, list[str]] = {}
        self.lifetimes: set[str] = set()  # of the cache markers
        self.parameters: dict[str, Given] = {}
        self.forget()

    def account_for(self, features: RequestedFeatures) -> None:
        """Leave to the Plan the features that were read from `self.body`."""
        self.parameters.update(read_parameters(self.body, self.wire))
        for feature in features.refused:
            self._unread_in(feature)
        for feature in features.wanted.values():
            self.within(feature.name, self._unread_in(feature))

    def _unread_in(self, feature: Feature) -> list[Unread]:
        at_paths = [found for path in feature.paths for found in take_unread_at(self.body, path)]
        return at_paths + take_unread(feature.tools, "tools")

    def within(self, feature_name: str, unread: list[Unread]) -> None:
        if names := self._names(unread):
            self.lost_within.setdefault(feature_name, []).extend(names)

    def _names(self, unread: list[Unread]) -> list[str]:
        return [
            f"{holder}_{name}" if holder and name in _AMBIGUOUS else name
            for holder, fields in unread
            if fields
            for name, value in fields.items()
            if value not in _EMPTY and value not in self.defaults.get(name, ())
        ]

    def cache_marker(self, holder: Json, where: str) -> None:
        """Read a marker. Each wire places its own, so only the lifetime is kept."""
        if marker := optional(holder, "cache_control", dict, where):
            consume(marker, "type")
            self.lifetimes.add(optional(marker, "ttl", str, f"{where}cache_control.") or "5m")

    def lose_whole(self, holder: Json, name: str) -> None:
        """Lose a tool, an item or a block under one name, and not field by field."""
        take_unread(holder)
        self.lose(name)

    def instruct(self, text: str) -> None:
        """Add a system message: to the system prompt or, once anyone has spoken, in its place."""
        if len(self.messages) > 1 or self.messages[0].parts:
            self.user([Text(text, is_system=True)])
        else:
            self.system.append(text)

    def lose(self, *names: str) -> None:
        """Note lost tools, content or output formats, which matter more than a lost parameter."""
        self.lost += names
        self.essential.update(names)

    def forget(self) -> None:
        # An assistant's message is followed by the place for its results, and then for the user.
        self.messages = [Message("user", [])]
        self.names: dict[str, str] = {}  # of the latest calls, by id

    def user(self, parts: Sequence[Text | File]) -> None:
        self.messages[-1].parts += parts

    def assistant(self, part: Text | File | ToolCall) -> None:
        messages = self.messages
        if len(messages) == 1 or messages[-2].parts or messages[-1].parts:
            messages += (Message("assistant", []), Message("tool", []), Message("user", []))
            self.names = {}
        messages[-3].parts.append(part)
        if type(part) is ToolCall:
            self.names[part.id] = part.name
            if part.unparsed:
                self.adjusted.append("arguments")  # providers take only an object
        elif isinstance(part, Text):
            part.text = without_files(part.text)

    def result(self, holder: Json, field: str, where: str) -> ToolResult:
        """An empty result, for the latest call whose id is in that field."""
        call_id = required(holder, field, str, where)
        if call_id not in self.names:
            raise BadRequest(f"{where}{field}: the message before has no call {call_id!r}.")
        result = ToolResult(call_id, self.names[call_id])
        self.messages[-2].parts.append(result)
        return result

    def fill(self, result: ToolResult, parts: Sequence[Text | File]) -> None:
        texts = []
        for part in parts:
            if isinstance(part, Text):
                texts.append(part.text)
            elif part.media_type == PDF or part.input_key == "audio-input":
                self.user([part])  # no other protocol takes one in a result
            else:
                result.files.append(part)
        result.text = "\n".join(texts)

    def prompt(self, if_empty: str) -> Prompt:
        system, messages = self.system, [message for message in self.messages if message.parts]
        if not messages:
            if not system:
                raise BadRequest(if_empty)
            # Other protocols need a turn to answer.
            system, messages = [], [Message("user", [*map(Text, system)])]
        lost = list(dict.fromkeys(self._names(self.body.ledger) + self.lost))
        essential = self.essential | {"modalities"}.intersection(lost)
        if self.lifetimes not in (set(), {"5m"}, {"1h"}):
            self.adjusted.append("cache_ttl")
        adjusted = list(dict.fromkeys(self.adjusted))
        return Prompt(
            "\n\n".join(system),
            messages,
            lost,
            len(essential),
            adjusted,
            self.lost_within,
            parameters=self.parameters,
        )


def opening(messages: list[Json]) -> Message:
    """The text of the first user message."""
    first: Json = next((message for message in messages if message["role"] == "user"), {})
    texts = [block for block in blocks(first, "content") if block["type"] == "text"]
    return Message("user", [Text(required(block, "text", str)) for block in texts])


def image_type(url: str) -> str:
    guessed = guess_type(url.partition("?")[0])[0] or ""
    return guessed if guessed.startswith("image/") else "image/jpeg"


def video_type(url: str) -> str:
    guessed = guess_type(url.partition("?")[0])[0] or ""
    return guessed if guessed.startswith("video/") else "video/mp4"


def from_base64(text: str) -> bytes:
    """Decode base64 that may be wrapped in lines. Raises `ValueError`."""
    return b64decode(text, ignorechars=b" \t\r\n")
