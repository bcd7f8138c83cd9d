"""The one question that each database's full-text index is asked."""

from collections.abc import Sequence

from django.db import connection, transaction


def passages_with(term_ids: Sequence[int], limit: int) -> list[int]:
    """The ids of passages that hold all of these terms. No user's text gets this far."""
    ask = _postgresql if connection.vendor == "postgresql" else _sqlite
    return ask(list(map(str, term_ids)), limit)


def _sqlite(terms: list[str], limit: int) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT group_concat(rowid) FROM"
            " (SELECT rowid FROM knowledge_index WHERE knowledge_index MATCH %s LIMIT %s)",
            [" AND ".join(terms), limit],
        )
        ids = cursor.fetchone()[0]
    return list(map(int, ids.split(","))) if ids else []


def _postgresql(terms: list[str], limit: int) -> list[int]:
    with transaction.atomic(), connection.cursor() as cursor:
        # Under a LIMIT the planner would gamble on finding matches early in the table.
        cursor.execute(
            "SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0"
        )
        cursor.execute(
            "SELECT ARRAY(SELECT id FROM knowledge_passage"
            " WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ %s::tsquery LIMIT %s)",
            [" & ".join(terms), limit],
        )
        ids: list[int] = cursor.fetchone()[0]
    return ids
