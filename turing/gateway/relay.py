"""What all endpoints other than chat share: grants, limits, failover and the reply's headers."""

from abc import ABC, abstractmethod
from calendar import timegm

from django.utils.http import http_date

from llm_instances.connection import Connection
from llm_instances.failover import LACKING, Failover, Unsuitable
from llm_instances.usage.ledger import cost_header
from llm_instances.vendors.retirements import Retirement
from turing.core.problems import Problem
from turing.core.web.exchange import EVENT_STREAM, Exchange
from turing.core.web.presence import WhileConnected
from turing.gateway import access, losses, routing
from turing.gateway.losses import Losses
from turing.gateway.models import Key
from turing.gateway.paying import KeyPayer
from turing.gateway.request import INSTANCE_HEADER

UNSUPPORTED = "endpoint_unsupported"


class RelayedRequest(ABC):
    """One request, from its model's name to its reply. A subclass asks one instance."""

    def __init__(self, exchange: Exchange, key: Key, model: str, end_user: str | None) -> None:
        self.exchange, self.key, self.model = exchange, key, model
        self.payer = KeyPayer.of(key, end_user, model, exchange.headers)
        self.lost: Losses = {}
        self.instance_id = ""
        self.retirement: Retirement | None = None
        self.content_type = "application/json"

    async def instances(self) -> Failover:
        """The instances to try, in order."""
        access.require_model(self.key, self.model)
        return await routing.failover_for(self.model, self.key)

    def check(self, connection: Connection) -> None:  # noqa: B027
        """Raise a `Problem` if this instance cannot serve the request."""

    @abstractmethod
    async def ask(self, connection: Connection, retries: int) -> bytes:
        """Return the reply or, if it has been opened, what is left of it."""

    async def serve(self) -> None:
        try:
            failover = await self.instances()
            failover.keep_to(await self.payer.limits())
            self._keep_suitable(failover)
            with WhileConnected(self.exchange):
                await self._end(await self._first_answer(failover))
        except Problem as problem:
            problem.headers |= self.payer.headers()
            raise

    async def write(self, data: bytes) -> None:
        if not self.exchange.started:
            self.exchange.is_event_stream = self.content_type == EVENT_STREAM
            await self.exchange.open_stream(self._headers() | {"content-type": self.content_type})
        await self.exchange.write(data)

    def _keep_suitable(self, failover: Failover) -> None:
        refusals = []
        for connection in [*failover.connections]:
            try:
                self.check(connection)
            except Problem as refusal:
                failover.exclude(connection, LACKING, refusal.detail)
                refusals.append(refusal)
        if not failover.connections:
            raise next((each for each in refusals if each.code != UNSUPPORTED), refusals[0])

    async def _first_answer(self, failover: Failover) -> bytes:
        async def attempt(connection: Connection) -> bytes:
            self.instance_id, self.retirement = connection.id, connection.retirement
            return await self.ask(connection, failover.retries)

        try:
            return await failover.run(attempt, self.payer.fall_back, lambda: self.exchange.started)
        except Unsuitable as error:
            raise Problem(400, UNSUPPORTED, str(error)) from None

    async def _end(self, last: bytes) -> None:
        if self.exchange.started:
            await self.exchange.end(last)
        else:
            headers = self._headers() | cost_header(self.payer.cost_usd)
            await self.exchange.respond(200, last, self.content_type, headers)

    def _headers(self) -> dict[str, str]:
        headers = losses.header(self.lost) | self.payer.headers()
        if self.retirement:  # RFC 8594
            headers["sunset"] = http_date(timegm(self.retirement.day.timetuple()))
        return headers | {INSTANCE_HEADER: self.instance_id}
