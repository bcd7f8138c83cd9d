"""Serve a client from a provider that speaks its own protocol: gated, metered, else untouched."""

from collections.abc import Callable

from capabilities.events import Event
from capabilities.messages import Json, Message
from capabilities.plan import Request
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.wires.base import Call
from llm_instances.wires.dialect import Writer
from turing.gateway import losses, provider_ids, state
from turing.gateway.gating import gate
from turing.gateway.losses import Losses
from turing.gateway.other_hosts import fit_values
from turing.gateway.planning import InstancePlan
from turing.gateway.request import GatewayRequest, reading

# A stream's opening events are held back, so that an error right after them can still fail over.
OPENING_EVENTS = 4


async def prepare(
    incoming: GatewayRequest, planned: InstancePlan, instance_id: str = ""
) -> tuple[Call, list[Message], Losses]:
    """The call to make, the history that saved state is filed under, and all that is lost."""
    dialect, features, plan = incoming.dialect, incoming.features, planned.plan
    given, adjusted = incoming.body_for(instance_id)
    with reading:
        history = dialect.bare_calls(given) if features.tools else []
    recalled = await state.recall(incoming, history)
    saved = {
        call.id: made[-1]
        for made in recalled.values()
        if made[-1].echo and made[-1].echo.origin == plan.target.origin
        for call in made[-1].calls
    }
    with reading:
        body, lost = gate(given, features, plan)
        body["model"] = plan.target.model
        fit_values(body, features, plan)
        unfit = dialect.fit(body, features, plan, saved)
    lost |= losses.of_names(unfit, "This model cannot take it.")
    lost |= incoming.lost_state(history, recalled)
    lost |= await provider_ids.check_body(
        incoming.key, body, features, plan.target, incoming.held_files
    )
    path = dialect.provider_path(plan.target.model, features.stream)
    call = Call(path, body, "POST", planned.betas, features.stream, features.version)
    return call, history, lost | adjusted | planned.losses


class Passthrough(ModelCall):
    """A model call that relays the provider's own events to the client."""

    writer: Writer | None

    def __init__(
        self, incoming: GatewayRequest, connection: Connection, planned: InstancePlan, call: Call
    ) -> None:
        self.incoming, self.outlet = incoming, incoming.outlet
        self.outgoing = call
        self.made_ids: set[str] = set()
        self.may_make = provider_ids.may_make(incoming.body, incoming.features)
        request = Request(
            plan=planned.plan,
            messages=(),
            stream=call.stream,
            choices=incoming.features.choices,
            unread_bytes=incoming.size,
            stored_tokens=incoming.stored_tokens,
        )
        super().__init__(connection, request, self._rewrite, incoming.payer)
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
            self.writer = self.incoming.dialect.writer(self.incoming.body, self.incoming.features)
            self.incoming.fail = self.writer.fail
        self.decoder.read(payloads, whole=whole, tap=None if self.writer else self)

    def arguments(self, payloads: list[bytes], added: str) -> None:
        self.frames.append(self.relay.arguments(payloads, added))

    def event(self, payload: bytes, event: Json, read: Callable[[Json], None]) -> None:
        frame = (self.relay.frame if self.outgoing.stream else self.relay.whole)(payload, event)
        read(event)  # raises for an error, which is then told in our words, without secrets
        self.frames.append(frame)
        if self.may_make:
            self.made_ids.update(provider_ids.made_in(event, self.incoming.body))

    def text(self, payloads: list[bytes]) -> None:
        self.frames.append(self.relay.text(payloads))

    def pass_on(self, payloads: list[bytes]) -> bool:
        outlet = self.outlet
        if not (outlet and self.incoming.has_output and outlet.is_ready()) or self.writer:
            self.read(payloads, whole=False)
            return False
        if len(payloads) == 1 and self.decoder.skim(payloads[0]):
            outlet.write_now(self.relay.text(payloads))
        else:
            self.read(payloads, whole=False)
            outlet.write_now(self._due())
        return True

    async def flush(self) -> None:
        if self.writer:
            await super().flush()
        else:
            await self.incoming.write(self._due())

    def ending(self) -> bytes:
        if self.writer:
            self.reply.notices += self.writer.losses
            return self.writer.end(self.reply)
        return self._take() + (self.relay.end() if self.outgoing.stream else b"")

    def _start(self) -> None:
        self.relay = self.incoming.dialect.relay(self.incoming.body)
        self.writer = None
        self.frames: list[bytes] = []
        self.incoming.fail = self.relay.fail

    def _due(self) -> bytes:
        """The frames that the client may have by now."""
        spoke = bool(self.decoder.drain()) or len(self.frames) > OPENING_EVENTS
        if spoke and not self.has_output:
            self.time_first_token()
        # The last events wait until the usage row is safe.
        if self.outgoing.stream and (spoke or self.has_output) and not self.decoder.reply.finish:
            self.has_output = True
            return self._take()
        return b""

    def _take(self) -> bytes:
        frames, self.frames = self.frames, []
        return b"".join(frames)

    async def _rewrite(self, events: list[Event]) -> None:
        assert self.writer
        await self.incoming.write(self.writer.events(events))
