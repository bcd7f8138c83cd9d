"""Put a document's passages into the index, and take them out. Both need a transaction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from uuid import UUID

import msgspec
from django.db import connection

from agents.knowledge import pgvector
from agents.knowledge.models import Document, KnowledgeBase, Passage, Term, VectorBlock

BATCH = 900
# A document's counts go in as one JSON object, in words that both databases read alike.
_COUNTS = "(SELECT key, CAST(CAST(value AS text) AS integer) AS times FROM json_each(%s)) AS counts"


@dataclass(frozen=True)
class Draft:
    page: int | None
    text: str
    terms: list[str]
    place: str | None = None


def lock(base_id: UUID) -> None:
    """Lock a knowledge base for the transaction, since its writers count the same terms."""
    list(KnowledgeBase.objects.select_for_update(no_key=True).filter(pk=base_id).values("pk"))


def add(document: Document, drafts: Sequence[Draft]) -> None:
    base = Term._meta.get_field("base").get_db_prep_save(document.base_id, connection)
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO knowledge_term (base_id, text, passage_count)"
            f" SELECT %s, key, times FROM {_COUNTS} ORDER BY key"
            " ON CONFLICT (base_id, text) DO UPDATE"
            " SET passage_count = knowledge_term.passage_count + excluded.passage_count"
            " RETURNING text, CAST(id AS text)",
            [base, _counted(draft.terms for draft in drafts)],
        )
        ids = dict(cursor.fetchall())
    rows = [
        Passage(
            document_id=document.pk,
            page=draft.page,
            place=draft.place,
            text=draft.text,
            terms=" ".join(map(ids.__getitem__, draft.terms)),
        )
        for draft in drafts
    ]
    Passage.objects.bulk_create(rows, batch_size=BATCH)
    Document.objects.filter(pk=document.pk).update(
        passage_count=len(drafts), word_count=sum(len(draft.terms) for draft in drafts)
    )


def remove(document: Document) -> None:
    lock(document.base_id)
    passages = Passage.objects.filter(document=document)
    counts = _counted(map(str.split, passages.values_list("terms", flat=True)))
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE knowledge_term SET passage_count = passage_count - times"
            f" FROM {_COUNTS} WHERE id = CAST(key AS bigint)",
            [counts],
        )
        cursor.execute(
            "DELETE FROM knowledge_term"
            f" WHERE passage_count <= 0 AND id IN (SELECT CAST(key AS bigint) FROM {_COUNTS})",
            [counts],
        )
    passages.delete()
    VectorBlock.objects.filter(document=document).delete()
    pgvector.remove(document)


def clear(base: KnowledgeBase) -> None:
    lock(base.pk)
    Term.objects.filter(base=base).delete()
    Passage.objects.filter(document__base=base).delete()
    VectorBlock.objects.filter(document__base=base).delete()
    pgvector.drop(base.pk)


def _counted(passages: Iterable[list[str]]) -> str:
    """For each term, how many of the passages hold it."""
    return msgspec.json.encode(Counter(chain.from_iterable(map(set, passages)))).decode()
