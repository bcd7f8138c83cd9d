"""Another vendor's searches, fetches and citations, as Gemini tells of its own."""

from collections import defaultdict
from itertools import pairwise

from capabilities.events import Reply
from capabilities.messages import Citation, Json, Source, ToolCall, ToolResult


class GroundingWriter:
    def __init__(self) -> None:
        self.calls: dict[str, ToolCall] = {}
        self.queries: list[str] = []
        self.fetched: dict[str, bool] = {}  # by URL, whether it could be read
        self.chunks: list[Json] = []
        self.places: dict[object, int] = {}  # in `chunks`
        # By a span of the text, in code points, the chunks that it rests on.
        self.supports: defaultdict[tuple[int | None, int | None], list[int]] = defaultdict(list)

    def note(self, event: ToolCall | ToolResult | Citation) -> None:
        if isinstance(event, Citation):
            place = self.place(Source(event.url, event.title, event.quote))
            if place not in (cited := self.supports[event.start, event.end]):
                cited.append(place)
        elif isinstance(event, ToolCall):
            self.calls[event.id] = event
            if event.function == "web_search":
                self.queries += _texts(event.arguments, "queries", "query")
        elif (call := self.calls.get(event.call_id)) and call.function.startswith("web_"):
            for source in event.sources:
                self.place(source)
            if call.function == "web_fetch":
                asked = _texts(call.arguments, "urls", "url")
                self.fetched |= dict.fromkeys(asked, not event.is_error)

    def place(self, source: Source) -> int:
        known_as = source.url or (source.title, source.text)
        if known_as not in self.places:
            self.places[known_as] = len(self.chunks)
            page = {"web": {"uri": source.url, "title": source.title}}
            passage = {"retrievedContext": {"title": source.title, "text": source.text}}
            self.chunks.append(page if source.url else passage)
        return self.places[known_as]

    def metadata(self, text: str, part_index: int, reply: Reply) -> Json:
        """The fields to add to the candidate whose whole answer is `text`."""
        suggestions = reply.details.get("searchSuggestions")
        grounding = _filled(
            webSearchQueries=list(dict.fromkeys(self.queries)),
            groundingChunks=self.chunks,
            groundingSupports=self.supports and self.segments(text, part_index),
            searchEntryPoint=_filled(renderedContent=suggestions),
        )
        pages = [
            {"retrievedUrl": url, "urlRetrievalStatus": f"URL_RETRIEVAL_STATUS_{outcome}"}
            for url, is_read in self.fetched.items()
            for outcome in ["SUCCESS" if is_read else "ERROR"]
        ]
        return _filled(groundingMetadata=grounding, urlContextMetadata=_filled(urlMetadata=pages))

    def segments(self, text: str, part_index: int) -> list[Json]:
        """Gemini counts in bytes. A citation that has no span is for the whole answer."""
        spans = [((start or 0, end or len(text)), it) for (start, end), it in self.supports.items()]
        offsets = {0: 0}
        for before, edge in pairwise(sorted({0, *(edge for span, _ in spans for edge in span)})):
            offsets[edge] = offsets[before] + len(text[before:edge].encode())
        return [
            {
                "segment": {"startIndex": offsets[start], "endIndex": offsets[end]}
                | _filled(text=text[start:end], partIndex=part_index),
                "groundingChunkIndices": cited,
            }
            for (start, end), cited in spans
        ]


def _texts(arguments: Json, several: str, one: str) -> list[str]:
    given = arguments.get(several)
    found = given if isinstance(given, list) else [arguments.get(one)]
    return [text for text in found if isinstance(text, str) and text]


def _filled(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
