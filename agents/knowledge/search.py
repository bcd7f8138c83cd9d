"""Search a knowledge base by words and, if it has an embedding instance, by meaning."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Count, Q, Sum

from agents.knowledge import pgvector, versions
from agents.knowledge.models import Document, KnowledgeBase, Passage
from agents.knowledge.ranking import by_words
from llm_instances import blocking
from llm_instances.connection import Connection
from llm_instances.embeddings import embed
from llm_instances.reranking import rerank
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import ProviderError
from turing.core import db
from turing.core.problems import Problem

T = TypeVar("T")

LONGEST_QUESTION = 2000
USUAL_RESULTS, MOST_RESULTS = 5, 20
EMBEDDING_SECONDS = 20  # and as long to rerank
RERANKED = 30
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
    reranked: bool = False
    # What the search could not use, in sentences for people and models.
    notes: list[str] = field(default_factory=list)


class Models(NamedTuple):
    """A knowledge base's instances, usable without the database."""

    embedder: Connection | None = None
    reranker: Connection | None = None

    @classmethod
    def of(cls, base: KnowledgeBase) -> "Models":
        instances = base.embedding_instance, base.rerank_instance
        return cls(*(instance.connection() if instance else None for instance in instances))


async def search(
    base: KnowledgeBase,
    models: Models,
    question: str,
    limit: int,
    payer: Payer,
    mask: Callable[[str], str] = str,
) -> SearchResults:
    """Find the passages that best answer a question.

    Whatever the models are sent goes through `mask`.
    """
    found = SearchResults()
    counts, hidden = await db.run(partial(_survey, base))
    if not counts["searchable"]:
        found.notes.append("No document can be searched yet.")
        return found
    if waiting := counts["waiting"] + len(hidden):
        found.notes.append(f"Documents that are not indexed yet were left out: {waiting}.")
    if models.embedder and (bare := counts["searchable"] - counts["embedded"]):
        found.notes.append(
            f"Documents with no embeddings were searched by full text alone: {bare}."
        )
    sizes = counts["passages"], counts["words"]
    # The words are looked up while the question is embedded.
    by_text = db.submit(partial(by_words, base, question, DEPTH, *sizes, hidden))
    by_vector: list[int] = []
    if models.embedder and (why := await _why_not(models.embedder, payer)):
        found.notes.append(f"Only full text was searched. {why}")
    elif models.embedder and counts["embedded"]:
        asking = partial(embed, models.embedder, may_cut=True, is_question=True)
        try:
            [vector] = await _ask(models.embedder, partial(asking, [mask(question)], payer))
        except ProviderError as error:
            found.notes.append(f"Only full text was searched, as embedding failed: {error.message}")
        else:
            by_vector = await db.run(partial(_by_meaning, found, base, vector, hidden))
    ids = _fused(await asyncio.wrap_future(by_text), by_vector)
    found.results = await db.run(partial(_hits, ids[: RERANKED if models.reranker else limit]))
    if models.reranker and len(found.results) > 1:
        if why := await _rerank(found, models.reranker, question, payer, mask):
            found.notes.append(f"The passages were not reranked. {why}")
        del found.results[limit:]
    return found


def search_as(user: User, base: KnowledgeBase, question: str, limit: int) -> SearchResults:
    payer = Payer(source="knowledge", team_id=str(base.team_id), user_id=str(user.pk))
    return blocking.run(search(base, Models.of(base), question, limit, payer))


def _survey(base: KnowledgeBase) -> tuple[dict[str, int], list[UUID]]:
    """Counts of the base's documents, and the ids of those that are held back."""
    counts = Document.objects.filter(base=base).aggregate(
        searchable=Count("pk", filter=Q(passage_count__gt=0)),
        waiting=Count("pk", filter=Q(passage_count=0, failure="")),
        embedded=Count("pk", filter=Q(space=base.space)),
        replacing=Count("pk", filter=Q(replaces=True)),
        passages=Sum("passage_count", default=0),
        words=Sum("word_count", default=0),
    )
    hidden = versions.held_back(base.pk) if counts["replacing"] else []
    counts["searchable"] -= len(hidden)
    return counts, hidden


async def _why_not(connection: Connection, payer: Payer) -> str:
    return (await payer.limits()).why_not(connection.id, connection.title)


async def _ask(connection: Connection, call: Callable[[], Awaitable[T]]) -> T:
    if not connection.enabled:
        raise ProviderError(f"“{connection.title}” is disabled.")
    try:
        async with asyncio.timeout(EMBEDDING_SECONDS):
            return await call()
    except TimeoutError:
        raise ProviderError(
            f"“{connection.title}” took over {EMBEDDING_SECONDS} seconds."
        ) from None


async def _rerank(
    found: SearchResults,
    reranker: Connection,
    question: str,
    payer: Payer,
    mask: Callable[[str], str],
) -> str:
    """Put the results in the reranker's order, or return why they are not."""
    if why := await _why_not(reranker, payer):
        return why
    # The passages go first, so that a value of theirs is also known in the question.
    plain = [*(hit.text for hit in found.results), question]
    *texts, question = await asyncio.to_thread(lambda: list(map(mask, plain)))
    try:
        order = await _ask(reranker, partial(rerank, reranker, question, texts, payer))
    except ProviderError as error:
        return error.message
    except Problem as refusal:  # a budget's
        return refusal.detail
    found.results, found.reranked = [found.results[index] for index in order], True
    return ""


def _by_meaning(
    found: SearchResults, base: KnowledgeBase, vector: list[float], hidden: list[UUID]
) -> list[int]:
    try:
        ranking = pgvector.nearest(base.pk, vector, DEPTH, hidden)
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
    elif passage.place:
        title = f"{title}, {passage.place}"
    return Hit(str(document.pk), title, page, url, passage.text)
