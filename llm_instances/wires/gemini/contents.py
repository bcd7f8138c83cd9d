"""A conversation as Gemini's `contents`."""

from collections.abc import Sequence
from itertools import groupby

from pybase64 import b64encode_as_string

from capabilities.messages import Approval, File, Json, Message, Part, Text, ToolCall, ToolResult
from capabilities.target import Abilities
from llm_instances.wires.fields import only

# Gemini 3 wants a signature on a step's first call; this stands in for a call made elsewhere.
PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator"


def split_continuation(messages: Sequence[Message]) -> tuple[Sequence[Message], str]:
    """A paused reply is resumed by sending the request that began it, with the latest token."""
    end = len(messages)
    while end and _token(messages[end - 1]):
        end -= 1
    return messages[:end], _token(messages[-1]) if messages else ""


def contents(messages: Sequence[Message], abilities: Abilities) -> list[Json]:
    turns: list[Json] = []
    calls: list[ToolCall] = []
    said: list[Json] = []
    for from_model, group in groupby(messages, lambda message: message.role == "assistant"):
        run = list(group)
        if from_model:
            calls = [call for message in run for call in message.calls]
            said = [part for message in run for part in _model_parts(message)]
            if abilities.reasoning == "effort" or not run[-1].echo:
                _sign_first_call(said)
            turns.append({"role": "model", "parts": said})
            continue
        parts = [part for message in run for part in message.parts]
        # Function responses get a turn to themselves, which must match the calls one for one.
        turns.append({"role": "user", "parts": _responses(parts, calls, said)})
        turns.append({"role": "user", "parts": _user_parts(parts, calls)})
    return [turn for turn in turns if turn["parts"]]


def _token(message: Message) -> str:
    token: str = message.echo.extra.get("continuationToken", "") if message.echo else ""
    return token


def _model_parts(message: Message) -> list[Json]:
    if message.echo:
        return [part for part in message.echo.items if part]
    return [
        {"functionCall": {"id": part.id, "name": part.name, "args": part.arguments}}
        if isinstance(part, ToolCall)
        else {"text": part.text}
        for part in message.parts
        if isinstance(part, ToolCall | Text)
    ]


def _sign_first_call(parts: list[Json]) -> None:
    for index, part in enumerate(parts):
        if "functionCall" in part:
            parts[index] = {"thoughtSignature": PLACEHOLDER_SIGNATURE} | part
            return


def _responses(parts: list[Part], calls: list[ToolCall], said: list[Json]) -> list[Json]:
    """In the order of the calls, because those without an id are paired by name and place."""
    results = {part.call_id: part for part in parts if isinstance(part, ToolResult)}
    refused = {part.call_id for part in parts if isinstance(part, Approval) and not part.approved}
    made = [part["functionCall"] for part in said if "functionCall" in part]
    responses = []
    for call, as_made in zip(calls, made, strict=False):
        if call.id in results:
            response = _response(call, results[call.id], approved=call.id not in refused)
        elif call.id in refused:
            response = {"response": {"error": "A person declined this action."}}
        else:
            continue
        identity = only(as_made, "id", "name")
        responses.append({"functionResponse": identity | response})
    return responses


def _response(call: ToolCall, result: ToolResult, *, approved: bool) -> Json:
    outcome: Json = {"error" if result.is_error else "output": result.text}
    if call.function != "computer_use":
        if result.sources:
            outcome["sources"] = [
                {"url": source.url, "title": source.title, "text": source.text}
                for source in result.sources
            ]
        return {"response": outcome}
    # The model refuses a browser action's result that does not say which page it ended on.
    outcome["url"] = result.sources[0].url if result.sources else "about:blank"
    if call.caution and approved:
        outcome["safety_acknowledgement"] = "true"
    screenshots = {"parts": [_file(file) for file in result.files]} if result.files else {}
    return {"response": outcome, **screenshots}


def _user_parts(parts: list[Part], calls: list[ToolCall]) -> list[Json]:
    actions = {call.id for call in calls if call.function == "computer_use"}
    sent: list[Json] = []
    for part in parts:
        if isinstance(part, Text):
            sent.append({"text": part.text})
        elif isinstance(part, File):
            sent.append(_file(part))
        elif isinstance(part, ToolResult) and part.files and part.call_id not in actions:
            # Every model sees an image here; only some see one inside a function response.
            sent += [{"text": f"Images from {part.name}:"}, *map(_file, part.files)]
    return sent


def _file(file: File) -> Json:
    if file.url and not file.data:
        return {"fileData": {"mimeType": file.media_type, "fileUri": file.url}}
    return {"inlineData": {"mimeType": file.media_type, "data": b64encode_as_string(file.data)}}
