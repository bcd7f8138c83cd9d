"""Put a document's passages into the index, and take them out. Both need a transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from agents.knowledge.models import Document, KnowledgeBase, Passage, Term, VectorBlock

BATCH = 900


@dataclass(frozen=True)
class Draft:
    page: int | None
    text: str
    terms: list[str]


def lock(base_id: UUID) -> None:
    """Writers of one knowledge base take turns, since they count the same terms."""
    list(KnowledgeBase.objects.select_for_update(no_key=True).filter(pk=base_id).values("pk"))


def add(document: Document, drafts: Sequence[Draft]) -> None:
    counts = list(Counter(term for draft in drafts for term in set(draft.terms)).items())
    base = Term._meta.get_field("base").get_db_prep_save(document.base_id, connection)
    ids: dict[str, str] = {}
    with connection.cursor() as cursor:
        for start in range(0, len(counts), BATCH):
            batch = counts[start : start + BATCH]
            cursor.execute(
                "INSERT INTO knowledge_term (base_id, text, passage_count)"
                f" VALUES {', '.join(['(%s, %s, %s)'] * len(batch))}"
                " ON CONFLICT (base_id, text) DO UPDATE"
                " SET passage_count = knowledge_term.passage_count + excluded.passage_count"
                " RETURNING text, id",
                [value for term, count in batch for value in (base, term, count)],
            )
            ids |= {text: str(pk) for text, pk in cursor.fetchall()}
    rows = [
        Passage(
            document_id=document.pk,
            page=draft.page,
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
    held = passages.values_list("terms", flat=True)
    counts = Counter(int(term) for terms in held for term in set(terms.split()))
    with connection.cursor() as cursor:
        cursor.executemany(
            "DELETE FROM knowledge_term WHERE id = %s AND passage_count <= %s", list(counts.items())
        )
        cursor.executemany(
            "UPDATE knowledge_term SET passage_count = passage_count - %s WHERE id = %s",
            [(count, pk) for pk, count in counts.items()],
        )
    passages.delete()
    VectorBlock.objects.filter(document=document).delete()


def clear(base: KnowledgeBase) -> None:
    lock(base.pk)
    Term.objects.filter(base=base).delete()
    Passage.objects.filter(document__base=base).delete()
    VectorBlock.objects.filter(document__base=base).delete()
