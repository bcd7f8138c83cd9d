"""The tools that Google runs, as neutral calls and results."""

from collections.abc import Callable, Iterator

from capabilities.messages import Json, Source, ToolCall, ToolResult
from llm_instances.wires.gemini.grounding import Grounding

_FUNCTIONS = {
    "GOOGLE_SEARCH_WEB": "web_search",
    "GOOGLE_SEARCH_IMAGE": "web_search",
    "URL_CONTEXT": "web_fetch",
    "FILE_SEARCH": "file_search",
}


class BuiltIns:
    def __init__(self, call_id: Callable[[str | None], str]) -> None:
        self.call_id = call_id
        self.waiting: list[ToolCall] = []

    def read(self, part: Json) -> ToolCall | ToolResult | None:
        if call := part.get("toolCall"):
            kind = call.get("toolType", "tool")
            return self._call(_FUNCTIONS.get(kind, kind.lower()), call.get("args") or {}, call)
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

    def settle(self, grounding: Grounding) -> Iterator[ToolCall | ToolResult]:
        """Results wait for the reply's end, because only then does Gemini name its sources.

        Without server-side invocations, that is also the only sign of the calls.
        """
        pages = grounding.fetched
        found = {
            "web_search": grounding.sources("web") if grounding.queries or not pages else [],
            "web_fetch": [Source(url) for url, read in pages.items() if read],
            "file_search": grounding.sources("retrievedContext"),
        }
        shown = {call.function for call in self.waiting}
        for function, happened, arguments in (
            (
                "web_search",
                grounding.queries or found["web_search"],
                {"queries": grounding.queries},
            ),
            ("web_fetch", pages, {"urls": list(pages)}),
            ("file_search", found["file_search"], {}),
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
