"""The model behind the examples. It knows only what the request tells it, and a few capitals."""

import json
import re

from tests.support.dialects import anthropic, openai_chat, openai_responses
from tests.support.provider import Answer

DIALECTS = {"messages": anthropic, "responses": openai_responses, "completions": openai_chat}
CAPITALS = {"Peru": "Lima", "Kenya": "Nairobi", "Australia": "Sydney"}
NEWS = "The harbour has reopened."
ARGUMENTS = {
    "search_knowledge_ferry": {"query": "first ferry"},
    "search_web": {"query": "news"},
    "refund": {"order": "17"},
    "count_words": {"text": "to be or not"},
}


def answer(seen):
    if order := re.fullmatch(r"/shop.example/orders/(\d+)/refund", seen.path):
        return Answer(f"Order {order[1]} is refunded.", content_type="text/plain")
    if seen.path == "/searx.example/search":
        return Answer({"results": [anthropic.PAGE | {"content": NEWS}]})
    dialect, body = DIALECTS[seen.path.rpartition("/")[2]], seen.json
    stream = body.get("stream", False)
    said = json.dumps(body.get("messages") or body["input"])
    tools = [(tool.get("function") or tool).get("name") for tool in body.get("tools", ())]

    if fact := re.search(r"The first ferry leaves at \w+\.", said):
        return quote(fact[0], body, stream)
    if "search_web" in tools and NEWS in said:
        return dialect.says(f"{NEWS} [1]", stream=stream)
    if any(tools) and (results := dialect.tool_results(body)):
        return dialect.says(re.search(r"^[A-Z].*\.$", results[-1], re.M)[0], stream=stream)
    if country := re.search(r"capital of (\w+)", said):
        return dialect.says(CAPITALS[country[1]], stream=stream)
    if name := next((name for name in tools if name in ARGUMENTS), None):
        return dialect.calls(("call_1", name, ARGUMENTS[name]), stream=stream)
    if any(tool.get("type", "").startswith("web_search") for tool in body.get("tools", ())):
        return search(dialect, stream)
    return dialect.says("I cannot search.", stream=stream)


def search(dialect, stream):
    if dialect is not anthropic:
        return dialect.calls(stream=stream, text=NEWS, searched=True)
    cited = {"type": "web_search_result_location", "cited_text": NEWS, "encrypted_index": "opaque"}
    text = {"type": "text", "text": NEWS, "citations": [cited | anthropic.PAGE]}
    return anthropic.reply(*anthropic.search(), text, stream=stream)


def quote(fact, body, stream):
    """Claude cites a passage only if it came as a search result."""
    passages = [
        inner
        for block in body["messages"][-1]["content"]
        if block["type"] == "tool_result"
        for inner in block["content"]
        if inner["type"] == "search_result"
    ]
    place = {"search_result_index": 0, "start_block_index": 0, "end_block_index": 1}
    cited = {"type": "search_result_location", "cited_text": fact, **place}
    citations = [cited | {"source": p["source"], "title": p["title"]} for p in passages]
    return anthropic.reply({"type": "text", "text": fact, "citations": citations}, stream=stream)
