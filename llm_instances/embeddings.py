"""Texts to vectors, with a usage row for each request."""

import asyncio
import math
from dataclasses import replace
from functools import partial
from operator import mul

import msgspec

from capabilities.descriptor import merge
from capabilities.events import Extras, Usage
from capabilities.messages import Json
from llm_instances import transport
from llm_instances.calls import MAX_REPLY_BYTES
from llm_instances.connection import Connection
from llm_instances.embedding_limits import Room, Text, Texts, remember, room_of
from llm_instances.failover import with_retries
from llm_instances.usage.estimates import CHARACTERS_PER_TOKEN, size_of
from llm_instances.usage.meter import Cost, Meter, Metered
from llm_instances.usage.prices import quote
from llm_instances.usage.purchases import InstancePurchase
from llm_instances.wires.base import Call, Embeddings
from llm_instances.wires.errors import ProviderError, from_payload

Vector = list[float]


class EmbeddingPurchase(InstancePurchase):
    operation = "embeddings"

    def __init__(self, connection: Connection, texts: Texts) -> None:
        super().__init__(connection)
        self.texts, self.extras = texts, Extras()

    def worst_usage(self) -> Usage:
        size = sum(
            size_of(t) if isinstance(t, str) else len(t) * CHARACTERS_PER_TOKEN for t in self.texts
        )
        return Usage(size // CHARACTERS_PER_TOKEN + 1)

    def price(self) -> Cost:
        if not self.usage.input_tokens:
            self.usage.input_tokens, self.usage.estimated = self.worst_usage().input_tokens, True
        return quote(self.connection, self.model, self.usage, extras=self.extras)


def can_embed(connection: Connection) -> bool:
    """Whether its protocol can. Only a call shows whether its model can."""
    vendor = connection.vendor
    return bool(vendor.embeddings(connection.endpoint)) and not vendor.script


def texts_per_request(connection: Connection) -> int:
    return room_of(connection, _protocol(connection).most_texts).texts


async def embed(
    connection: Connection,
    texts: Texts,
    payer: Meter,
    dimensions: int | None = None,
    retries: int = 0,
    *,
    may_cut: bool = False,
    is_question: bool = False,
) -> list[Vector]:
    """A vector for each text, in order, from as many requests as the host needs.

    A text that is too long is refused or, if `may_cut`, gets the mean of its pieces' vectors.
    Raises `ProviderError`.
    """
    protocol = _protocol(connection)
    if not (protocol.takes_tokens or all(isinstance(text, str) for text in texts)):
        message = (
            f"“{connection.title}” embeds texts, and not token numbers. In LangChain's "
            "OpenAIEmbeddings, set check_embedding_ctx_length=False."
        )
        raise ProviderError(message, 400, code="tokens_unsupported", retryable=False)
    fields = merge(protocol.keep_whole, protocol.for_questions if is_question else {})

    async def send(batch: Texts) -> list[Vector]:
        call = protocol.build(connection.endpoint.model, batch, dimensions)
        call.body = merge(call.body or {}, fields)
        purchase = EmbeddingPurchase(connection, batch)
        work = partial(with_retries, partial(_fetch, purchase, protocol, call), retries)
        return await Metered(payer, purchase).run(work, to_its_end=True)

    known = room = room_of(connection, protocol.most_texts)
    # The pieces still to send, and those that have their vectors, by the place of their text.
    waiting = _cut(list(enumerate(texts)), room) if may_cut else list(enumerate(texts))
    done: list[list[tuple[int, Vector]]] = [[] for _ in texts]
    while waiting:
        batch = [piece for _, piece in waiting[: room.texts]]
        try:
            vectors = await send(batch)
        except ProviderError as error:
            if not (smaller := room.after(error, batch, may_cut=may_cut)):
                raise
            if smaller.characters < room.characters:
                waiting = _cut(waiting, smaller)
            room = smaller
            continue
        for (place, piece), vector in zip(waiting, vectors, strict=False):
            done[place].append((len(piece), vector))
        del waiting[: len(batch)]
    if room != known:
        # Where texts had to be cut, that may be why fewer at a time did not help.
        was_cut = room.characters < known.characters
        remember(connection, replace(room, texts=known.texts) if was_cut else room)
    return list(map(_mean, done))


def _protocol(connection: Connection) -> Embeddings:
    protocol = connection.vendor.embeddings(connection.endpoint)
    if protocol is None or connection.vendor.script:
        message = f"“{connection.title}” speaks a protocol that has no embeddings."
        raise ProviderError(message, 400, code="embeddings_unsupported", retryable=False)
    return protocol


def _cut(texts: list[tuple[int, Text]], room: Room) -> list[tuple[int, Text]]:
    return [(place, piece) for place, text in texts for piece in room.pieces(text)]


def _mean(pieces: list[tuple[int, Vector]]) -> Vector:
    """The direction of a text's pieces together, each counted by its length."""
    if len(pieces) == 1:
        return pieces[0][1]
    weights = [length / (math.hypot(*vector) or 1) for length, vector in pieces]
    columns = zip(*(vector for _, vector in pieces), strict=False)
    return [sum(map(mul, column, weights)) for column in columns]


async def fetch_paid(purchase: InstancePurchase, call: Call) -> Json:
    """Make a call whose reply is one object, and note whether it may be charged for."""
    if purchase.abandoned:
        raise asyncio.CancelledError
    async with transport.Response(purchase.connection, call) as response:
        purchase.billable = True  # the work is done, whatever becomes of the reply
        body = transport.decode(await response.read(MAX_REPLY_BYTES), call)
    if body.get("error"):
        purchase.billable = None
        raise from_payload(body)
    return body


async def _fetch(purchase: EmbeddingPurchase, protocol: Embeddings, call: Call) -> list[Vector]:
    body = await fetch_paid(purchase, call)
    try:
        vectors, tokens = msgspec.convert(protocol.read(body), tuple[list[list[float]], int | None])
        purchase.usage.input_tokens = max(tokens or 0, 0)
        purchase.extras.counts = protocol.unknown(body)
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError):
        vectors = []
    if len(vectors) != len(purchase.texts) or len(set(map(len, vectors))) != 1 or not vectors[0]:
        message = "The reply does not hold a vector for each text. Is it an embedding model?"
        raise ProviderError(message, code="unreadable_reply", retryable=False)
    return vectors
