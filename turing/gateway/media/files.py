"""/v1/files, in OpenAI's shape and in Anthropic's. A key sees only the files that are its own."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote

import msgspec
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils import timezone

from capabilities.messages import Json
from llm_instances import transport
from llm_instances.budgets.admission import admit_free
from llm_instances.connection import Connection
from llm_instances.failover import Failover, with_retries
from llm_instances.usage.media import Quantity
from llm_instances.wires.base import Call
from llm_instances.wires.dialect import ProviderState, encode
from llm_instances.wires.errors import ProviderError
from turing.core import db
from turing.core.problems import Problem, invalid
from turing.core.web.exchange import Exchange, parse
from turing.gateway import held_files, state
from turing.gateway.losses import Losses
from turing.gateway.media.base import Asked, MediaRequest
from turing.gateway.media.forms import Form
from turing.gateway.models import Key, StoredFile
from turing.gateway.paying import KeyPayer
from turing.gateway.relay import RelayedRequest

PATH = "/files"
# The SDKs' uploads name no model. Without this, the key's first instance that has files is used.
MODEL_HEADER = "x-turing-model"


class NewFile(Asked, kw_only=True):
    model: str = ""
    purpose: Annotated[str, msgspec.Meta(pattern=r"^[\w-]{0,50}$")] = ""


class FileUpload(MediaRequest[NewFile]):
    path = PATH
    kind = "files"
    reads = NewFile
    file_fields = ("file",)
    answer_field = "id"

    def __init__(self, exchange: Exchange, key: Key, form: Form) -> None:
        form.fields.setdefault("model", exchange.headers.get(MODEL_HEADER, ""))
        super().__init__(exchange, key, form)

    def is_on(self, connection: Connection) -> bool:
        return super().is_on(connection) and connection.target.family == _family(self.exchange)

    def fit(self, connection: Connection, fields: Json) -> Losses:
        del fields["model"]
        return {}

    def call(self, body: Json | None) -> Call:
        return _call(self.exchange, "POST", PATH)

    async def expected(self, connection: Connection, fields: Json) -> Quantity:
        return Quantity(is_free=True)

    async def finish(self, connection: Connection, raw: bytes, reply: Json) -> bytes:
        file = StoredFile(
            key=self.key,
            llm_instance_id=connection.id,
            file_id=str(reply["id"]),
            family=_family(self.exchange),
            purpose=self.asked.purpose,
            description=encode(reply).decode(),
            expires_at=_moment(reply.get("expires_at")),
        )
        await db.commit(file.record)
        return raw


class FileRequest(RelayedRequest):
    """Read or delete one file. It costs nothing, so a spent budget does not stop it."""

    def __init__(self, exchange: Exchange, key: Key, file_id: str, content: bool) -> None:
        super().__init__(exchange, key, "", None)
        self.file_id, self.wants_content = file_id, content
        path = f"{PATH}/{quote(file_id, safe='')}{'/content' if content else ''}"
        self.call = _call(exchange, exchange.scope["method"], path)
        self.missing = Problem(404, "not_found", f"This key has no file {file_id[:200]!r}.")

    @classmethod
    async def handle(
        cls, exchange: Exchange, key: Key, file_id: str, *, content: bool = False
    ) -> None:
        await exchange.body()
        await cls(exchange, key, file_id, content).serve()

    async def instances(self) -> Failover:
        await admit_free(vars(self.payer))
        holder_id = (await held_files.holders(self.key, [self.file_id])).get(self.file_id)
        if not holder_id:  # it may be one that a call of this key made, such as a chart from code
            made = await state.find(self.payer.key_id, ProviderState("file_id", self.file_id))
            if not made:
                raise self.missing
            holder_id = made.llm_instance_id
        failover = Failover(await held_files.reachable(self.key))
        await held_files.keep_to_holder(self.file_id, holder_id, failover)
        return failover

    async def ask(self, connection: Connection, retries: int) -> bytes:
        send = partial(self._send, connection)
        try:
            reply = await with_retries(send, retries, lambda: self.exchange.started)
        except ProviderError as error:
            if error.status != 404:
                raise connection.explained(error) from None
            if self.call.method == "DELETE":
                await self._forget()
            raise self.missing from None
        if self.call.method == "DELETE":
            await self._forget()
        return reply

    async def _send(self, connection: Connection) -> bytes:
        async with transport.Response(connection, self.call) as response:
            if not self.wants_content:
                return await response.read()
            is_plain = response.content_type and "event-stream" not in response.content_type
            self.content_type = response.content_type if is_plain else "application/octet-stream"
            while chunk := await response.read_some():
                await self.write(chunk)
        return b""

    async def _forget(self) -> None:
        await db.commit(StoredFile.objects.filter(key=self.key, file_id=self.file_id).delete)


class Page(msgspec.Struct):
    limit: Annotated[int, msgspec.Meta(ge=1, le=10_000)] | None = None
    order: Literal["asc", "desc"] = "desc"
    purpose: str = ""
    after: str = ""  # OpenAI's cursor
    after_id: str = ""  # Anthropic's, before `page`
    page: Annotated[int, msgspec.Meta(ge=1, lt=2**62)] | None = None
    ids: list[str] = []


_page = msgspec.json.Decoder(Page, strict=False)


async def list_files(exchange: Exchange, key: Key) -> None:
    """Answer from Turing's own records, since the provider's list holds every key's files."""
    text = exchange.scope["query_string"].decode("latin-1")
    if "%00" in text or text.count("&") >= 1000:
        raise invalid({"query": ["It has a null character, or over 1,000 fields."]})
    query, family = QueryDict(text), _family(exchange)
    ids = query.getlist("ids[]") + query.getlist("ids")
    asked = parse(encode(query.dict() | {"ids": ids}), _page)
    await admit_free(vars(KeyPayer.of(key, None, "", exchange.headers)))
    limit = asked.limit or (20 if family == "anthropic" and not ids else 10_000)
    own = StoredFile.objects.filter(key=key, family=family)
    listed = own.values_list("pk", "file_id", "description", named=True)
    files = await db.run(lambda: [*_selected(listed, asked)[: limit + 1]])
    has_more, files = len(files) > limit, files[:limit]
    page = {
        "object": "list",
        "data": [msgspec.Raw(file.description) for file in files],
        "has_more": has_more,
        "first_id": files[0].file_id if files else "",
        "last_id": files[-1].file_id if files else "",
        "next_page": str(files[-1].pk) if has_more else None,
    }
    await exchange.respond(200, encode(page))


def _selected(own: QuerySet[StoredFile, Any], asked: Page) -> QuerySet[StoredFile, Any]:
    files, cursor = own.exclude(expires_at__lt=timezone.now()), asked.page
    if asked.purpose:
        files = files.filter(purpose=asked.purpose)
    if asked.ids:
        files = files.filter(file_id__in=asked.ids)
    if after := asked.after or asked.after_id:
        cursor = own.filter(file_id=after).values_list("pk", flat=True).first()
        if cursor is None:
            raise invalid({"after": ["This key has no such file. List again from the start."]})
    if asked.order == "asc":
        return files.filter(pk__gt=cursor or 0).order_by("pk")
    return (files.filter(pk__lt=cursor) if cursor else files).order_by("-pk")


def _family(exchange: Exchange) -> str:
    return "anthropic" if "anthropic-version" in exchange.headers else "openai"


def _call(exchange: Exchange, method: str, path: str) -> Call:
    headers = exchange.headers
    betas = map(str.strip, headers.get("anthropic-beta", "").split(","))
    own = tuple(beta for beta in betas if beta.startswith("files-api-"))
    return Call(path, None, method, own, version=headers.get("anthropic-version", ""))


def _moment(said: object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if isinstance(said, int):
            return datetime.fromtimestamp(said, UTC)
        return msgspec.convert(said, datetime | None)
    return None
