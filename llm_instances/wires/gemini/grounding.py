"""What Google's own tools did and found, and the parts of the answer that rest on it."""

from collections.abc import Callable, Collection, Iterator

import msgspec

from capabilities.catalog.gemini.vertex import SEARCH_RATES
from capabilities.messages import Citation, Json, Source, ToolCall, ToolResult

_FUNCTIONS = {
    "GOOGLE_SEARCH_WEB": "web_search",
    "GOOGLE_SEARCH_IMAGE": "web_search",
    "URL_CONTEXT": "web_fetch",
    "FILE_SEARCH": "file_search",
    "GOOGLE_MAPS": "maps",
}
_SEARCHES = {"gemini-google-search", *SEARCH_RATES}


class Grounding:
    """Gathers a reply's metadata, which a stream may spread over several events."""

    def __init__(self) -> None:
        self.queries: list[str] = []
        self.retrievals: list[str] = []  # the queries of a project's own stores
        self.chunks: list[Json] = []
        self.supports: list[Json] = []
        self.recitations: list[Json] = []
        self.fetched: dict[str, bool] = {}  # by URL, whether it could be read
        self.suggestions = ""

    def read(self, candidate: Json) -> None:
        if metadata := candidate.get("groundingMetadata"):
            asked = filter(None, metadata.get("webSearchQueries", ()))
            self.queries = list(dict.fromkeys([*self.queries, *asked]))
            self.retrievals += metadata.get("retrievalQueries", ())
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
        """The sources of one kind: "web", "maps" or "retrievedContext"."""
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


class BuiltIns:
    """Reads the calls and results of Google's own tools from a reply's parts."""

    def __init__(self, call_id: Callable[[str | None], str], active: Collection[str]) -> None:
        self.call_id, self.active = call_id, active
        self.mcp_calls: dict[str | None, ToolCall] = {}  # by Google's ids
        self.waiting: list[ToolCall] = []

    def read(self, part: Json) -> ToolCall | ToolResult | None:
        if call := part.get("toolCall"):
            kind = call.get("toolType", "tool")
            if "gemini-mcp" in self.active and kind not in _FUNCTIONS:
                made = self.mcp_calls[call.get("id")] = self._call(
                    "remote_mcp", call.get("args") or {}, call
                )
                made.name = call.get("toolName") or made.name
                return made
            return self._call(_FUNCTIONS.get(kind, kind.lower()), call.get("args") or {}, call)
        if (answer := part.get("toolResponse")) and answer.get("id") in self.mcp_calls:
            self.waiting.remove(made := self.mcp_calls.pop(answer.get("id")))
            said = answer.get("response") or {}
            failed = bool(said.get("isError") or said.get("error"))
            return _result(made, msgspec.json.encode(said).decode(), [], failed)
        if code := part.get("executableCode"):
            # Older models search files by writing a line of code.
            searches = code.get("code", "").startswith("print(file_search.")
            arguments = {"code": code.get("code", ""), "language": code.get("language", "").lower()}
            return self._call("file_search" if searches else "code_execution", arguments, code)
        if outcome := part.get("codeExecutionResult"):
            for run in self.waiting:
                if run.function == "code_execution":
                    self.waiting.remove(run)
                    failed = outcome.get("outcome", "OUTCOME_OK") != "OUTCOME_OK"
                    return _result(run, outcome.get("output", ""), [], failed)
        return None

    def searches(self, grounding: Grounding) -> list[str]:
        """The queries that went to the web. Google lists those of Maps in the same place."""
        maps_alone = "gemini-google-maps" in self.active and _SEARCHES.isdisjoint(self.active)
        return [] if maps_alone else grounding.queries

    def settle(self, grounding: Grounding) -> Iterator[ToolCall | ToolResult]:
        """Yield the results of the calls that are still open.

        Results wait for the reply's end, because only then does Gemini name its sources.
        Without server-side invocations, that is also the only sign of the calls.
        """
        pages, queries = grounding.fetched, self.searches(grounding)
        found = {
            "web_search": grounding.sources("web") if grounding.queries or not pages else [],
            "web_fetch": [Source(url) for url, read in pages.items() if read],
            "file_search": grounding.sources("retrievedContext"),
            "maps": grounding.sources("maps"),
        }
        retrieved = {"queries": grounding.retrievals} if grounding.retrievals else {}
        shown = {call.function for call in self.waiting}
        for function, happened, arguments in (
            ("web_search", queries or found["web_search"], {"queries": queries}),
            ("web_fetch", pages, {"urls": list(pages)}),
            ("file_search", found["file_search"] or retrieved, retrieved),
            ("maps", found["maps"], {} if queries else {"queries": grounding.queries}),
        ):
            if happened and function not in shown:
                yield self._call(function, arguments, {})
        unread = " ".join(f"Could not read {url}." for url, read in pages.items() if not read)
        # Sources belong to the reply as a whole, so each function's last call gets them.
        last = {call.function: call for call in self.waiting}
        for call in self.waiting:
            is_last = last[call.function] is call
            sources = found.get(call.function, []) if is_last else []
            text = unread if is_last and call.function == "web_fetch" else ""
            yield _result(call, text, sources, bool(text) and not sources)

    def _call(self, function: str, arguments: Json, block: Json) -> ToolCall:
        call_id = self.call_id(block.get("id"))
        self.waiting.append(ToolCall(call_id, function, arguments, function, by_provider=True))
        return self.waiting[-1]


def _result(call: ToolCall, text: str, sources: list[Source], failed: bool) -> ToolResult:
    return ToolResult(call.id, call.name, text, sources=sources, is_error=failed, by_provider=True)
