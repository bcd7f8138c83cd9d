"""One model call: its steps, its retries and its usage row. Chat, gateway and jobs all use it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from capabilities.events import Event, Reply
from capabilities.plan import Request
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances import transport
from llm_instances.budgets.holds import Hold
from llm_instances.connection import Connection
from llm_instances.crowding import stream_pacer
from llm_instances.failover import with_retries
from llm_instances.shortfalls import ignored_options
from llm_instances.steps import steps_for
from llm_instances.usage.meter import Meter, Metered
from llm_instances.usage.purchases import ChatPurchase
from llm_instances.wires import output_cap
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from turing.core.problems import Problem

Emit = Callable[[list[Event]], Awaitable[None]]

MAX_TOOLS = 10_000
MAX_REPLY_BYTES = 512 * 2**20
CAP = "max-output-tokens"


def check_tools(count: int) -> None:
    if count > MAX_TOOLS:
        detail = f"The request has {count:,} tools, and the most is {MAX_TOOLS:,}."
        raise Problem(400, "too_many_tools", detail)


class ModelCall:
    def __init__(self, connection: Connection, request: Request, emit: Emit, meter: Meter) -> None:
        self.connection = connection
        self.request = request
        self.emit = emit
        self.meter = meter
        self.outgoing = self.encode()
        self.steps = steps_for(request.plan)
        self.decoder = connection.endpoint.wire.decoder(request)
        # Addressed now, so that all that the vendor loses is known before anything is sent.
        self._addressed = None if connection.fault else connection.address(self.outgoing)
        self.reply.notices += self.outgoing.losses
        self.retries = connection.max_retries
        self.purchase = ChatPurchase(connection, request, self.outgoing)
        self.has_output = False
        # Whether the provider may have started work that it will charge for.
        self.billable = False

    @property
    def reply(self) -> Reply:
        """The reply so far; after a failure, whatever came before it."""
        return self.decoder.result()

    def encode(self) -> Call:
        return self.connection.endpoint.wire.encode(self.request)

    async def run(self) -> Reply:
        """Make the call, with its steps, and record it once. Raises `ProviderError`."""
        check_tools(len(self.request.tools))
        # Hanging up stops a stream, and a background response is cancelled.
        stoppable = self.outgoing.stream or "openai-background" in self.request.plan.active
        await Metered(self.meter, self.purchase).run(self._run_admitted, to_its_end=not stoppable)
        return self.reply

    async def _run_admitted(self) -> None:
        proceed: Callable[[], Awaitable[None]] = self.generate
        for step in reversed(self.steps):
            proceed = partial(step.run, self, proceed)
        try:
            if hold := self.purchase.hold:
                self._obey(hold)
            await proceed()
            await self.flush()
            self.reply.notices += ignored_options(self.request, self.reply)
        finally:
            del self.emit  # often its caller's method: a cycle that keeps the prompt in memory
            self.purchase.receive(self.reply, billable=self.billable)

    def _obey(self, hold: Hold) -> None:
        if hold.warning:
            self.reply.details["budgetWarning"] = hold.warning
        if cap := hold.lowered_cap // self.request.choices:
            self.outgoing, thinking = output_cap.lowered(self.outgoing, self.request.plan, cap)
            self._addressed = None
            also = f", and the thinking budget to {thinking:,}" if thinking else ""
            message = (
                f"The output cap is lowered to {cap:,} tokens{also}, to fit what is left of the "
                f"limit of {hold.lowered_by}."
            )
            fix = "Ask for less output, or have an operator raise the limit."
            self.reply.notices.append(Verdict(CAP, Status.REPLACED, Reason.BUDGET, message, fix))

    async def generate(self) -> None:
        """Send `outgoing` until a whole reply comes, retrying only before the first output."""
        await with_retries(self._send, self.retries, lambda: self.has_output, self.restart)

    async def _send(self) -> None:
        if self.purchase.abandoned:
            raise asyncio.CancelledError
        await self.exchange(self.outgoing)
        self.require_finish()

    def restart(self) -> None:
        failed = self.reply
        self.decoder = self.connection.endpoint.wire.decoder(self.request)
        self.reply.details, self.reply.notices = failed.details, failed.notices

    async def exchange(self, call: Call) -> None:
        """Feed one HTTP response to the decoder, passing its events on as they come."""
        was_billable, self.billable = self.billable, True
        opened = False
        # A step may have changed the call since, and sending it signs its headers.
        http, self._addressed = None if self.steps else self._addressed, None
        try:
            async with transport.Response(self.connection, call, http=http) as response:
                opened = True
                # Some servers answer a request for a stream with one JSON body, or the reverse.
                if response.content_type == "application/json" or not (
                    call.stream or response.content_type.endswith(("stream", "ndjson"))
                ):
                    self.read([await response.read()], whole=True)
                else:
                    # A task of its own, or each piece would wake every coroutine above this one.
                    await asyncio.create_task(self._read_stream(response))
        except ProviderError as error:
            self.billable = opened or was_billable or error.code == "timeout"
            await self.flush()
            raise
        await self.flush()

    def read(self, payloads: list[bytes], *, whole: bool) -> None:
        self.decoder.read(payloads, whole=whole)

    def pass_on(self, payloads: list[bytes]) -> bool:
        """Read part of a stream, from the socket's callback. False if that leaves a `flush` due."""
        self.read(payloads, whole=False)
        return not self.decoder.events

    async def flush(self) -> None:
        if (events := self.decoder.drain()) and not self.purchase.abandoned:
            if not self.has_output:
                self.time_first_token()
            self.has_output = True
            await self.emit(events)

    def time_first_token(self) -> None:
        if self.outgoing.stream:
            self.purchase.first_token_at = self.purchase.first_token_at or time.monotonic()

    def require_finish(self) -> None:
        if self.decoder.reply.finish is None:
            raise ProviderError("The provider's reply ended before it was complete.", code="cut")

    async def _read_stream(self, response: transport.Response) -> None:
        framing, size = self.connection.vendor.framing(self.connection.endpoint)(), 0

        def take(chunk: bytes) -> bool:
            nonlocal size
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                message = f"The provider sent a reply of over {MAX_REPLY_BYTES >> 20} MB."
                raise ProviderError(message, retryable=False)
            if streams.rest and self.has_output:
                response.rest(streams.rest)
            return self.pass_on(payloads) if (payloads := framing.feed(chunk)) else True

        with stream_pacer() as streams:
            while await response.pump(take):
                await self.flush()
        self.read(framing.close(), whole=False)
        self.decoder.read_end()
