"""POST /v1/embeddings"""

import struct
from base64 import b64encode
from typing import Annotated, Literal

import msgspec

from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.embeddings import embed
from llm_instances.wires.dialect import encode
from turing.core.problems import invalid
from turing.core.web.exchange import Exchange, parse
from turing.gateway import losses
from turing.gateway.models import Key
from turing.gateway.relay import RelayedRequest
from turing.gateway.request import read_object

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
    await EmbeddingRequest(exchange, key, parse(raw, _embedding), unread(raw)).serve()


class EmbeddingRequest(RelayedRequest):
    length_field = "dimensions"

    def __init__(self, exchange: Exchange, key: Key, asked: Embedding, lost: losses.Losses) -> None:
        super().__init__(exchange, key, asked.model, asked.user)
        self.asked, self.inputs, self.lost = asked, asked.inputs(), lost

    def check(self, connection: Connection) -> None:
        losses.accept(self.key, self.lost)

    async def ask(self, connection: Connection, retries: int) -> bytes:
        length = self.asked.dimensions
        vectors = await embed(connection, self.inputs, self.payer, length, retries)
        if length not in (None, given := len(vectors[0])):
            self.lost |= losses.of_names([self.length_field], f"The model gave {given} dimensions.")
            losses.accept(self.key, self.lost)
        return encode(self.reply(vectors))

    def reply(self, vectors: list[list[float]]) -> Json:
        data = [
            {"object": "embedding", "index": index, "embedding": _spelled(vector, self.asked)}
            for index, vector in enumerate(vectors)
        ]
        usage = dict.fromkeys(("prompt_tokens", "total_tokens"), self.payer.input_tokens)
        return {"object": "list", "data": data, "model": self.model, "usage": usage}


def _spelled(vector: list[float], asked: Embedding) -> list[float] | str:
    if asked.encoding_format != "base64":
        return vector
    return b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
