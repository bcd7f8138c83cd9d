"""Where a Responses reply says its text came from."""

import re
from collections.abc import Iterator

from capabilities.messages import Citation, Json

_MARKER = re.compile(r"\[(?:web:)?(\d{1,4})\]")


def annotated(part: Json, offset: int) -> Iterator[Citation]:
    """The citations of a content part that starts at `offset` in the reply's text."""
    for note in part.get("annotations") or ():
        if note.get("url") or note.get("type") == "file_citation":
            edges = (note.get(edge, note.get("index")) for edge in ("start_index", "end_index"))
            start, end = (
                None if edge is None else offset + min(edge, len(part["text"])) for edge in edges
            )
            title = note.get("title") or note.get("filename") or ""
            yield Citation(note.get("url") or "", title, start=start, end=end)


def numbered(text: str, items: list[Json]) -> Iterator[Citation]:
    """Markers such as "[2]", which stand for the entries of a `search_results` item."""
    pages = {
        page.get("id"): page
        for item in items
        if item["type"] == "search_results"
        for page in item.get("results") or ()
    }
    for marker in _MARKER.finditer(text) if pages else ():
        if page := pages.get(int(marker[1])):
            title, quote = page.get("title") or "", page.get("snippet") or ""
            yield Citation(page["url"], title, quote, *marker.span())
