"""The half of reading a reply that is the same on every wire."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol

import msgspec

from capabilities.events import ArgumentsDelta, Event, Finish, ReasoningDelta, Reply, TextDelta
from capabilities.losses import unplaced
from capabilities.messages import Citation, Echo, File, Json, Reasoning, Text, ToolCall, ToolResult
from capabilities.plan import Request
from llm_instances.wires.errors import MALFORMED, ProviderError
from llm_instances.wires.fitting.tools import real_names, renamed
from llm_instances.wires.names import CallIds, alias

decode_json = msgspec.json.Decoder().decode

MOST_NOTICES = 50


class Observer(Protocol):
    """Sees each payload that a decoder reads."""

    def event(self, payload: bytes, event: Json, read: Callable[[Json], None]) -> None:
        """Handle one payload. It must call `read`, which may change `event` or raise."""

    def text(self, payloads: list[bytes]) -> None:
        """Handle a run of payloads that only added text."""

    def arguments(self, payloads: list[bytes], added: str) -> None:
        """Handle a run of payloads that only added to one call's arguments."""


class Decoder(ABC):
    """Turns payloads into events, and builds the `Reply` as it goes.

    A subclass reads its protocol and reports through `text`, `reasoning`, `add` and `cite`. It
    keeps `reply.usage` current, so that a cut stream is still billed, and calls `finish` last.
    It raises `ProviderError` for an error event, and calls `pass_over` for unknown content.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self.reply = Reply()
        self.events: list[Event] = []
        self.call_id = CallIds(request.messages)
        self.text_length = 0  # so far, in code points: the base for citation offsets
        self._mid_text = False
        self._skimmed: list[str] = []
        self._is_relayed = False
        self._real_names: dict[str, dict[str, str]] = {}  # of aliased arguments, by tool
        self._run: list[str] = []
        self._run_kind: type[Text] | type[Reasoning] = Text

    @abstractmethod
    def on_event(self, event: Json) -> None:
        """Read one payload of a stream."""

    @abstractmethod
    def on_body(self, body: Json) -> None:
        """Read a whole unstreamed reply."""

    def on_end(self) -> None:  # noqa: B027
        """Finish a closed stream, for protocols that have no last event of their own."""

    def has_reasoning_state(self) -> bool:
        """Whether what has been read so far holds reasoning that the provider needs back."""
        return False

    def only_text(self, payload: bytes) -> str:
        """The text of a payload that does nothing but go on from the last. Else `ValueError`.

        Most of a stream is such payloads, and a run of them is read as one, by `more_text`.
        """
        raise ValueError

    def more_text(self, text: str) -> None:
        self.text(text)

    def skim(self, payload: bytes) -> bool:
        """Take a payload that only adds text, if nobody waits for its event. It is read later."""
        if not self._mid_text:
            return False
        try:
            self._skimmed.append(self.only_text(payload))
        except MALFORMED:
            return False
        return True

    def read(
        self, payloads: list[bytes], *, whole: bool = False, tap: Observer | None = None
    ) -> None:
        handle = self.on_body if whole else self.on_event
        position, self._is_relayed = 0, tap is not None
        try:
            self._catch_up()
            while position < len(payloads):
                if self._mid_text and (taken := self._read_text(payloads, position, tap)):
                    position += taken
                    continue
                payload, length, told = payloads[position], self.text_length, len(self.events)
                position += 1
                if payload == b"[DONE]":
                    continue
                if tap:
                    tap.event(payload, decode_json(payload), handle)
                else:
                    handle(decode_json(payload))
                self._mid_text = self.text_length > length and not self.reply.finish
                if position < len(payloads) and self._is_mid_call(told):
                    position += self._read_arguments(payloads, position, tap)
        except MALFORMED as error:
            raise self._unreadable(error) from error

    def only_arguments(self, payload: bytes) -> str:
        """As `only_text`, for the arguments of the call that the last payload added to."""
        raise ValueError

    def more_arguments(self, text: str) -> None:
        raise NotImplementedError

    def read_end(self) -> None:
        try:
            self._catch_up()
            self.on_end()
        except MALFORMED as error:
            raise self._unreadable(error) from error

    def drain(self) -> list[Event]:
        events, self.events = self.events, []
        if not self.request.tools:
            return events
        # Arguments with aliases come whole, with the call, once they have their real names.
        return [e for e in events if type(e) is not ArgumentsDelta or not self._aliases_of(e.name)]

    def result(self) -> Reply:
        """The reply so far."""
        if self._skimmed:  # the stream was cut
            with suppress(*MALFORMED):
                self._catch_up()
        self._end_run()
        return self.reply

    def text(self, delta: str | None) -> None:
        if delta:
            if self._run_kind is not Text:
                self._end_run(Text)
            self._run.append("" + delta)  # what is not text fails here, and not in `result`
            self.text_length += len(delta)
            self.events.append(TextDelta(delta))

    def reasoning(self, delta: str | None) -> None:
        if delta:
            if self._run_kind is not Reasoning:
                self._end_run(Reasoning)
            self._run.append("" + delta)  # what is not text fails here, and not in `result`
            self.events.append(ReasoningDelta(delta))

    def add(self, part: ToolCall | ToolResult | File) -> None:
        self._end_run()
        self.reply.message.parts.append(part)
        self.events.append(part)

    def cite(self, citation: Citation) -> None:
        self.reply.citations.append(citation)
        self.events.append(citation)

    def pass_over(self, kind: str) -> None:
        """Tell of content that is not read, unless the client gets the provider's own bytes."""
        verdict, notices = unplaced(str(kind), "Turing"), self.reply.notices
        if not (self._is_relayed or verdict in notices or len(notices) >= MOST_NOTICES):
            notices.append(verdict)

    def pass_over_others(self, holder: Json, known: Container[str]) -> None:
        """`pass_over` each other field that holds content. Servers add plain labels freely."""
        for name, value in holder.items():
            if name not in known and value and isinstance(value, dict | list):
                self.pass_over(name)

    def function_call(self, call_id: str, name: str, arguments: Any) -> ToolCall:
        """A declared function's call under its own name, from an object or from JSON text."""
        name = self.own_name(name)
        parsed = arguments or {}
        if isinstance(parsed, str):
            try:
                parsed = decode_json(parsed) if parsed.strip() else {}
            except (ValueError, RecursionError):
                parsed = None
        if isinstance(parsed, dict):
            names = self._aliases_of(name)
            return ToolCall(call_id, name, renamed(parsed, names) if names else parsed)
        return ToolCall(call_id, name, unparsed=str(arguments))

    def own_name(self, sent: str) -> str:
        return self._own_names.get(sent, sent)

    def finish(self, reason: Finish, items: list[Any], extra: Json | None = None) -> None:
        """End the reply, with what the provider needs echoed.

        Calls in a reply that was cut short never run, so the wire must not have added them.
        """
        message = self.result().message
        message.echo = Echo(self.request.plan.target.origin, items, extra or {})
        if reason in (Finish.STOP, Finish.TOOL_CALLS):
            reason = Finish.TOOL_CALLS if message.calls else Finish.STOP
        self.reply.finish = reason

    def _aliases_of(self, name: str) -> dict[str, str]:
        if name not in self._real_names:
            tool = next((tool for tool in self.request.tools if tool.name == name), None)
            self._real_names[name] = real_names(tool, self.request.plan.target.abilities)
        return self._real_names[name]

    def _unreadable(self, error: Exception) -> ProviderError:
        return ProviderError(
            f"The reply is not valid {self.request.plan.target.wire} "
            f"({type(error).__name__}: {error}). Check the instance's URL and wire.",
            code="unreadable_reply",
        )

    def _catch_up(self) -> None:
        if skimmed := self._skimmed:
            self._skimmed = []
            self.more_text("".join(skimmed))

    def _read_text(self, payloads: list[bytes], start: int, tap: Observer | None) -> int:
        pieces, only_text = [], self.only_text
        try:
            for position in range(start, len(payloads)):
                pieces.append(only_text(payloads[position]))
        except ValueError:
            self._mid_text = False
        if pieces:
            self.more_text("".join(pieces))
            if tap:
                tap.text(payloads[start : start + len(pieces)])
        return len(pieces)

    def _is_mid_call(self, told: int) -> bool:
        """Whether all that came after so many events is a piece of a call's arguments."""
        return len(self.events) == told + 1 and type(self.events[-1]) is ArgumentsDelta

    def _read_arguments(self, payloads: list[bytes], start: int, tap: Observer | None) -> int:
        pieces, only_arguments = [], self.only_arguments
        with suppress(ValueError):
            for position in range(start, len(payloads)):
                pieces.append(only_arguments(payloads[position]))
        if pieces:
            self.more_arguments(added := "".join(pieces))
            if tap:
                tap.arguments(payloads[start : start + len(pieces)], added)
        return len(pieces)

    def _end_run(self, next_kind: type[Text] | type[Reasoning] | None = None) -> None:
        if self._run:
            self.reply.message.parts.append(self._run_kind("".join(self._run)))
            self._run = []
        self._run_kind = next_kind or self._run_kind

    @cached_property
    def _own_names(self) -> dict[str, str]:
        taken = self.request.plan.fragment.names
        return {alias(tool.name, taken): tool.name for tool in self.request.tools}


def string(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError(f"expected text, not {type(value).__name__}")


def count(counts: Json, *names: str) -> int:
    """The first count that is set under any of these names, or zero."""
    for name in names:
        if found := counts.get(name):
            return int(found)
    return 0


def dollars(cost: Any) -> Decimal | None:
    """A cost that a host states, as a number or as the total of a breakdown."""
    amount = cost.get("total_cost") if isinstance(cost, dict) else cost
    return Decimal(str(amount)) if type(amount) in (int, float) else None
