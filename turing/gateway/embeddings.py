"""POST /v1/embeddings"""

import struct
from base64 import b64encode
from typing import Annotated, Literal

import msgspec

from llm_instances.connection import Connection
from llm_instances.embeddings import embed
from llm_instances.usage.ledger import cost_header
from llm_instances.wires.dialect import encode
from turing.core.problems import invalid
from turing.core.web.exchange import Exchange, parse
from turing.core.web.presence import WhileConnected
from turing.gateway import access, losses, routing
from turing.gateway.models import Key
from turing.gateway.paying import KeyPayer
from turing.gateway.request import INSTANCE_HEADER, read_object

MOST_INPUTS = 2048

Text = Annotated[str, msgspec.Meta(min_length=1)]
Tokens = Annotated[list[int], msgspec.Meta(min_length=1)]


class Embedding(msgspec.Struct):
    model: str
    # Tokens alone are one input. LangChain sends several lists of them.
    input: Text | Annotated[list[Text | int | Tokens], msgspec.Meta(min_length=1)]
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: Annotated[int, msgspec.Meta(ge=1)] | None = None
    user: str | None = None

    def inputs(self) -> list[str | list[int]]:
        given = [self.input] if isinstance(self.input, str) else self.input
        if len(set(map(type, given))) > 1:
            raise invalid({"input": ["Expected texts, tokens or lists of tokens, and not a mix."]})
        whole = [each for each in given if not isinstance(each, int)]
        if len(whole) > MOST_INPUTS:
            raise invalid({"input": [f"At most {MOST_INPUTS} can be embedded at once."]})
        return whole or [[token for token in given if isinstance(token, int)]]


_embedding = msgspec.json.Decoder(Embedding)


def unread(raw: bytes) -> losses.Losses:
    given = {name for name, value in read_object(raw).items() if value is not None}
    unknown = sorted(given.difference(Embedding.__struct_fields__))
    return losses.of_names(unknown, "Turing does not pass it on.")


async def serve(exchange: Exchange, key: Key) -> None:
    raw = await exchange.body()
    asked = parse(raw, _embedding)
    access.require_model(key, asked.model)
    lost = unread(raw)
    losses.accept(key, lost)
    with WhileConnected(exchange):
        await _answer(exchange, key, asked, lost)


async def _answer(exchange: Exchange, key: Key, asked: Embedding, lost: losses.Losses) -> None:
    payer = KeyPayer.of(key, asked.user, asked.model, exchange.headers)
    instance_id, vectors = await embedded(asked, key, payer)
    if asked.dimensions not in (None, len(vectors[0])):
        lost |= losses.of_names(["dimensions"], f"The model gave {len(vectors[0])} dimensions.")
        losses.accept(key, lost)
    data = [
        {"object": "embedding", "index": index, "embedding": _spelled(vector, asked)}
        for index, vector in enumerate(vectors)
    ]
    usage = {"prompt_tokens": payer.input_tokens, "total_tokens": payer.input_tokens}
    body = {"object": "list", "data": data, "model": asked.model, "usage": usage}
    headers = losses.header(lost) | payer.headers() | {INSTANCE_HEADER: instance_id}
    await exchange.respond(200, encode(body), headers=headers | cost_header(payer.cost_usd))


async def embedded(asked: Embedding, key: Key, payer: KeyPayer) -> tuple[str, list[list[float]]]:
    inputs = asked.inputs()
    failover = await routing.failover_for(asked.model, direct=key.skips_route(asked.model))
    failover.keep_to(await payer.limits())

    async def attempt(connection: Connection) -> tuple[str, list[list[float]]]:
        vectors = await embed(
            connection, inputs, payer, asked.dimensions, failover.retries, whole=True
        )
        return connection.id, vectors

    return await failover.run(attempt, payer.fall_back)


def _spelled(vector: list[float], asked: Embedding) -> list[float] | str:
    if asked.encoding_format != "base64":
        return vector
    return b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
