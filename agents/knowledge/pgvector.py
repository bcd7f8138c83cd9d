"""Search by meaning inside PostgreSQL, where it has the pgvector extension.

`VectorBlock` stays the record, and each knowledge base gets a table that copies it. A table of
its own has that base's dimensions, needs no filter that would cost a small base its recall, and
is dropped at once. One that exists is complete. Whoever writes holds `index.lock`.
"""

import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import DatabaseError, ProgrammingError, connection, transaction

from agents.knowledge.models import Document, KnowledgeBase, VectorBlock

OLDEST_VERSION = (0, 8)  # the first that searches on past rows that were deleted or left out
# A smaller table is compared in full.
INDEXED_FROM = 10_000
# The HNSW graph: each vector's links, and the candidates kept while building and searching.
LINKS, BUILD_WIDTH, SEARCH_WIDTH = 16, 64, 400
# pgvector indexes no longer vector. Those are indexed by their signs, and then compared in full.
MOST_INDEXED_DIMENSIONS = 4000
BLOCKS_PER_QUERY = 200
NOT_ENABLED = "pgvector is not enabled. As a database superuser, run CREATE EXTENSION vector."


def is_wanted() -> bool:
    """Whether this is PostgreSQL, and some knowledge base searches by meaning."""
    embedding = KnowledgeBase.objects.exclude(embedding_instance=None)
    return connection.vendor == "postgresql" and embedding.exists()


def obstacle() -> str:
    """Why vectors are searched in memory, and how to change that. Empty if pgvector is ready."""
    if connection.vendor != "postgresql":
        return "The database is SQLite. Move to PostgreSQL with pgvector."
    found = _one(
        "SELECT installed_version, to_regtype('halfvec') FROM pg_available_extensions"
        " WHERE name = 'vector'"
    )
    if not found:
        return "PostgreSQL lacks the pgvector extension. Install it on the database's server."
    version, is_in_reach = found
    if not version:
        return NOT_ENABLED
    if tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION:
        return f"pgvector {version} is too old. Install 0.8, then: ALTER EXTENSION vector UPDATE;"
    return "" if is_in_reach else "pgvector's schema is not on the database user's search_path."


def shortfall() -> str:
    """What to tell the operator of a PostgreSQL that leaves vectors in memory."""
    if connection.vendor != "postgresql" or not (why := obstacle()):
        return ""
    if why == NOT_ENABLED and _one("SELECT current_setting('is_superuser')")[0] == "on":
        return ""  # the next job enables it
    return f"Vectors are searched in each process's memory, which limits a base's size. {why}"


def enable() -> str:
    """Create the extension if Turing may, and return the `obstacle` that remains."""
    if (why := obstacle()) == NOT_ENABLED:
        with suppress(DatabaseError), transaction.atomic():
            _run("CREATE EXTENSION IF NOT EXISTS vector")
        return obstacle()
    return why


def table_of(base_id: UUID) -> str:
    return f"knowledge_vectors_{base_id.hex}"


def dimensions(base_id: UUID) -> int | None:
    """The length of the vectors in a base's table, or None if it has no table."""
    if connection.vendor != "postgresql":
        return None
    found = _one(
        "SELECT atttypmod FROM pg_attribute"
        " WHERE attrelid = to_regclass(%s) AND attname = 'vector'",
        table_of(base_id),
    )
    return found[0] if found else None


def fill(base: KnowledgeBase) -> bool:
    """Copy a base's stored vectors into a table, unless it has one. Return whether it has now."""
    if dimensions(base.pk):
        return True
    blocks = VectorBlock.objects.filter(document__base=base, space=base.space).order_by("pk")
    if connection.vendor != "postgresql" or not (first := blocks.first()) or enable():
        return False
    table, size = table_of(base.pk), first.dimensions
    # Blocks of several sizes stay in memory, where a search reports them.
    with suppress(ValueError), transaction.atomic():
        drop(base.pk)  # what DROP EXTENSION left of it
        # A parallel build needs more shared memory than a container usually has.
        _run(
            f"CREATE TABLE {table} (passage_id bigint NOT NULL, document_id uuid NOT NULL,"
            f" vector halfvec({size}) NOT NULL) WITH (parallel_workers = 0)"
        )
        if size <= MOST_INDEXED_DIMENSIONS:
            _run(f"ALTER TABLE {table} ALTER vector SET STORAGE PLAIN")
        ids = list(blocks.values_list("pk", flat=True))
        for start in range(0, len(ids), BLOCKS_PER_QUERY):
            some = VectorBlock.objects.filter(pk__in=ids[start : start + BLOCKS_PER_QUERY])
            _copy(table, size, list(some))
        _run(f"CREATE INDEX {table}_document ON {table} (document_id)")
        return True
    return False


def index_if_large(base_id: UUID) -> None:
    """Give a base's table its graph, once comparing every vector has become slow."""
    table = table_of(base_id)
    if not (size := dimensions(base_id)) or _one("SELECT to_regclass(%s)", f"{table}_graph")[0]:
        return
    if _one(f"SELECT 1 FROM {table} OFFSET %s LIMIT 1", INDEXED_FROM - 1):
        key, operators, _ = _indexed("vector", size)
        _run(
            f"CREATE INDEX {table}_graph ON {table} USING hnsw ({key} {operators})"
            f" WITH (m = {LINKS}, ef_construction = {BUILD_WIDTH})"
        )
        _run(f"ANALYZE {table}")


def add(base_id: UUID, block: VectorBlock) -> None:
    """Copy a new block, if its base has a table. `ValueError` if the dimensions differ."""
    if size := dimensions(base_id):
        _copy(table_of(base_id), size, [block])


def remove(document: Document) -> None:
    if dimensions(document.base_id):
        _run(f"DELETE FROM {table_of(document.base_id)} WHERE document_id = %s", document.pk)


def drop(base_id: UUID) -> None:
    if connection.vendor == "postgresql":
        _run(f"DROP TABLE IF EXISTS {table_of(base_id)}")


def nearest(
    base_id: UUID, vector: Sequence[float], limit: int, hidden: Sequence[UUID]
) -> list[int] | None:
    """The nearest passages outside the `hidden` documents, or None if the base has no table.

    `ValueError` if the dimensions differ.
    """
    if not (size := dimensions(base_id)):
        return None
    _require_size(len(vector), size)
    largest = max(map(abs, vector)) or 1  # so that each value fits in two bytes
    key, _, distance = _indexed("vector", size)
    asked = "CAST(%(vector)s AS halfvec)"
    values: dict[str, Any] = {
        "vector": f"[{','.join(f'{value / largest:.5f}' for value in vector)}]",
        "hidden": list(hidden),
        "width": limit if size <= MOST_INDEXED_DIMENSIONS else SEARCH_WIDTH,
        "limit": limit,
    }
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            # The planner misjudges wide rows, so it is told to use the graph where there is one.
            cursor.execute(
                f"SET LOCAL hnsw.ef_search = {SEARCH_WIDTH}; SET LOCAL enable_seqscan = off;"
                " SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL jit = off"
            )
            cursor.execute(
                f"SELECT passage_id FROM (SELECT passage_id, vector FROM {table_of(base_id)}"
                " WHERE document_id <> ALL(CAST(%(hidden)s AS uuid[]))"
                f" ORDER BY {key} {distance} {_indexed(asked, size)[0]} LIMIT %(width)s) AS near"
                f" ORDER BY vector <=> {asked}, passage_id LIMIT %(limit)s",
                values,
            )
            return [pk for (pk,) in cursor.fetchall()]
    except ProgrammingError:
        if dimensions(base_id):
            raise
        return None  # it was dropped meanwhile


def _indexed(vector: str, size: int) -> tuple[str, str, str]:
    """What the graph holds of a vector, its operator class, and its distance operator."""
    if size <= MOST_INDEXED_DIMENSIONS:
        return vector, "halfvec_cosine_ops", "<=>"
    return f"CAST(binary_quantize({vector}) AS bit({size}))", "bit_hamming_ops", "<~>"


def _copy(table: str, size: int, blocks: Iterable[VectorBlock]) -> None:
    import numpy as np  # slow to import

    # A halfvec as COPY takes it: its length, two unused bytes, and big-endian half floats.
    header = struct.pack(">HH", size, 0)
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy,
    ):
        copy.set_types(["int8", "uuid", "bytea"])
        for block in blocks:
            _require_size(block.dimensions, size)
            rows = np.frombuffer(block.vectors, np.int8).reshape(-1, size).astype(">f2")
            for pk, row in zip(block.passage_ids, rows, strict=True):
                copy.write_row((pk, block.document_id, header + row.tobytes()))


def _require_size(given: int, size: int) -> None:
    if given != size:
        raise ValueError(f"Expected {size} dimensions, and not {given}.")


def _run(sql: str, *values: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)


def _one(sql: str, *values: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchone()
