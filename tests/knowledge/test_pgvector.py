"""Vectors in PostgreSQL. On SQLite, only the limit that stands in for it is tried."""

import random

import pytest
from django.db import connection, transaction

from agents.knowledge import index, jobs, pgvector, vectors
from agents.knowledge.models import KnowledgeBase
from tests.knowledge.samples import paragraphs
from tests.support.provider import Answer
from turing.core.jobs import enqueue

LACKING = "PostgreSQL lacks the pgvector extension."


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def postgresql(live):
    if connection.vendor != "postgresql":
        pytest.skip("It needs PostgreSQL")
    if why := pgvector.enable():
        pytest.skip(why)


def rows(base):
    table = pgvector.table_of(KnowledgeBase.objects.get(pk=base.id).pk)
    return sql(f"SELECT count(*) FROM {table}")[0][0]


def test_without_pgvector_a_base_has_a_limit_that_says_how_to_lift_it(hybrid, monkeypatch):
    monkeypatch.setattr(pgvector, "obstacle", lambda: LACKING)
    monkeypatch.setattr(jobs, "MOST_PASSAGES_IN_MEMORY", 1)
    hybrid.add("a.txt", "dog")
    assert f"at most 1 passages. {LACKING}" in hybrid.add("b.txt", "ferry")["error"]
    assert "b.txt" in hybrid.titles("ferry")
    assert hybrid.add("a.txt", "A new dog")["status"] == "ready"


@pytest.mark.heavy
def test_the_table_follows_documents_models_and_the_base(postgresql, hybrid, instance, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_PASSAGES_IN_MEMORY", 1)
    monkeypatch.setattr(pgvector, "INDEXED_FROM", 3)
    monkeypatch.delattr(vectors, "by_meaning")
    added = [hybrid.add(f"{word}.txt", word) for word in ("ferry", "dog", "tax", "the dog tax")]
    pk = KnowledgeBase.objects.get().pk
    assert sql(f"SELECT to_regclass('{pgvector.table_of(pk)}_graph')")[0][0]
    assert hybrid.titles("puppy")[:2] == ["dog.txt", "the dog tax.txt"]

    hybrid.api.delete(f"{hybrid.url}/document/{added[1]['id']}")
    assert (rows(hybrid), hybrid.titles("puppy")[0]) == (3, "the dog tax.txt")
    hybrid.api.patch(f"/api/llm/{instance.pk}", json={"modelName": "other"})
    assert pgvector.dimensions(pk) is None
    hybrid.work()
    assert (rows(hybrid), hybrid.titles("boat")[0]) == (3, "ferry.txt")
    hybrid.api.delete(hybrid.url)
    assert pgvector.dimensions(pk) is None


@pytest.mark.heavy
def test_stored_vectors_move_when_the_extension_arrives(
    postgresql, hybrid, embedder, client, make_user, monkeypatch
):
    page = f"/admin/knowledge/knowledgebase/{hybrid.id}/change/"
    client.force_login(make_user("admin"))
    with monkeypatch.context() as lacking:
        lacking.setattr(pgvector, "obstacle", lambda: LACKING)
        hybrid.add("a.txt", paragraphs(f"n{n}" for n in range(40)))
        hybrid.add("b.txt", "dog")
        assert hybrid.titles("puppy")[0] == "b.txt"
        assert LACKING in client.get(page).text
        assert LACKING in client.get("/admin/home/to-fix/").text
    # The second time, the extension has been dropped, and the table's vectors with it.
    for _ in range(2):
        asked = len(embedder.requests)
        enqueue("knowledge.vectors")
        hybrid.work()
        assert (rows(hybrid), len(embedder.requests)) == (41, asked)
        assert "pgvector" not in client.get(page).text
        sql("DROP EXTENSION vector CASCADE")
        assert hybrid.titles("puppy")[0] == "b.txt"


@pytest.mark.heavy
def test_a_user_who_may_not_create_the_extension_is_told_who_can(postgresql):
    with transaction.atomic():
        sql("DROP EXTENSION vector CASCADE; CREATE ROLE plain; SET LOCAL ROLE plain")
        assert pgvector.enable() == pgvector.NOT_ENABLED
        assert "CREATE EXTENSION vector" in pgvector.shortfall()
        transaction.set_rollback(True)


@pytest.mark.heavy
def test_vectors_of_a_new_size_stop_a_document_with_the_cause(postgresql, hybrid, embedder):
    hybrid.add("a.txt", "dog")
    embedder.answer(Answer({"data": [{"embedding": [1, 2]}]}))
    assert "changed in size" in hybrid.add("b.txt", "ferry")["error"]


@pytest.mark.heavy
@pytest.mark.parametrize("size", [8, 1536, 4000, 4096])
def test_an_index_of_any_size_finds_the_nearest(postgresql, monkeypatch, size):
    monkeypatch.setattr(pgvector, "INDEXED_FROM", 10)
    dice, base = random.Random(size), KnowledgeBase.objects.create(title="Sized")
    stored = [[dice.gauss(0, 1) for _ in range(size)] for _ in range(40)] + [[0] * size]
    with transaction.atomic():
        document = base.documents.create(name="a", digest="a", size=1)
        document.blocks.create(passage_ids=list(range(41)), vectors=vectors.packed(stored))
        assert pgvector.fill(base)
        pgvector.index_if_large(base.pk)
        asked = [value * 1e9 for value in stored[7]]
        assert pgvector.nearest(base.pk, asked, 3, []) == vectors.by_meaning(base, asked, 3)
        assert pgvector.nearest(base.pk, asked, 3, [document.pk]) == []
        graph = f"'{pgvector.table_of(base.pk)}_graph'::regclass"
        assert sql(f"SELECT pg_stat_get_xact_numscans({graph})") == [(2,)]
        index.clear(base)
