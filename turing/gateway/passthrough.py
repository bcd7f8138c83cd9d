"""Serve a client from a provider that speaks its own protocol: gated, metered, else untouched."""

from collections.abc import Callable

from capabilities.events import Event
from capabilities.messages import Json, Message
from capabilities.plan import Request
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.wires.base import Call
from llm_instances.wires.dialect import Writer
from turing.gateway import losses, state
from turing.gateway.gating import gate
from turing.gateway.inquiry import Inquiry, reading
from turing.gateway.losses import Losses
from turing.gateway.planning import Offer

# A stream's opening events are held back, so that an error right after them can still fail over.
OPENING_EVENTS = 4


async def prepare(inquiry: Inquiry, offer: Offer) -> tuple[Call, list[Message], Losses]:
    """The call to make, the history that saved state is filed under, and all that is lost."""
    dialect, wish, plan = inquiry.dialect, inquiry.wish, offer.plan
    with reading:
        history = dialect.bare_calls(inquiry.body) if wish.tools else []
    saved = {
        call.id: made[-1]
        for made in (await state.recall(inquiry.payer.key_id, history)).values()
        if made[-1].echo and made[-1].echo.origin == plan.target.origin
        for call in made[-1].calls
    }
    with reading:
        body, lost = gate(inquiry.body, wish, plan)
        body["model"] = plan.target.model
        unfit = dialect.fit(body, wish, plan, saved)
    lost |= losses.of_names(unfit, "This model cannot take it.")
    call = Call(dialect.path, body, "POST", offer.betas, wish.stream, wish.version)
    return call, history, lost | offer.losses


class Passthrough(ModelCall):
    writer: Writer | None

    def __init__(self, inquiry: Inquiry, connection: Connection, offer: Offer, call: Call) -> None:
        self.inquiry = inquiry
        self.outgoing = call
        request = Request(
            plan=offer.plan, messages=(), stream=call.stream, unread_bytes=inquiry.size
        )
        super().__init__(connection, request, self._rewrite, inquiry.payer)
        self.steps = ()  # the client's request says all that it wants done
        self._start()

    def encode(self) -> Call:
        return self.outgoing

    def restart(self) -> None:
        super().restart()
        self._start()

    def read(self, payloads: list[bytes], *, whole: bool) -> None:
        # A server that ignores `stream` has answered in a form that the client cannot read.
        if whole == self.outgoing.stream and not self.writer:
            self.writer = self.inquiry.dialect.writer(self.inquiry.body, self.inquiry.wish)
            self.inquiry.fail = self.writer.fail
        self.decoder.read(payloads, whole=whole, tap=None if self.writer else self)

    def event(self, payload: bytes, event: Json, read: Callable[[Json], None]) -> None:
        frame = (self.relay.frame if self.outgoing.stream else self.relay.whole)(payload, event)
        read(event)  # raises for an error, which is then told in our words, without secrets
        self.frames.append(frame)

    def text(self, payloads: list[bytes]) -> None:
        self.frames.append(self.relay.text(payloads))

    async def flush(self) -> None:
        if self.writer:
            return await super().flush()
        spoke = bool(self.decoder.drain()) or len(self.frames) > OPENING_EVENTS
        # The last events wait until the usage row is safe.
        if self.outgoing.stream and (spoke or self.has_output) and not self.decoder.reply.finish:
            self.has_output = True
            await self.inquiry.write(self._take())
        return None

    def ending(self) -> bytes:
        if self.writer:
            return self.writer.end(self.reply)
        return self._take() + (self.relay.end() if self.outgoing.stream else b"")

    def _start(self) -> None:
        self.relay = self.inquiry.dialect.relay(self.inquiry.body)
        self.writer = None
        self.frames: list[bytes] = []
        self.inquiry.fail = self.relay.fail

    def _take(self) -> bytes:
        frames, self.frames = self.frames, []
        return b"".join(frames)

    async def _rewrite(self, events: list[Event]) -> None:
        assert self.writer
        await self.inquiry.write(self.writer.events(events))
