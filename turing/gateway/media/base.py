"""Pass a request on to the same path at its host: gated, metered, and otherwise untouched."""

import asyncio
import re
from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import ClassVar, Generic, TypeVar

import msgspec

from capabilities import endpoint_gates
from capabilities.ask import AUTO, Sampling
from capabilities.descriptor import Capability
from capabilities.messages import Json
from capabilities.plan import Plan
from capabilities.registry import find, registry
from capabilities.verdicts import Status, Verdict
from llm_instances import transport
from llm_instances.calls import MAX_REPLY_BYTES
from llm_instances.connection import Connection
from llm_instances.failover import Failover, Unsuitable, with_retries
from llm_instances.usage.media import MediaPurchase, Quantity
from llm_instances.usage.meter import Metered
from llm_instances.wires.base import Call
from llm_instances.wires.dialect import encode, named_frame, relayed_frame
from llm_instances.wires.errors import MALFORMED, ProviderError, from_payload
from llm_instances.wires.framing import ServerSentEvents
from turing.core.problems import Problem, invalid
from turing.core.web.exchange import EVENT_STREAM, Exchange, parse
from turing.gateway import held_files, losses, provider_ids
from turing.gateway.losses import Losses
from turing.gateway.media.forms import Form, stem
from turing.gateway.models import Key
from turing.gateway.relay import UNSUPPORTED, RelayedRequest

# Options that an operator can veto, and whose triggers are fields of these requests too.
OPTIONS = ("stored-completions", "safety-identifier", "service-tier")
# It names a second model, which no grant or price would cover.
UNGATED = ("svg",)
# Some servers read a field in any letter case, which would pass every check.
_is_plain_name = re.compile(r"[a-z0-9_.\[\]-]+").fullmatch


class Asked(msgspec.Struct, kw_only=True):
    """The fields that Turing reads. All others pass through."""

    model: str
    stream: bool | None = None
    user: str | None = None
    safety_identifier: str | None = None


A = TypeVar("A", bound=Asked)


class MediaRequest(RelayedRequest, Generic[A]):
    """An endpoint declares itself by subclassing this."""

    path: ClassVar[str]  # under /v1, and under the host's base URL
    kind: ClassVar[str]  # as `Vendor.media` and the call's span name it
    reads: type[A]
    file_fields: ClassVar[tuple[str, ...]] = ()  # one called "file" is required
    answer_field: ClassVar[str] = ""  # which a JSON reply must have

    def __init__(self, exchange: Exchange, key: Key, form: Form) -> None:
        self.form = form
        self.asked = parse(encode(form.fields), msgspec.json.Decoder(self.reads, strict=False))
        sent = {file.field for file in form.files}
        if stray := sorted(
            name for name in sent if name.removesuffix("[]") not in self.file_fields
        ):
            raise invalid({stray[0][:60]: ["This endpoint takes no file of that name."]})
        if "file" in self.file_fields and "file" not in sent:
            raise invalid({"file": ["Send it as a file in a multipart form."]})
        self.named = form.provider_ids()
        self.held: frozenset[str] = frozenset()
        end_user = self.asked.safety_identifier or self.asked.user
        super().__init__(exchange, key, self.asked.model, end_user)

    @classmethod
    async def handle(cls, exchange: Exchange, key: Key) -> None:
        await cls(exchange, key, await Form.read(exchange)).serve()

    @property
    def capability(self) -> str:
        """The key of the endpoint's gate, if it has one."""
        return endpoint_gates.KEYS.get(self.kind, "")

    @property
    def streams(self) -> bool:
        return bool(self.asked.stream)

    @property
    def is_opaque(self) -> bool:
        """Whether the reply may be other than JSON, such as sound or subtitles."""
        return False

    @abstractmethod
    async def expected(self, connection: Connection, fields: Json) -> Quantity:
        """What the call will use, erring on the high side."""

    def fit(self, connection: Connection, fields: Json) -> Losses:
        """Change the fields for this instance, and return what that loses."""
        fields["model"] = connection.endpoint.model
        return {}

    def call(self, body: Json | None) -> Call:
        return Call(self.path, body)

    async def finish(self, connection: Connection, raw: bytes, reply: Json) -> bytes:
        """What the client gets of a JSON reply."""
        if self.streams and (events := self.as_events(reply)):
            self.content_type = EVENT_STREAM
            return b"".join(map(named_frame, events))
        return raw

    def as_events(self, reply: Json) -> list[Json]:
        """A whole reply as a stream, for a model that ignores `stream`."""
        return []

    async def instances(self) -> Failover:
        failover = await (super().instances() if self.model else self._any_instance())
        failover.larger = None  # an overflow route is for chat, and its gates were not checked
        if self.named:
            self.held = await held_files.keep_to_holders(self.key, self.named, failover)
        return failover

    async def _any_instance(self) -> Failover:
        """For a request that need not name a model. Hosts that surely have it come first."""
        limits = await self.payer.limits()
        usable = [c for c in await held_files.reachable(self.key) if limits.allow(c.id)]
        if not (hosts := sorted(filter(self.is_on, usable), key=lambda c: not c.vendor.needs_key)):
            detail = f"No instance that this key may use has /v1{self.path} for this client."
            raise Problem(400, UNSUPPORTED, f"{detail} An operator can add one.")
        # Nobody has said that the others may see it, so there is no failover between accounts.
        return Failover([c for c in hosts if held_files.share_files(c, hosts[0])])

    def is_on(self, connection: Connection) -> bool:
        return self.kind in connection.vendor.media

    def check(self, connection: Connection) -> None:
        if not self.is_on(connection):
            detail = (
                f"“{connection.title}” is on {connection.vendor.label}, which has no "
                f"/v1{self.path} for this client. Name a model on a host that has."
            )
            raise Problem(400, UNSUPPORTED, detail)
        if (gate := find(self.capability)) and not gate.allowed(connection.target):
            detail = (
                f"{gate.full_name} is switched off on “{connection.title}”. "
                "An operator can switch it on."
            )
            raise Problem(403, "instance_gate_off", detail)
        losses.accept(self.key, self._gated(connection)[1])

    async def ask(self, connection: Connection, retries: int) -> bytes:
        await provider_ids.check_ids(self.key, self.named, connection.target, self.held)
        form, self.lost = self._gated(connection)
        purchase = MediaPurchase(
            connection, self.kind, await self.expected(connection, form.fields)
        )
        purchase.model = form.fields.get("model", purchase.model)
        if gate := find(self.capability):
            purchase.plan = _plan_through(gate, connection)
        upload = form.upload() if form.is_multipart else None
        send = partial(self._send, purchase, self.call(None if upload else form.fields), upload)
        work = partial(with_retries, send, retries, lambda: self.exchange.started)
        try:
            return await Metered(self.payer, purchase).run(
                work, to_its_end=not (self.streams or self.is_opaque)
            )
        except ProviderError as error:
            if error.status not in (404, 405, 501):
                raise
            # Its chat may work well, so this must not count against its health.
            said = f"“{connection.title}” does not serve /v1{self.path}: {error}"
            raise Unsuitable(said) from None

    def _gated(self, connection: Connection) -> tuple[Form, Losses]:
        why = dict.fromkeys(UNGATED, "Turing cannot gate or serve it.")
        for key in OPTIONS:
            if _is_vetoed(connection, key):
                said = f"{key} is switched off on the instance."
                why |= dict.fromkeys(registry()[key].triggers.fields, said)
        fields = self.form.fields
        gone = {
            name: why.get(stem(name), "Spell it in lower case.")
            for name in fields
            if stem(name) in why or not _is_plain_name(name) or stem(name) == "model" != name
        }
        form = replace(self.form, fields={n: v for n, v in fields.items() if n not in gone})
        lost = {
            losses.dropped(stem(name)): said
            for name, said in gone.items()
            if fields[name] not in (None, False, "false")
        }
        return form, lost | self.fit(connection, form.fields)

    async def _send(
        self, purchase: MediaPurchase, call: Call, upload: transport.Upload | None
    ) -> bytes:
        if purchase.abandoned:
            raise asyncio.CancelledError
        async with transport.Response(purchase.connection, call, upload) as response:
            purchase.billable = True  # the work is done, whatever becomes of the reply
            self.content_type = response.content_type or "application/octet-stream"
            if self.content_type == EVENT_STREAM:
                return await self._pass_events(response, purchase, call)
            if self.is_opaque and self.content_type not in ("application/json", "text/html"):
                while chunk := await response.read_some():
                    await self.write(chunk)
                return b""
            raw = await response.read(MAX_REPLY_BYTES)
        reply = self._read(raw, purchase, call)
        if self.answer_field not in reply:
            raise _unreadable(call)
        self.content_type = "application/json"
        return await self.finish(purchase.connection, raw, reply)

    async def _pass_events(
        self, response: transport.Response, purchase: MediaPurchase, call: Call
    ) -> bytes:
        """Write each event as it comes. The last ones wait until the usage row is safe."""
        framing, last = ServerSentEvents(), bytearray()
        while True:
            chunk = await response.read_some()
            for payload in framing.feed(chunk) if chunk else framing.close():
                if payload == b"[DONE]":
                    last += b"data: [DONE]\n\n"
                    continue
                event = self._read(payload, purchase, call)
                frame = relayed_frame(payload, event) or b"data: %b\n\n" % encode(event)
                if last:
                    await self.write(bytes(last))
                    last.clear()
                if event.get("usage") or str(event.get("type")).endswith((".done", ".completed")):
                    last += frame
                else:
                    await self.write(frame)
            if not chunk:
                break
        if not last:
            raise ProviderError("The provider's reply ended before it was complete.", code="cut")
        return bytes(last)

    def _read(self, payload: bytes, purchase: MediaPurchase, call: Call) -> Json:
        reply = transport.decode(payload, call)
        if reply.get("error") or reply.get("type") == "error":
            purchase.billable = self.exchange.started or None
            raise from_payload(reply)
        try:
            purchase.read(reply)
        except MALFORMED:
            raise _unreadable(call) from None
        return reply


def _plan_through(gate: Capability, connection: Connection) -> Plan:
    """For the ledger, which is how an operator sees that an open gate is in use."""
    message = f"{gate.label} is active on “{connection.title}”."
    return Plan(
        target=connection.target,
        verdicts=(Verdict(gate.key, Status.ACTIVE, None, message),),
        active={gate.key: {}},
        fragments={},
        reasoning=False,
        tool_choice=AUTO,
        sampling=Sampling(),
    )


def _is_vetoed(connection: Connection, key: str) -> bool:
    gate = connection.gates.get(key)
    return gate is not None and not gate.enabled


def _unreadable(call: Call) -> ProviderError:
    message = f"The reply is not one of {call.path}. Check the instance's URL and model name."
    return ProviderError(message, code="unreadable_reply", retryable=False)
