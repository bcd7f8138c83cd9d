"""POST /v1/embeddings"""

import struct
from base64 import b64encode
from typing import Annotated, Literal

import msgspec

from capabilities.messages import Json
from capabilities.plan import Request
from llm_instances.connection import Connection
from llm_instances.embeddings import embed
from llm_instances.usage.ledger import Payer
from llm_instances.usage.meter import Outcome
from llm_instances.wires.dialect import encode
from llm_instances.wires.errors import ProviderError
from turing.core.web.exchange import Exchange, parse
from turing.core.web.router import while_connected
from turing.gateway import access, losses, routing
from turing.gateway.models import Key

Text = Annotated[str, msgspec.Meta(min_length=1)]


class Embedding(msgspec.Struct):
    model: str
    input: Text | Annotated[list[Text], msgspec.Meta(min_length=1, max_length=2048)]
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: Annotated[int, msgspec.Meta(ge=1)] | None = None
    user: str | None = None


_embedding, _object = msgspec.json.Decoder(Embedding), msgspec.json.Decoder(Json)


class _Tally:
    """A meter that also adds up the tokens."""

    def __init__(self, payer: Payer) -> None:
        self.payer = payer
        self.tokens = 0

    async def admit(self, connection: Connection, request: Request) -> object:
        return await self.payer.admit(connection, request)

    async def record(self, connection: Connection, request: Request, outcome: Outcome) -> None:
        await self.payer.record(connection, request, outcome)
        self.tokens += outcome.reply.usage.input_tokens


async def serve(exchange: Exchange, key: Key) -> None:
    raw = await exchange.body()
    asked = parse(raw, _embedding)
    access.require_model(key, asked.model)
    unknown = parse(raw, _object).keys() - Embedding.__struct_fields__
    lost = losses.of_names(sorted(unknown), "Turing does not pass it on.")
    losses.accept(key, lost)
    await while_connected(exchange, _answer(exchange, key, asked, lost))


async def _answer(exchange: Exchange, key: Key, asked: Embedding, lost: losses.Losses) -> None:
    payer = _Tally(access.payer(key, asked.user))
    vectors = await _vectors(asked, payer)
    data = [
        {"object": "embedding", "index": index, "embedding": _spelled(vector, asked)}
        for index, vector in enumerate(vectors)
    ]
    usage = {"prompt_tokens": payer.tokens, "total_tokens": payer.tokens}
    body = {"object": "list", "data": data, "model": asked.model, "usage": usage}
    await exchange.respond(200, encode(body), headers=losses.header(lost))


async def _vectors(asked: Embedding, payer: _Tally) -> list[list[float]]:
    texts = [asked.input] if isinstance(asked.input, str) else asked.input
    *others, last = sorted(await routing.channels(asked.model), key=lambda c: c.resting)
    for channel in others:
        try:
            return await embed(channel.connection, texts, payer, asked.dimensions)
        except ProviderError as error:
            if not error.another_instance_may_answer:
                raise
            channel.failed()
    return await embed(last.connection, texts, payer, asked.dimensions)


def _spelled(vector: list[float], asked: Embedding) -> list[float] | str:
    if asked.encoding_format != "base64":
        return vector
    return b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
