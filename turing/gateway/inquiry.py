"""One client request, and the response that it is owed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from capabilities.messages import Json
from llm_instances.wires.dialect import MALFORMED, BadRequest, Dialect, Prompt
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange
from turing.gateway import access, losses
from turing.gateway.losses import Losses
from turing.gateway.models import Key


class Inquiry:
    def __init__(
        self, exchange: Exchange, dialect: Dialect, key: Key, body: Json, size: int
    ) -> None:
        self.exchange = exchange
        self.dialect = dialect
        self.key = key
        self.body = body
        self.size = size
        with reading():
            self.wish = dialect.wish(body, exchange.headers)
        self.payer = access.payer(key, self.wish.end_user)
        # Set by whoever is answering. Losses are asked for as late as can be.
        self.instance_id = ""
        self.losses: Callable[[], Losses] = dict
        self.fail: Callable[[int, str, str], bytes] | None = None
        if self.wish.stream:
            exchange.stream_headers = self.headers

    @cached_property
    def prompt(self) -> Prompt:
        with reading():
            return self.dialect.prompt(self.body)

    def headers(self) -> dict[str, str]:
        answered_by = {"x-gateway-instance": self.instance_id} if self.instance_id else {}
        return losses.header(self.losses()) | answered_by

    async def write(self, frames: bytes) -> None:
        if frames and self.wish.stream:
            await self.exchange.write(frames)

    async def end(self, last: bytes) -> None:
        if self.wish.stream:
            await self.exchange.end(last)
        else:
            await self.exchange.respond(200, last, headers=self.headers())


@contextmanager
def reading() -> Iterator[None]:
    """Whatever a client's body makes go wrong in here is the client's to fix."""
    try:
        yield
    except BadRequest as error:
        raise Problem(400, "invalid_request", str(error)) from None
    except MALFORMED as error:
        detail = f"The body is malformed ({type(error).__name__}: {str(error)[:200]})."
        raise Problem(400, "invalid_request", detail) from None
