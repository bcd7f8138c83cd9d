"""Gemini's side of a conversation, with Google's SDK as the referee of ours."""

import json
import warnings
from functools import cache

from tests.support.provider import Answer, sse
from tests.support.referee import pieces

SUGGESTIONS = '<div class="container"><a href="https://www.google.com/search?q=news">news</a></div>'


@cache
def _types():
    from google.genai import types

    class GenerationConfig(types.GenerationConfig):
        # The SDK sends it here, though this type of its own leaves it out.
        image_config: types.ImageConfig | None = None

    return {
        "contents": types.Content,
        "systemInstruction": types.Content,
        "tools": types.Tool,
        "toolConfig": types.ToolConfig,
        "generationConfig": GenerationConfig,
        "safetySettings": types.SafetySetting,
    }


def check(body):
    types = _types()
    assert body.keys() <= {*types, "cachedContent", "continuationToken", "serviceTier"}
    assert body.get("serviceTier", "flex") in ("flex", "standard", "priority")
    assert body["contents"] and all(turn["parts"] for turn in body["contents"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # an unknown enum value only warns
        for name, kind in types.items():
            value = body.get(name, [])
            for piece in value if isinstance(value, list) else [value]:
                kind.model_validate_json(json.dumps(piece))


def chunk(*parts, finish=None, usage=None, **candidate):
    candidate["content"] = {"role": "model", "parts": list(parts)}
    if finish:
        candidate["finishReason"] = finish
    event = {"candidates": [candidate], "responseId": "reply-1", "modelVersion": "gemini-3.8-flash"}
    if usage:
        event["usageMetadata"] = {
            "promptTokenCount": usage[0],
            "candidatesTokenCount": usage[1],
            "totalTokenCount": sum(usage),
        }
    return event


def reply(*parts, stream, finish="STOP", usage=(10, 5), **candidate):
    if not stream:
        return Answer(chunk(*parts, finish=finish, usage=usage, **candidate))
    last = chunk({"text": ""}, finish=finish, usage=usage, **candidate)
    return sse(*map(chunk, parts), last)


def says(text, *, stream, usage=(10, 5)):
    parts = [{"text": piece} for piece in (pieces(text) if stream else [text]) if piece]
    return reply(*parts, stream=stream, usage=usage)


def calls(*calls, stream, text="", searched=False):
    parts, candidate = [], {}
    if searched:
        search = {"toolType": "GOOGLE_SEARCH_WEB", "id": "search-1"}
        parts += [
            {"toolCall": search | {"args": {"queries": ["news"]}}, "thoughtSignature": "Y2FsbA=="},
            {"toolResponse": search | {"response": {}}, "thoughtSignature": "Zm91bmQ="},
        ]
        candidate["groundingMetadata"] = {
            "webSearchQueries": ["news"],
            "groundingChunks": [{"web": {"uri": "https://example.com/news", "title": "News"}}],
            "searchEntryPoint": {"renderedContent": SUGGESTIONS},
        }
    if text:
        parts.append({"text": text})
    for index, (call_id, name, arguments) in enumerate(calls):
        signature = {} if index else {"thoughtSignature": "c2lnbmVk"}
        parts.append({"functionCall": {"id": call_id, "name": name, "args": arguments}} | signature)
    return reply(*parts, stream=stream, **candidate)


def tool_results(body):
    parts = [part for turn in body["contents"] for part in turn["parts"]]
    answers = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    return [answer.get("output", answer.get("error")) for answer in answers]
