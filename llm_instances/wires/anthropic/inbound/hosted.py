"""What another vendor's own tools did, as the blocks that Claude's would have left."""

from functools import cached_property

from capabilities.messages import Citation, Json, Source, ToolCall, ToolResult
from llm_instances.wires.anthropic.inbound.shapes import CALL_PREFIX, UNSIGNED, every_block
from llm_instances.wires.names import digest

_TOOL_SEARCHES = ("tool_search_tool_bm25", "tool_search_tool_regex")


class HostedTools:
    def __init__(self, body: Json, message_id: str) -> None:
        self.body = body
        self.message_id = message_id
        self.calls: dict[str, ToolCall] = {}
        self.fetches = 0

    def call(self, call: ToolCall) -> Json | None:
        """A call as a `server_tool_use` block, or None if the protocol has no such tool."""
        name = self.tool_search if call.function == "tool_search" else call.function
        if name not in ("web_search", "web_fetch", "code_execution", *_TOOL_SEARCHES):
            return None
        self.calls[call.id] = call
        given = call.arguments
        if call.function == "web_search":
            query = given.get("query") or "; ".join(map(str, given.get("queries") or ()))
            given = {"query": query or given.get("url") or ""}
        block = {"type": "server_tool_use", "id": self.id(call.id), "name": name}
        return block | {"input": given}

    def result(self, result: ToolResult) -> Json | None:
        if (call := self.calls.get(result.call_id)) is None:
            return None
        kind = f"{call.function}_tool_result"
        content: Json | list[Json]
        if call.function == "code_execution":
            content = _output(result)
        elif call.function == "tool_search" and not result.is_error:
            found = [{"type": "tool_reference", "tool_name": name} for name in result.found_tools]
            content = {"type": "tool_search_tool_search_result", "tool_references": found}
        elif result.is_error or (call.function == "web_fetch" and not result.sources):
            content = {"type": f"{kind}_error", "error_code": result.error_code or "unavailable"}
        elif call.function == "web_fetch":
            self.fetches += 1
            content = _page(result.sources[0])
        else:
            content = [_found(source) for source in result.sources]
        return {"type": kind, "tool_use_id": self.id(call.id), "content": content}

    @cached_property
    def tool_search(self) -> str:
        """The name of the client's search for tools, if it has one."""
        kinds = [tool.get("type") or "" for tool in self.body.get("tools") or ()]
        return next((name for name in _TOOL_SEARCHES for k in kinds if k.startswith(name)), "")

    def id(self, call_id: str) -> str:
        return CALL_PREFIX + digest(self.message_id + call_id)

    def citation(self, cited: Citation) -> Json:
        if not cited.url and (place := self.in_document(cited)):
            return place
        return {
            "type": "web_search_result_location",
            "url": cited.url,
            "title": cited.title,
            "cited_text": cited.quote,
            "encrypted_index": UNSIGNED,
        }

    @cached_property
    def documents(self) -> list[Json]:
        found = (b for message in self.body["messages"] for b in every_block(message, "content"))
        return [block for block in found if block["type"] == "document"]

    def in_document(self, cited: Citation) -> Json | None:
        for index, document in enumerate(self.documents):
            title, source = document.get("title"), document["source"]
            place = {"cited_text": cited.quote, "document_index": index, "document_title": title}
            if source["type"] == "text":
                if cited.quote and (start := source["data"].find(cited.quote)) >= 0:
                    span = {"start_char_index": start, "end_char_index": start + len(cited.quote)}
                    return {"type": "char_location", **place, **span}
            elif cited.page and title and title == cited.title:
                pages = {"start_page_number": cited.page, "end_page_number": cited.page + 1}
                return {"type": "page_location", **place, **pages}
        return None


def _found(source: Source) -> Json:
    page = {"url": source.url, "title": source.title or source.url}
    return {"type": "web_search_result", **page, "encrypted_content": UNSIGNED}


def _page(source: Source) -> Json:
    text = {"type": "text", "media_type": "text/plain", "data": source.text}
    document = {"type": "document", "title": source.title, "source": text}
    return {"type": "web_fetch_result", "url": source.url, "content": document}


def _output(result: ToolResult) -> Json:
    return {
        "type": "code_execution_result",
        "stdout": "" if result.is_error else result.text,
        "stderr": result.text if result.is_error else "",
        "return_code": int(result.is_error),
        "content": [],
    }
