"""The WebSocket transport. Each turn is served as a streamed POST would be, one after another."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from capabilities.events import Finish, Reply, Usage
from capabilities.messages import Json, Message
from llm_instances.budgets.admission import admit_free
from llm_instances.wires.dialect import encode
from llm_instances.wires.fields import optional, without
from llm_instances.wires.openai_clients import error_body
from turing.core import nesting
from turing.core.problems import Problem
from turing.core.web import stopping
from turing.core.web.exchange import Exchange
from turing.core.web.router import FAILURES, as_problem
from turing.core.web.websocket import GOING_AWAY, METHOD, POLICY_VIOLATION, RESTARTING, WebSocket
from turing.gateway import access, losses
from turing.gateway.request import GatewayRequest, read_object, reading
from turing.gateway.responses import history
from turing.gateway.responses.history import History
from turing.gateway.responses.request import PREVIOUS, ResponsesRequest
from turing.logs import UNANSWERED, log_request

LIFETIME_SECONDS = 3600  # as Open Responses sets it
TICK_SECONDS = 1.0
MOST_LANES = 8
_LATE_LOSSES = f": {losses.HEADER}: ".encode()
_NOT_STORED = "-"  # as a parent's id, it names no row

Answer = Callable[["SocketTurn"], Awaitable[None]]


class Session:
    """One connection. It remembers the latest response of each lane that is not stored."""

    def __init__(self, socket: WebSocket, answer: Answer) -> None:
        self.socket = socket
        self.answer = answer
        self.latest: dict[str, tuple[str, History]] = {}  # by `stream_id`, with its id

    async def run(self) -> None:
        until = time.monotonic() + LIFETIME_SECONDS
        while not stopping.begun.is_set():
            if time.monotonic() > until:
                detail = "A connection lasts 60 minutes. Open a new one to go on."
                problem = Problem(400, "websocket_connection_limit_reached", detail)
                await self.socket.send_text(encode(_error_event(problem)))
                return await self.socket.close(GOING_AWAY)
            message = await self.socket.next_message(TICK_SECONDS)
            if message is not None and await self.take_turn(message) == 401:
                return await self.socket.close(POLICY_VIOLATION)
        return await self.socket.close(RESTARTING)

    async def take_turn(self, message: bytes) -> int:
        """Answer one message, and return the HTTP status that it would have had."""
        turn, status, began = SocketTurn(self), UNANSWERED, time.monotonic()
        try:
            turn.read(message)
            await self.answer(turn)
            status = 200
        except FAILURES as error:
            problem = as_problem(error)
            status = problem.status
            await turn.emit(encode(_error_event(problem)))
        finally:
            turn.finish()
            log_request(METHOD, turn.scope, status, began)
        if not turn.succeeded:
            self.latest = {
                n: kept for n, kept in self.latest.items() if kept[0] != turn.previous_id
            }
        return status

    def remember(self, lane: str, response_id: str, known: History) -> None:
        self.latest.pop(lane, None)
        if not known.is_stored:
            self.latest[lane] = response_id, known
        if len(self.latest) > MOST_LANES:
            del self.latest[next(iter(self.latest))]


class SocketTurn(Exchange):
    """One `response.create`, as a streamed request. Each event written to it is one message."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.socket.scope, self._wait, self._forward)
        self.session = session
        self.over: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.raw = b""
        self.previous_id: str | None = None
        self.lane = ""
        self.generates = True
        self.succeeded = False
        self.untold: Json = {}  # fields that go with the next event

    def read(self, message: bytes) -> None:
        event = read_object(message)
        with reading:
            self.lane = optional(event, "stream_id", str) or ""
            self.previous_id = optional(event, PREVIOUS, str)
            self.generates = optional(event, "generate", bool) is not False
        if event.get("type") != "response.create":
            raise Problem(400, "invalid_request", "type: expected response.create.")
        self.raw = encode(without(event, "type", "stream_id") | {"stream": True})

    async def body(self) -> bytes:
        raw, self.raw = self.raw, b""  # a turn is in a cycle, which only the collector frees
        return raw

    async def ping(self) -> None:
        """The server pings a WebSocket itself."""

    async def open_stream(self, headers: Mapping[str, str] | None = None) -> None:
        self.started, self.untold = True, {"headers": headers} if headers else {}

    async def emit(self, event: bytes) -> None:
        extra, self.untold = self.untold, {}
        if self.lane:
            extra["stream_id"] = self.lane
        if extra:
            event = encode(nesting.decode(event) | extra)
        await self.session.socket.send_text(event)

    def finish(self) -> None:
        """End the wait for its client to leave, which would last as long as the connection."""
        self.over.set_result(None)

    async def _wait(self) -> Mapping[str, Any]:
        either = (self.over, self.session.socket.closed)
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return {"type": "http.disconnect"}

    async def _forward(self, message: Mapping[str, Any]) -> None:
        for frame in message["body"].split(b"\n\n"):
            head, _, event = frame.partition(b"\ndata: ")
            if head.startswith(_LATE_LOSSES):
                self.untold["headers"] = {losses.HEADER: head.removeprefix(_LATE_LOSSES).decode()}
            elif head == b"event: error":
                # `response.failed` takes its place: a second ending would seem the next turn's.
                self.untold["sequence_number"] = nesting.decode(event)["sequence_number"]
            elif event:
                await self.emit(event)


class SocketRequest(ResponsesRequest):
    """A turn that can go on from what its connection remembers, and adds to that."""

    exchange: SocketTurn

    @classmethod
    def remembered(cls, exchange: Exchange, response_id: str) -> History | None:
        assert isinstance(exchange, SocketTurn)
        return dict(exchange.session.latest.values()).get(response_id)

    @classmethod
    def to_send(cls, body: Json, known: History) -> Json:
        whole = super().to_send(body, known)
        if body.get("generate") is False and not known.entries:
            whole = whole | {"input": " "}  # a warm-up needs no input, and sends none anywhere
        return without(whole, "generate") if "generate" in whole else whole

    async def keep(self, response: Json) -> None:
        before = self.history
        after = replace(
            before,
            entries=[*before.entries, *history.made_in(turn := self.turn(response))],
            row_id=await self.save(response) if self.is_stored else _NOT_STORED,
            end_user_id=self.end_user_id,
            instance_id=turn.instance_id,
            renews=[],
            is_stored=before.is_stored and self.is_stored,
        )
        self.exchange.session.remember(self.exchange.lane, response["id"], after)
        self.exchange.succeeded = True


async def serve(answer: Answer, socket: WebSocket) -> None:
    """`answer` authenticates each turn again, so a key that is revoked meanwhile is noticed."""
    await access.authenticate(socket)
    async with socket.accepted():
        await Session(socket, answer).run()


async def warm_up(incoming: GatewayRequest) -> None:
    """Answer `generate: false` without a model, so that the next turn can go on from its input."""
    await admit_free(vars(incoming.payer))
    writer = incoming.dialect.writer(incoming.body, incoming.features)
    await incoming.end(writer.end(Reply(Message("assistant", []), Usage(), Finish.STOP)))


def _error_event(problem: Problem) -> Json:
    error = error_body(problem.status, problem.code, problem.detail)["error"]
    headers = {"headers": problem.headers} if problem.headers else {}
    return {"type": "error", "status": problem.status, "error": error | headers}
