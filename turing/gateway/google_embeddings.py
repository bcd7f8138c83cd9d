"""Gemini's embedContent and batchEmbedContents, on any instance that embeds."""

from typing import Annotated

from msgspec import Meta

from capabilities.messages import Json
from llm_instances.usage.ledger import cost_header
from llm_instances.wires.dialect import BadRequest, encode
from llm_instances.wires.fields import objects, optional, required
from llm_instances.wires.gemini.inbound.spelling import camel_case
from llm_instances.wires.tracking import consume, track
from turing.core.web.exchange import Exchange
from turing.core.web.presence import WhileConnected
from turing.gateway import access, embeddings, losses
from turing.gateway.models import Key
from turing.gateway.paying import KeyPayer
from turing.gateway.request import INSTANCE_HEADER, read_object, reading


async def serve(exchange: Exchange, key: Key, model: str, *, is_batch: bool) -> None:
    access.require_model(key, model)
    body = read_object(await exchange.body())
    with reading:
        asked, lost = read(body if is_batch else {"requests": [body]}, model)
    losses.accept(key, lost)
    payer = KeyPayer.of(key, None, model, exchange.headers)
    with WhileConnected(exchange):
        instance_id, vectors = await embeddings.embedded(asked, key, payer)
        if asked.dimensions not in (None, len(vectors[0])):
            why = f"The model gave {len(vectors[0])} dimensions."
            lost |= losses.of_names(["outputDimensionality"], why)
            losses.accept(key, lost)
        made = [{"values": vector} for vector in vectors]
        reply: Json = {"embeddings": made} if is_batch else {"embedding": made[0]}
        reply["usageMetadata"] = {"promptTokenCount": payer.input_tokens}
        headers = losses.header(lost) | payer.headers() | {INSTANCE_HEADER: instance_id}
        await exchange.respond(200, encode(reply), headers=headers | cost_header(payer.cost_usd))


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
