"""Index the documents that name this job. Each shows by its own rows how far it has come."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet, Sum

from agents.documents import UnreadableDocument
from agents.knowledge import index, pgvector, versions
from agents.knowledge.masking import mask_for
from agents.knowledge.models import Document, KnowledgeBase, Passage, VectorBlock
from agents.knowledge.reading import read
from agents.knowledge.search import RESIZED
from agents.knowledge.uploads import JOB
from llm_instances import blocking
from llm_instances.connection import Connection
from llm_instances.embeddings import embed, texts_per_request
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import ProviderError
from turing.core import db
from turing.core.jobs import JobFailed, Run, Topic, backoff, job
from turing.core.jobs.run import storable

TEXTS_PER_REQUEST = 32
MOST_PASSAGES_IN_MEMORY = 50_000


class _Withdrawn(Exception):
    """The document was deleted, or given to a newer job."""


@job(JOB, title="Index documents", topic=Topic(KnowledgeBase, "knowledgeBaseId"))
def index_documents(run: Run) -> dict[str, int]:
    owed = Document.objects.filter(job=run.job)
    ids = list(owed.values_list("pk", flat=True))
    before, failure = run.job.done, ""
    for done, pk in enumerate(ids, before + 1):
        run.check()
        if document := owed.select_related("base__embedding_instance").filter(pk=pk).first():
            failure = _index(run, document) or failure
        run.save(done=done, total=before + len(ids))
    if failure:
        raise JobFailed(failure)
    return {"documents": before + len(ids)}


@job(
    "knowledge.vectors",
    title="Move stored vectors to pgvector",
    every=timedelta(hours=1),
    only_if=pgvector.is_wanted,
    keep=timedelta(days=1),
)
def move_vectors(run: Run) -> dict[str, int]:
    """For vectors from before an upgrade, or from before the extension arrived."""
    if why := pgvector.enable():
        run.log(f"Vectors stay in memory. {why}")
        return {"bases": 0}
    moved = 0
    for pk in KnowledgeBase.objects.exclude(embedding_instance=None).values_list("pk", flat=True):
        run.check()
        moved += _move(pk)
    return {"bases": moved}


@transaction.atomic
def _move(base_id: UUID) -> bool:
    """Have pgvector search a base, if it can. Not a step of the job, whose lease may be shorter."""
    index.lock(base_id)
    base = KnowledgeBase.objects.filter(pk=base_id).first()
    if not (base and pgvector.fill(base)):
        return False
    pgvector.index_if_large(base_id)
    return True


def _index(run: Run, document: Document) -> str:
    """Index and embed one document. Returns why the file cannot be read, if it cannot."""
    try:
        if document.reads_again or not document.passage_count:
            _read(run, document)
        if instance := document.base.embedding_instance:
            _embed(run, document, instance.connection())
            _move(document.base_id)
        with _step(run, document) as row:
            row.update(job=None, space=document.base.space)
            if document.replaces and versions.replace_earlier(document):
                run.log(f"{document.name} replaced its earlier version.")
    except UnreadableDocument as error:
        with run.step():
            row = Document.objects.filter(pk=document.pk, job=run.job)
            row.update(job=None, reads_again=False, failure=storable(str(error)))
        return f"{document.name}: {error}"
    except _Withdrawn:
        pass
    return ""


def _read(run: Run, document: Document) -> None:
    try:
        drafts, warning = read(document, run.check)
    except UnreadableDocument as error:
        if not document.passage_count:
            raise
        drafts, warning = [], storable(f"It keeps its earlier reading. {error}")
    # All of its passages appear at once. If they are as they were, so are their vectors.
    with _step(run, document) as row:
        had = document.passages.order_by("pk").values_list("page", "place", "text")
        if drafts and [(d.page, d.place, d.text) for d in drafts] != list(had):
            if document.passage_count:
                index.remove(document)
                row.update(space="")
            index.add(document, drafts)
        row.update(warning=warning, reads_again=False)


@contextmanager
def _step(run: Run, document: Document) -> Iterator[QuerySet[Document]]:
    with run.step():
        index.lock(document.base_id)
        row = Document.objects.filter(pk=document.pk, job=run.job)
        if not row.exists():
            raise _Withdrawn
        yield row


def _embed(run: Run, document: Document, connection: Connection) -> None:
    from agents.knowledge.vectors import packed  # slow to import

    if not connection.enabled:
        raise JobFailed(f"The embedding instance “{connection.title}” is disabled.")
    space = document.base.space
    passages = Passage.objects.filter(document=document).order_by("pk")
    if why := pgvector.enable():
        _require_room(document, passages.count(), why)
    blocks = VectorBlock.objects.filter(document=document, space=space).order_by("pk")
    saved = blocks.values_list("passage_ids", flat=True).last()
    rest = list(passages.filter(pk__gt=saved[-1] if saved else 0).values_list("pk", "text"))
    if mask := mask_for(document.base):
        rest = [(pk, mask(text)) for pk, text in rest]
    team_id = str(document.base.team_id)
    payer = Payer(source="knowledge", team_id=team_id, user_id=str(run.job.started_by_id or ""))

    def save(ids: list[int], vectors: bytes) -> None:
        with _step(run, document):
            block = blocks.create(document=document, space=space, passage_ids=ids, vectors=vectors)
            try:
                pgvector.add(document.base_id, block)
            except ValueError:
                raise JobFailed(f"It cannot be embedded: {RESIZED}") from None
            run.save()
            backoff.reset(run)

    async def embed_rest() -> None:
        while rest:
            run.check()
            # No more than one request holds, so that whatever is paid for is saved.
            batch = dict(rest[: min(TEXTS_PER_REQUEST, texts_per_request(connection))])
            del rest[: len(batch)]
            vectors = await embed(connection, list(batch.values()), payer, may_cut=True)
            await db.run(partial(save, list(batch), packed(vectors)))

    try:
        blocking.run(embed_rest())
    except ProviderError as error:
        backoff.retry_or_fail(run, error, f"“{connection.title}” could not embed: {error}")


def _require_room(document: Document, passages: int, why_in_memory: str) -> None:
    others = document.base.documents.filter(space=document.base.space).exclude(pk=document.pk)
    if document.replaces:
        others = others.exclude(pk__in=versions.named(document.base_id, document.name))
    embedded = others.aggregate(count=Sum("passage_count", default=0))["count"]
    if embedded + passages > MOST_PASSAGES_IN_MEMORY:
        raise JobFailed(
            f"Without pgvector, a knowledge base embeds at most {MOST_PASSAGES_IN_MEMORY:,} "
            f"passages. {why_in_memory}"
        )
