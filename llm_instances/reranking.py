"""Order texts by how well they answer a question, with a usage row for the request."""

from collections.abc import Sequence
from functools import partial

import msgspec

from capabilities.events import Usage
from llm_instances.connection import Connection
from llm_instances.embedding_limits import is_too_long, remember, room_of
from llm_instances.embeddings import fetch_paid
from llm_instances.usage.estimates import CHARACTERS_PER_TOKEN, size_of
from llm_instances.usage.meter import Cost, Meter, Metered
from llm_instances.usage.prices import INPUT, quote
from llm_instances.usage.purchases import InstancePurchase
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.reranking import Scores

MOST_TEXTS = 1000


class RerankPurchase(InstancePurchase):
    operation = "rerank"

    def __init__(self, connection: Connection, question: str, texts: Sequence[str]) -> None:
        super().__init__(connection)
        self.question, self.texts = question, texts

    def worst_usage(self) -> Usage:
        # The model reads the question again with each text.
        size = sum(map(size_of, self.texts)) + size_of(self.question) * len(self.texts)
        return Usage(size // CHARACTERS_PER_TOKEN + 1)

    def worst_price(self, worst: Usage) -> Cost:
        prices = self.connection.prices
        is_by_request = "requestsPerThousand" in prices and INPUT not in prices
        return quote(self.connection, self.model, Usage() if is_by_request else worst)

    def price(self) -> Cost:
        if not self.usage.input_tokens:
            self.usage.input_tokens, self.usage.estimated = self.worst_usage().input_tokens, True
        return self.worst_price(self.usage)


def can_rerank(connection: Connection) -> bool:
    """Whether its host may. Only a call shows whether its model can."""
    return connection.vendor.reranking(connection.endpoint) is not None


async def rerank(
    connection: Connection, question: str, texts: Sequence[str], payer: Meter
) -> list[int]:
    """The texts' indexes, best first. Raises `ProviderError`.

    A text that is too long for the model is sent in pieces, and ranks as the best of them.
    """
    if not (build := connection.vendor.reranking(connection.endpoint)):
        message = f"“{connection.title}” is on a host that does not rerank."
        raise ProviderError(message, 400, code="rerank_unsupported", retryable=False)
    known = room = room_of(connection, MOST_TEXTS)
    while True:
        cut = [(index, piece) for index, text in enumerate(texts) for piece in room.pieces(text)]
        asked, pieces = room.pieces(question)[0], [piece for _, piece in cut]
        purchase = RerankPurchase(connection, asked, pieces)
        work = partial(_fetch, purchase, build(connection.endpoint.model, asked, pieces))
        try:
            order = await Metered(payer, purchase).run(work, to_its_end=True)
        except ProviderError as error:
            if not (is_too_long(error) and (shorter := room.shortened([asked, *pieces]))):
                raise
            room = shorter
        else:
            if room != known:
                remember(connection, room)
            return list(dict.fromkeys(cut[place][0] for place in order))


async def _fetch(purchase: RerankPurchase, call: Call) -> list[int]:
    try:
        reply = msgspec.convert(await fetch_paid(purchase, call), Scores)
    except msgspec.ValidationError:
        reply = Scores()
    purchase.usage.input_tokens = max((reply.usage and reply.usage.total_tokens) or 0, 0)
    scores = {each.index: each.relevance_score for each in reply.results or reply.data}
    indexes = range(len(purchase.texts))
    if scores.keys() != set(indexes):
        message = "The reply does not hold a score for each text. Is it a rerank model?"
        raise ProviderError(message, code="unreadable_reply", retryable=False)
    return sorted(indexes, key=lambda index: -scores[index])
