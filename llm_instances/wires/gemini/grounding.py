"""What Google's own tools found, and the stretches of the answer that rest on it."""

from collections.abc import Iterator

from capabilities.messages import Citation, Json, Source


class Grounding:
    """Gathers a reply's metadata, which a stream may spread over several events."""

    def __init__(self) -> None:
        self.queries: list[str] = []
        self.chunks: list[Json] = []
        self.supports: list[Json] = []
        self.recitations: list[Json] = []
        self.fetched: dict[str, bool] = {}  # by URL, whether it could be read
        self.suggestions = ""

    def read(self, candidate: Json) -> None:
        if metadata := candidate.get("groundingMetadata"):
            asked = filter(None, metadata.get("webSearchQueries", ()))
            self.queries = list(dict.fromkeys([*self.queries, *asked]))
            self.chunks += metadata.get("groundingChunks", ())
            self.supports += metadata.get("groundingSupports", ())
            entry_point = metadata.get("searchEntryPoint", {})
            self.suggestions = entry_point.get("renderedContent", self.suggestions)
        if metadata := candidate.get("urlContextMetadata"):
            for page in metadata.get("urlMetadata", ()):
                status = page.get("urlRetrievalStatus", "")
                self.fetched[page.get("retrievedUrl", "")] = status.endswith("_SUCCESS")
        if metadata := candidate.get("citationMetadata"):
            self.recitations += metadata.get("citationSources") or metadata.get("citations", ())

    def sources(self, kind: str) -> list[Source]:
        """`kind` is "web" or "retrievedContext"."""
        return [_source(chunk) for chunk in self.chunks if kind in chunk]

    def citations(self, parts: list[Json]) -> Iterator[Citation]:
        if not (self.supports or self.recitations):
            return
        answer = _Answer(parts)
        for support in self.supports:
            start, end = answer.locate(support.get("segment", {}))
            for index in support.get("groundingChunkIndices", ()):
                # Google sometimes names a chunk that it did not send.
                if 0 <= index < len(self.chunks):
                    source = _source(self.chunks[index])
                    page = self.chunks[index].get("retrievedContext", {}).get("pageNumber")
                    yield Citation(source.url, source.title, source.text, start, end, page)
        for recited in self.recitations:
            if url := recited.get("uri"):
                yield Citation(url, recited.get("title", ""), "", *answer.locate(recited))


class _Answer:
    """Turns a segment, counted in bytes of one part, into code points of the whole text."""

    def __init__(self, parts: list[Json]) -> None:
        self.text = ""
        self.stretches: dict[int, tuple[int, bytes]] = {}
        for index, part in enumerate(parts):
            if part.get("text") and not part.get("thought"):
                self.stretches[index] = (len(self.text), part["text"].encode())
                self.text += part["text"]
        self.whole = (0, self.text.encode())

    def locate(self, segment: Json) -> tuple[int | None, int | None]:
        first, last = segment.get("startIndex", 0), segment.get("endIndex", 0)
        quoted = segment.get("text", "")
        # A stream has no stable parts, and `partIndex` is often left out: so the quote decides.
        named = self.stretches.get(segment.get("partIndex", 0), self.whole)
        for base, data in (named, self.whole, *self.stretches.values()):
            found = data[first:last].decode(errors="ignore")
            if 0 <= first < last <= len(data) and quoted in ("", found):
                start = base + len(data[:first].decode(errors="ignore"))
                return start, start + len(found)
        start = self.text.find(quoted) if quoted else -1
        return (start, start + len(quoted)) if start >= 0 else (None, None)


def _source(chunk: Json) -> Source:
    found: Json = next(iter(chunk.values()), {})
    title = found.get("title") or found.get("fileSearchStore", "")
    return Source(found.get("uri", ""), title, found.get("text", ""))
