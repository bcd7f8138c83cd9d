"""The one question that each database's full-text index is asked."""

from collections.abc import Sequence

from django.db import connection


def passages_with(term_ids: Sequence[int], limit: int, any_of: Sequence[int] = ()) -> list[int]:
    """The ids of passages that hold all of these terms, and one of `any_of` if that is given.

    No user's text gets this far.
    """
    ask, both, either = (
        (_postgresql, " & ", " | ")
        if connection.vendor == "postgresql"
        else (_sqlite, " AND ", " OR ")
    )
    needed = list(map(str, term_ids))
    if any_of:
        needed.append(f"({either.join(map(str, any_of))})")
    return ask(both.join(needed), limit)


def _sqlite(query: str, limit: int) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT group_concat(rowid) FROM"
            " (SELECT rowid FROM knowledge_index WHERE knowledge_index MATCH %s LIMIT %s)",
            [query, limit],
        )
        ids = cursor.fetchone()[0]
    return list(map(int, ids.split(","))) if ids else []


def _postgresql(query: str, limit: int) -> list[int]:
    with connection.cursor() as cursor:
        # Under a LIMIT the planner would gamble on finding matches early in the table.
        # Statements that are sent together are one transaction, and one trip.
        cursor.execute(
            "SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0;"
            " SELECT ARRAY(SELECT id FROM knowledge_passage"
            " WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ %s::tsquery LIMIT %s)",
            [query, limit],
        )
        while cursor.nextset():
            pass
        ids: list[int] = cursor.fetchone()[0]
    return ids
