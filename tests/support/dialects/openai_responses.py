"""Speak the Responses protocol, as a mock provider and as its referee."""

import json
from itertools import count

from tests.support.provider import Answer, sse
from tests.support.referee import pieces, validate

PAGE = {"url": "https://example.com/news", "title": "News"}

_ids = count(1)


def check(body):
    from openai.types.responses import response_create_params as params

    kind = "Streaming" if body.get("stream") else "NonStreaming"
    validate(getattr(params, f"ResponseCreateParams{kind}"), body)


def says(text, *, stream, usage=(10, 5)):
    return answer([message(text)], stream=stream, usage=usage)


def calls(*calls, stream, text="", searched=False):
    items = [web_search()] if searched else []
    if text:
        cited = {"type": "url_citation", "start_index": 0, "end_index": len(text), **PAGE}
        items.append(message(text, [cited] if searched else []))
    items += [function_call(id, name, json.dumps(arguments)) for id, name, arguments in calls]
    return answer(items, stream=stream)


def tool_results(body):
    outputs = [i["output"] for i in body["input"] if i.get("type") == "function_call_output"]
    return [o if isinstance(o, str) else "".join(p.get("text", "") for p in o) for o in outputs]


def item(type, **fields):
    return {"type": type, "id": f"item_{next(_ids)}", **fields}


def message(text, annotations=()):
    part = {"type": "output_text", "text": text, "annotations": list(annotations)}
    return item("message", role="assistant", status="completed", content=[part])


def function_call(call_id, name, arguments, status="completed"):
    return item("function_call", call_id=call_id, name=name, arguments=arguments, status=status)


def reasoning(*summary, **fields):
    parts = [{"type": "summary_text", "text": text} for text in summary]
    return item("reasoning", summary=parts, **fields)


def web_search():
    action = {"type": "search", "query": "news", "sources": [{"type": "url", "url": PAGE["url"]}]}
    return item("web_search_call", status="completed", action=action)


def response(items, usage=(10, 5), **fields):
    if isinstance(usage, tuple):
        usage = {"input_tokens": usage[0], "output_tokens": usage[1], "total_tokens": sum(usage)}
        usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": 0}
    whole = {"id": "resp_1", "object": "response", "model": "gpt-6-luna", "status": "completed"}
    whole |= {"created_at": 1, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return whole | {"output": items, "usage": usage, **fields}


def answer(items, *, stream, **fields):
    return sse(*events(items, **fields)) if stream else Answer(response(items, **fields))


def events(items, **fields):
    final = response(items, **fields)
    opening = response([], usage=None, status="in_progress")
    found = [{"type": "response.created", "response": opening}]
    for index, done in enumerate(items):
        found += [event | {"output_index": index} for event in _item_events(done)]
    found.append({"type": f"response.{final['status']}", "response": final})
    return [event | {"sequence_number": number} for number, event in enumerate(found)]


def _item_events(done):
    empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(done["type"], {})
    yield {"type": "response.output_item.added", "item": done | empty}
    if done["type"] == "message":
        for index, part in enumerate(done["content"]):
            at = {"item_id": done["id"], "content_index": index}
            yield {"type": "response.content_part.added", "part": part | {"text": ""}, **at}
            yield from _deltas("output_text", part["text"], at | {"logprobs": []})
    elif done["type"] == "function_call":
        yield from _deltas("function_call_arguments", done["arguments"], {"item_id": done["id"]})
    for index, part in enumerate(done.get("summary", ())):
        at = {"item_id": done["id"], "summary_index": index}
        yield from _deltas("reasoning_summary_text", part["text"], at)
    yield {"type": "response.output_item.done", "item": done}


def _deltas(kind, text, at):
    return [{"type": f"response.{kind}.delta", "delta": piece, **at} for piece in pieces(text)]
