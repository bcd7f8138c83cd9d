"""Search a knowledge base by words and, if it has an embedding instance, by meaning."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Count, Q, Sum

from agents.knowledge import pgvector
from agents.knowledge.models import Document, KnowledgeBase, Passage
from agents.knowledge.ranking import by_words
from llm_instances import blocking
from llm_instances.connection import Connection
from llm_instances.embeddings import embed
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import ProviderError
from turing.core import db

LONGEST_QUESTION = 2000
USUAL_RESULTS, MOST_RESULTS = 5, 20
EMBEDDING_SECONDS = 20
# Reciprocal rank fusion: how much of each ranking counts, and its customary constant.
DEPTH, FUSION = 50, 60
RESIZED = "the model's vectors have changed in size. Clear the embedding instance and set it again."


@dataclass(frozen=True)
class Hit:
    document_id: str
    title: str
    page: int | None
    url: str
    text: str


@dataclass
class SearchResults:
    results: list[Hit] = field(default_factory=list)
    method: str = "full_text"
    # What the search could not use, in sentences for people and models.
    notes: list[str] = field(default_factory=list)


def embedder(base: KnowledgeBase) -> Connection | None:
    return base.embedding_instance.connection() if base.embedding_instance else None


async def search(
    base: KnowledgeBase,
    connection: Connection | None,
    question: str,
    limit: int,
    payer: Payer,
    masked: str = "",
) -> SearchResults:
    """Find the passages that best answer a question. `connection` is the base's `embedder`.

    The embedder is sent `masked` in place of the question, if that is given.
    """
    found = SearchResults()
    counts = await db.run(partial(_count_documents, base))
    if not counts["searchable"]:
        found.notes.append("No document can be searched yet.")
        return found
    if waiting := counts["waiting"]:
        found.notes.append(f"Documents that are not indexed yet were left out: {waiting}.")
    vector = None
    if connection and (bare := counts["searchable"] - counts["embedded"]):
        found.notes.append(
            f"Documents with no embeddings were searched by full text alone: {bare}."
        )
    if connection and (why := (await payer.limits()).why_not(connection.id, connection.title)):
        found.notes.append(f"Only full text was searched. {why}")
    elif connection and counts["embedded"]:
        try:
            vector = await _vector(connection, masked or question, payer)
        except ProviderError as error:
            found.notes.append(f"Only full text was searched, as embedding failed: {error.message}")

    def look_up() -> None:
        by_text = by_words(base, question, DEPTH, counts["passages"], counts["words"])
        by_vector = _by_meaning(found, base, vector) if vector else []
        found.results = _hits(_fused(by_text, by_vector)[:limit])

    await db.run(look_up)
    return found


def search_as(user: User, base: KnowledgeBase, question: str, limit: int) -> SearchResults:
    payer = Payer(source="knowledge", team_id=str(base.team_id), user_id=str(user.pk))
    return blocking.run(search(base, embedder(base), question, limit, payer))


def _count_documents(base: KnowledgeBase) -> dict[str, int]:
    return Document.objects.filter(base=base).aggregate(
        searchable=Count("pk", filter=Q(passage_count__gt=0)),
        waiting=Count("pk", filter=Q(passage_count=0, failure="")),
        embedded=Count("pk", filter=Q(space=base.space)),
        passages=Sum("passage_count", default=0),
        words=Sum("word_count", default=0),
    )


async def _vector(connection: Connection, question: str, payer: Payer) -> list[float]:
    if not connection.enabled:
        raise ProviderError(f"“{connection.title}” is disabled.")
    try:
        async with asyncio.timeout(EMBEDDING_SECONDS):
            return (await embed(connection, [question], payer))[0]
    except TimeoutError:
        raise ProviderError(
            f"“{connection.title}” took over {EMBEDDING_SECONDS} seconds."
        ) from None


def _by_meaning(found: SearchResults, base: KnowledgeBase, vector: list[float]) -> list[int]:
    try:
        ranking = pgvector.nearest(base.pk, vector, DEPTH, [])
        if ranking is None:
            from agents.knowledge.vectors import by_meaning  # slow to import

            ranking = by_meaning(base, vector, DEPTH)
    except ValueError:
        found.notes.append(f"Only full text was searched: {RESIZED}")
        return []
    found.method = "hybrid"
    return ranking


def _fused(*rankings: list[int]) -> list[int]:
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for place, pk in enumerate(ranking, 1):
            scores[pk] += 1 / (FUSION + place)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _hits(ids: list[int]) -> list[Hit]:
    passages = Passage.objects.select_related("document").defer("terms").in_bulk(ids)
    return [_hit(passages[pk]) for pk in ids if pk in passages]


def _hit(passage: Passage) -> Hit:
    document, page = passage.document, passage.page
    title, url = document.name, settings.PUBLIC_URL + document.get_absolute_url()
    if page:
        title, url = f"{title}, page {page}", f"{url}#page={page}"
    return Hit(str(document.pk), title, page, url, passage.text)
