"""Rank short texts that are in memory against a query."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing

MOST_WORDS = 50
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])")


def best_matches(query: str, entries: Iterable[tuple[str, str]], most: int) -> list[int]:
    """The places of the (title, text) entries that share words with the query, best first."""
    words = re.findall(r"[^\W_]+", _HUMP.sub(" ", query))[:MOST_WORDS]
    if not words:
        return []
    rows = ((n, _HUMP.sub(" ", title), text) for n, (title, text) in enumerate(entries))
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE entry USING fts5(title, text, tokenize=porter)")
        index.executemany("INSERT INTO entry (rowid, title, text) VALUES (?, ?, ?)", rows)
        found = index.execute(
            "SELECT rowid FROM entry(?) ORDER BY bm25(entry, 3, 1) LIMIT ?",
            (" OR ".join(f'"{word}"' for word in words), most),
        )
        return [place for (place,) in found]
