"""One client request, and its response."""

import re
from collections.abc import Callable, Container, Sequence
from functools import cached_property

import msgspec

from capabilities.messages import Json, Message
from llm_instances.calls import ModelCall, check_tools
from llm_instances.usage import estimates
from llm_instances.usage.ledger import cost_header
from llm_instances.wires.dialect import BadRequest, Dialect, Prompt
from llm_instances.wires.errors import MALFORMED
from llm_instances.wires.openai_responses.inbound.as_chat import dialect_of
from turing.core import nesting
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange, Outlet, parse
from turing.gateway import losses, state, vetoes
from turing.gateway.losses import Losses
from turing.gateway.models import Key
from turing.gateway.paying import KeyPayer

INSTANCE_HEADER = "x-gateway-instance"
REVIEWED_HEADER = "x-gateway-reviewed"
EXCHANGE_HEADER = "x-gateway-exchange"
LONG_MESSAGE_BYTES = 2**17

_object = msgspec.json.Decoder(Json)
_INLINE_FILE = re.compile(rb'(?:;base64,|"data": ?")[A-Za-z0-9+/_-]{1000}')


class GatewayRequest:
    """A parsed `/v1` request, with methods to write its response."""

    exchange_id = ""  # under which it is kept, if it is
    preferred_instance_id = ""  # which can read more of the conversation than others can
    calls_with_state: frozenset[str] = frozenset()  # ids of calls that had reasoning behind them
    closed_instances: frozenset[str] = frozenset()  # ids of those that store nothing

    def __init__(
        self,
        exchange: Exchange,
        dialect: Dialect,
        key: Key,
        raw: bytes,
        parsed: Json | None = None,
        /,
        **in_path: object,
    ) -> None:
        """`in_path` has the fields that this dialect puts in the URL, and others in the body."""
        self.exchange = exchange
        self.key = key
        body = parsed or read_object(raw)
        self.dialect = dialect = dialect_of(body, dialect)
        with reading:
            self.body = dialect.canonical(body)
            self.body.update(in_path)
            if isinstance(tools := self.body.get("tools"), list):
                check_tools(len(tools))
            self.features = dialect.features(self.body, exchange.headers)
        check_tools(len(self.features.tools))
        self.size = _text_equivalent_size(raw, self.features.inputs)
        self.may_name_files = _may_name_files(raw, body)
        self.held_files: frozenset[str] = frozenset()  # those of them that the key uploaded
        self.stored_tokens: int | None = 0  # of the history that the provider holds for it
        self.payer = KeyPayer.of(key, self.features.end_user, self.features.model, exchange.headers)
        self.payer.spell_limits = dialect.limit_headers
        self.has_output = False
        self.sent: list[bytes] | None = None  # the reply so far, if the key keeps its exchanges
        self.told: Losses | None = None  # once the headers have gone
        # Set by whoever is answering. Losses are asked for as late as can be.
        self.instance_id = ""
        self.losses: Callable[[], Losses] = dict
        self.call: Callable[[], ModelCall] | None = None
        self.fail: Callable[[int, str, str], bytes] | None = None
        if self.features.stream:
            exchange.stream_headers = self.headers

    @cached_property
    def prompt(self) -> Prompt:
        with reading:
            return self.dialect.prompt(self.body)

    @property
    def end_user_id(self) -> str:
        """Whose text it holds, and so with whom anything that is kept of it is erased."""
        return self.payer.end_user_id

    @property
    def veto(self) -> str:
        """Why the operator lets nothing of this reply be stored, if that is so."""
        on_instance = self.instance_id in self.closed_instances
        return vetoes.ON_INSTANCE if on_instance else vetoes.on_key(self.key)

    def state_veto(self) -> str:
        """Why no text or reasoning of this reply can be kept for the next request, if so."""
        return self.veto

    async def keep_state(self, place: str, data: bytes) -> None:
        await state.seal(place, data, self.payer.key_id, self.end_user_id)

    async def kept_state(self, places: list[str]) -> dict[str, bytes]:
        return await state.unseal(places)

    def lost_state(self, history: Sequence[Message], recalled: Container[int]) -> Losses:
        """A loss, if a reply had reasoning state and its position is not among those `recalled`."""
        if ids := self.calls_with_state:
            places = [n for n, m in enumerate(history) if any(c.id in ids for c in m.calls)]
            if places and places[-1] not in recalled:
                return {losses.STATE_DROPPED: losses.MESSAGES[losses.STATE_DROPPED]}
        return {}

    def body_for(self, instance_id: str) -> tuple[Json, Losses]:
        """The body to pass through to this instance, and what that has changed."""
        return self.body, {}

    def headers(self) -> dict[str, str]:
        self.told = self.losses()
        headers = losses.header(self.told) | self.payer.headers()
        if self.sent is not None:
            headers |= {REVIEWED_HEADER: "true", EXCHANGE_HEADER: self.exchange_id}
        # When a heartbeat opens the stream, another instance may yet take over.
        if self.instance_id and self.has_output:
            headers[INSTANCE_HEADER] = self.instance_id
        return headers

    @property
    def outlet(self) -> Outlet | None:
        """Stands in for `write` once there is output, unless the reply is to be kept."""
        return self.exchange.outlet if self.features.stream and self.sent is None else None

    async def write(self, frames: bytes) -> None:
        if frames and self.features.stream:
            self.has_output = True
            if self.sent is not None:
                self.sent.append(frames)
            await self.exchange.write(frames)

    async def end(self, last: bytes) -> None:
        self.has_output = True
        if self.sent is not None:
            self.sent.append(last)
        if self.features.stream:
            await self.exchange.end(self._late_losses() + last)
        else:
            headers = self.headers() | cost_header(self.payer.cost_usd)
            await self.exchange.respond(200, last, headers=headers)

    def _late_losses(self) -> bytes:
        """A comment in the stream, for what was lost after the headers had gone."""
        if self.told is None or (lost := self.losses()).keys() <= self.told.keys():
            return b""
        return f": {losses.HEADER}: {losses.header(lost)[losses.HEADER]}\n\n".encode()

    def close(self) -> None:
        """Break its cycles, so that a large body is freed now and not by the collector."""
        self.exchange.stream_headers, self.losses, self.fail = None, dict, None
        self.call = None


def read_object(raw: bytes) -> Json:
    body = parse(raw, _object)
    if nesting.is_too_deep(body, just_parsed=True):
        raise Problem(400, "parse_error", f"The body is {nesting.TOO_DEEP}")
    return body


def _may_name_files(raw: bytes, body: Json) -> bool:
    """Search a few long messages by their fields, and many short ones by their bytes."""
    entries = sum(len(value) for value in body.values() if type(value) is list)
    if len(raw) > LONG_MESSAGE_BYTES * entries:
        return any("file_id" in name for name in nesting.field_names(body))
    return raw.rfind(b"file_id") >= 0  # quicker than `in`


def _text_equivalent_size(raw: bytes, inputs: frozenset[str]) -> int:
    """The length of a text that would cost as much. A file costs far less than its base64."""
    if not inputs:
        return len(raw)
    sizes, end = [], 0
    while found := _INLINE_FILE.search(raw, end):
        end = raw.index(b'"', found.end())
        sizes.append(end - found.start())
    least = estimates.TOKENS_PER_IMAGE * estimates.CHARACTERS_PER_TOKEN
    return len(raw) - sum(size - least for size in sizes)


class _ClientErrors:
    """A context manager that turns errors from reading a client's body into 400 problems."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            return
        if isinstance(error, BadRequest):
            raise Problem(400, error.code, str(error)) from None
        if isinstance(error, MALFORMED):
            detail = f"The body is malformed ({type(error).__name__}: {str(error)[:200]})."
            raise Problem(400, "invalid_request", detail) from None


reading = _ClientErrors()
