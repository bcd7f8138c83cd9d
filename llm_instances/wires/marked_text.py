"""Read replies in which reasoning and tool calls may be written into the text itself."""

import re

from capabilities.events import ReasoningDelta, TextDelta
from capabilities.messages import Reasoning, Text
from capabilities.plan import Request
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.wires.decoder import Decoder
from llm_instances.wires.inline_tools import CallFinder, offers_tools

THINK_OPEN, THINK_CLOSE = "<think>", "</think>"
SHOWN_AS_ANSWER = Verdict(
    "reasoning",
    Status.REPLACED,
    Reason.MODEL_UNSUPPORTED,
    "The model marked only the end of its reasoning, which had by then been streamed as text.",
    'Set {"startsThinking": "always"} in the instance\'s model rules.',
)

_SENTENCE_GOES_ON = re.compile(r"[.,;:)]| [a-z]")
_LOOKAHEAD = 2


class MarkedTextDecoder(Decoder):
    """Splits text into answer, reasoning and calls. Feed `content`, then `end_content`.

    Reasoning is a <think> block that opens the reply. Where the server's template wrote the
    opening tag, it is all that comes before a lone </think>. A model that has done that in
    every reply so far is taken to do it again.
    """

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._finder = self._new_finder()
        self._stage = "opening"
        self._held = ""
        # What has come with no tag to say what it is, and may have to be taken back.
        self._untagged: list[str] = []

    def content(self, delta: str) -> None:
        if self._stage == "watching" and not self._held and "<" not in delta:
            self._untagged.append(delta)
        elif self._stage != "answer":
            delta = self._past_thinking(delta)
        self.text(self._finder.feed(delta) if self._finder else delta)

    def more_text(self, text: str) -> None:
        self.content(text)

    def end_content(self, *, cut_short: bool) -> None:
        held, self._held = self._held, ""
        if self._stage == "watching":
            held = self._past_thinking(held, is_last=True)
            if self._stage == "watching" and not cut_short:
                self._learn(thinks_first=False)
        elif self._stage == "presumed" and not cut_short:  # it never closed, so it was the answer
            self._learn(thinks_first=False)
            held = "".join(self._untagged) + held
            self._take_back(Reasoning, ReasoningDelta)
        elif self._stage in ("thinking", "presumed"):
            self.reasoning(held)
            held = ""
        self._stage = "answer"
        self.content(held)
        for found in self._finder.close() if self._finder else ():
            if isinstance(found, str):
                self.text(found)
            elif not (found.broken and cut_short):
                self.add(self.function_call(self.call_id(None), found.name, found.arguments))

    def _new_finder(self) -> CallFinder | None:
        return CallFinder(self._own_names) if offers_tools(self.request) else None

    def _past_thinking(self, delta: str, *, is_last: bool = False) -> str:
        text, self._held = self._held + delta, ""
        if self._stage == "opening":
            opening = text.lstrip()
            if opening.startswith(THINK_OPEN):
                self._stage, text = "thinking", opening.removeprefix(THINK_OPEN)
            elif THINK_OPEN.startswith(opening) and len(text) < 2 * len(THINK_OPEN):
                self._held = text
                return ""
            else:
                self._stage = self._untagged_stage()
        if self._stage == "watching":
            text = self._watch(text, is_last)
        elif self._stage in ("thinking", "presumed"):
            thought, closed, text = text.partition(THINK_CLOSE)
            if closed:
                self._stage = "gap"
            else:
                thought = self._hold_half_tag(thought)
                self._untagged.append(thought)
            self.reasoning(thought)
        if self._stage == "gap" and (text := text.lstrip()):
            self._stage = "answer"
        return text

    def _untagged_stage(self) -> str:
        plan = self.request.plan
        starts = plan.target.abilities.starts_thinking
        if starts == "never" or self.result().message.reasoning:  # the server has split it off
            return "answer"
        # A schema's grammar leaves the model no room to think.
        is_sure = starts == "always" or plan.target.thinks_first.get(self._effort)
        return "presumed" if is_sure and not plan.fires("structured-outputs") else "watching"

    @property
    def _effort(self) -> str:
        return str(self.request.plan.active.get("reasoning-effort", {}).get("value"))

    def _learn(self, *, thinks_first: bool) -> None:
        """One reply without the tag settles it, so that no prompt can teach an ordinary model."""
        plan = self.request.plan
        if not plan.fires("structured-outputs"):
            seen = plan.target.thinks_first
            seen[self._effort] = thinks_first and seen.get(self._effort, True)

    def _watch(self, text: str, is_last: bool) -> str:
        """Pass text on as the answer, unless a lone closing tag shows that it was reasoning."""
        before, tag, after = text.partition(THINK_CLOSE)
        if not tag:
            before = text if is_last else self._hold_half_tag(text)
        self._untagged.append(before)
        if not tag or (len(after) < _LOOKAHEAD and not is_last):
            self._held += tag + after
            return before
        thought = "".join(self._untagged)
        if _is_mention(thought, after):
            self._stage = "answer"
            return text
        self._learn(thinks_first=True)
        unsent = sum(len(event.delta) for event in self.events if isinstance(event, TextDelta))
        was_shown = self.text_length > unsent
        if was_shown:  # so the stream goes on as text, and only the reply is put right
            self.text(self._finder.feed(before) if self._finder else before)
            events = [*self.events, TextDelta("\n\n")]
            self.reply.notices.append(SHOWN_AS_ANSWER)
        self._take_back(Text, TextDelta)
        self.reasoning(thought)
        if was_shown:
            self.events = events
        self._stage, self._finder, self.text_length = "gap", self._new_finder(), 0
        return after

    def _hold_half_tag(self, text: str) -> str:
        start = text.rfind("<")
        if start >= 0 and THINK_CLOSE.startswith(text[start:]):
            text, self._held = text[:start], text[start:]
        return text

    def _take_back(self, part: type, event: type) -> None:
        message = self.result().message
        message.parts = [each for each in message.parts if not isinstance(each, part)]
        self.events = [each for each in self.events if not isinstance(each, event)]


def _is_mention(before: str, after: str) -> bool:
    """Whether an answer speaks of the closing tag: in quotes, code, JSON or mid-sentence."""
    return (
        THINK_OPEN in before
        or before.count("`") % 2 == 1
        or before.lstrip().startswith("{")
        or before.endswith((' "', " '", "“", "‘"))  # noqa: RUF001
        or (before.endswith(" ") and bool(_SENTENCE_GOES_ON.match(after)))
    )
