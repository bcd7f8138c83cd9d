"""End a reply at a stop sequence that the provider could not be sent.

The rest of the reply is still read, unseen, since only its end tells what it cost.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from capabilities.events import Event, Finish, Reply, TextDelta
from capabilities.messages import Citation, Part, Text
from llm_instances.calls import ModelCall
from llm_instances.steps import Proceed, Step


class Stopper:
    """Passes events on up to the first stop sequence, holding back text that may begin one."""

    def __init__(self, sequences: Sequence[str]) -> None:
        self.sequences = sequences
        self.longest = max(map(len, sequences))
        self.held = ""
        self.length = 0  # of the text that has been passed on
        self.found = ""

    def events(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if self.found:
                if isinstance(event, Citation) and self.keeps(event):
                    yield event
            elif isinstance(event, TextDelta):
                self.held += event.delta
                yield from self.release(self.safe_length())
            elif isinstance(event, Citation):
                yield event  # the text may go on after it
            else:
                yield from self.release(len(self.held))
                yield event

    def safe_length(self) -> int:
        text = self.held
        # The one that ends first, as if the model had been stopped while it wrote.
        hits = [
            (at + len(stop), at, stop) for stop in self.sequences if (at := text.find(stop)) >= 0
        ]
        if hits:
            _, at, self.found = min(hits)
            self.held = text[:at]
            return at
        for at in range(max(len(text) - self.longest + 1, 0), len(text)):
            tail = text[at:]
            if any(stop.startswith(tail) for stop in self.sequences):
                return at
        return len(text)

    def release(self, length: int) -> Iterator[Event]:
        text, self.held = self.held[:length], self.held[length:]
        self.length += length
        if text:
            yield TextDelta(text)

    def keeps(self, citation: Citation) -> bool:
        return (citation.end or 0) <= self.length

    def cut(self, reply: Reply) -> None:
        """Make the reply say what the events did."""
        message = reply.message
        message.parts, message.echo = [*self.parts(message.parts)], None
        reply.citations = [*filter(self.keeps, reply.citations)]
        ends = accumulate(len(entry.get("token", "")) for entry in reply.logprobs)
        # A token that the sequence begins within is kept.
        del reply.logprobs[sum(end < self.length for end in ends) + bool(self.length) :]
        reply.finish = Finish.TOOL_CALLS if message.calls else Finish.STOP
        reply.details["stopSequence"] = self.found

    def parts(self, parts: Iterable[Part]) -> Iterator[Part]:
        left = self.length
        for part in parts:
            if isinstance(part, Text):
                if len(part.text) > left:
                    yield from [Text(part.text[:left])] if left else []
                    return
                left -= len(part.text)
            yield part


async def enforce(call: ModelCall, proceed: Proceed) -> None:
    if not (sequences := call.request.plan.sampling.enforced_stop):
        return await proceed()
    stopper, emit = Stopper(sequences), call.emit

    async def pass_on(events: Iterable[Event]) -> None:
        if (passed := [*events]) and not call.purchase.abandoned:
            await emit(passed)

    call.emit = lambda events: pass_on(stopper.events(events))
    await proceed()
    await call.flush()
    await pass_on(stopper.release(len(stopper.held)))
    if stopper.found:
        stopper.cut(call.reply)
    return None


ENFORCE = Step("stop-sequences", 35, enforce)
