"""Gemini's embedContent and batchEmbedContents, on any instance that embeds."""

from typing import Annotated

from msgspec import Meta

from capabilities.messages import Json
from llm_instances.wires.dialect import BadRequest
from llm_instances.wires.fields import objects, optional, required
from llm_instances.wires.gemini.inbound.spelling import camel_case
from llm_instances.wires.tracking import consume, track
from turing.core.web.exchange import Exchange
from turing.gateway import access, embeddings, losses
from turing.gateway.models import Key
from turing.gateway.request import read_object, reading


async def serve(exchange: Exchange, key: Key, model: str, *, is_batch: bool) -> None:
    access.require_model(key, model)
    body = read_object(await exchange.body())
    with reading:
        asked, lost = read(body if is_batch else {"requests": [body]}, model)
    await (_Batch if is_batch else _Single)(exchange, key, asked, lost).serve()


class _Batch(embeddings.EmbeddingRequest):
    length_field = "outputDimensionality"

    def reply(self, vectors: list[list[float]]) -> Json:
        usage = {"promptTokenCount": self.payer.input_tokens}
        return {"embeddings": [{"values": vector} for vector in vectors], "usageMetadata": usage}


class _Single(_Batch):
    def reply(self, vectors: list[list[float]]) -> Json:
        batch = super().reply(vectors)
        return {"embedding": batch.pop("embeddings")[0]} | batch


def read(body: Json, model: str) -> tuple[embeddings.Embedding, losses.Losses]:
    tracked = track(camel_case(body), "", [])
    texts, sizes = [], set()
    for request, where in objects(tracked, "requests"):
        consume(request, "model")
        sizes.add(optional(request, "outputDimensionality", Annotated[int, Meta(ge=1)], where))
        content, where = required(request, "content", dict, where), f"{where}content."
        consume(content, "role")
        parts = [required(part, "text", str, at) for part, at in objects(content, "parts", where)]
        if not any(parts):
            raise BadRequest(f"{where}parts: expected some text.")
        texts.append("\n".join(parts))
    if len(sizes) != 1:
        raise BadRequest("requests: expected at least one, and all of one outputDimensionality.")
    unread = sorted({name for _, fields in tracked.ledger for name in fields})
    asked = embeddings.Embedding(model, [*texts], dimensions=sizes.pop())
    return asked, losses.of_names(unread, "Turing does not pass it on.")
