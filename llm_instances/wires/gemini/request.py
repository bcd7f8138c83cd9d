"""A neutral request as a generateContent call."""

from collections.abc import Sequence
from itertools import groupby
from urllib.parse import quote

from pybase64 import b64encode_as_string

from capabilities.ask import Sampling
from capabilities.messages import Approval, File, Json, Message, Part, Text, ToolCall, ToolResult
from capabilities.parameters import ORIGINAL_DETAIL
from capabilities.plan import Request
from capabilities.target import Abilities
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.fields import only
from llm_instances.wires.gemini.schemas import gemini_schema

_MODES = {"none": "NONE", "required": "ANY", "named": "ANY"}
# By an image's detail.
RESOLUTIONS = {
    "low": "MEDIA_RESOLUTION_LOW",
    "high": "MEDIA_RESOLUTION_HIGH",
    "original": "MEDIA_RESOLUTION_ULTRA_HIGH",
}
# Gemini 3 wants a signature on a step's first call; this stands in for a call made elsewhere.
PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator"


def model_path(model: str) -> str:
    return f"/models/{quote(model.removeprefix('models/'), safe='@')}"


def generation_path(model: str, stream: bool) -> str:
    return f"{model_path(model)}:{'streamGenerateContent?alt=sse' if stream else 'generateContent'}"


def build(request: Request) -> Call:
    target = request.plan.target
    messages, token = split_continuation(request.messages)
    body: Json = {"contents": contents(messages, target.abilities)}
    if token:
        body["continuationToken"] = token
    if request.system:
        body["systemInstruction"] = {"parts": [{"text": request.system}]}
    if request.tools:
        declarations = [
            {
                "name": tool.name,
                "description": tool.description,
                "parametersJsonSchema": gemini_schema(tool.parameters, request.losses),
            }
            | ({"responseJsonSchema": tool.output_schema} if tool.output_schema else {})
            for tool in request.tools
        ]
        body["tools"] = [{"functionDeclarations": declarations}]
    if config := _tool_config(request):
        body["toolConfig"] = config
    if config := _generation_config(request) | _one_resolution(body["contents"], request):
        body["generationConfig"] = config
    return Call(generation_path(target.model, request.stream), body)


def _tool_config(request: Request) -> Json:
    plan, choice = request.plan, request.tool_choice
    config: Json = {}
    # Gemini refuses a calling mode that has no declared function to apply to.
    if request.tools and choice.mode in _MODES:
        calling: Json = {"mode": _MODES[choice.mode]}
        if choice.mode == "named":
            calling["allowedFunctionNames"] = [choice.name]
        config["functionCallingConfig"] = calling
    elif any(tool.strict for tool in request.tools):  # a forced call is strict already
        config["functionCallingConfig"] = {"mode": "VALIDATED"}
    provider_runs = any("computerUse" not in tool for tool in plan.fragment.body.get("tools", ()))
    # Mixing needs this flag, and just the models that cannot mix refuse it.
    if provider_runs and plan.target.abilities.mixes_native_and_own_tools:
        config["includeServerSideToolInvocations"] = True
    return config


def _generation_config(request: Request) -> Json:
    config = sampling_config(request.plan.sampling)
    # An image model draws unasked. The capability's fragment adds "IMAGE" to this list.
    if "gemini-image-generation" not in request.plan.target.abilities.unsupported:
        config["responseModalities"] = ["TEXT"]
    return config


def _one_resolution(turns: list[Json], request: Request) -> Json:
    """Take the parts' resolutions out for a model before Gemini 3, which has one for them all."""
    if ORIGINAL_DETAIL in request.plan.target.abilities.parameters:
        return {}
    levels = {
        part.pop("mediaResolution", {}).get("level")
        for turn in turns
        for part in turn["parts"]
        if "inlineData" in part or "fileData" in part
    }
    if len(levels) > 1:
        said = f"{request.plan.target.model} looks at all files equally closely."
        request.losses.dropped("detail", said, "Give each the same detail.")
    return given(mediaResolution=levels.pop()) if len(levels) == 1 else {}


def sampling_config(sampling: Sampling) -> Json:
    return given(
        temperature=sampling.temperature,
        topP=sampling.top_p,
        maxOutputTokens=sampling.max_output_tokens,
        stopSequences=list(sampling.stop) or None,
    )


def split_continuation(messages: Sequence[Message]) -> tuple[Sequence[Message], str]:
    """Split off paused replies: return the messages before them, and the latest token."""
    end = len(messages)
    while end and _token(messages[end - 1]):
        end -= 1
    return messages[:end], _token(messages[-1]) if messages else ""


def contents(messages: Sequence[Message], abilities: Abilities) -> list[Json]:
    turns: list[Json] = []
    calls: list[ToolCall] = []
    model_parts: list[Json] = []
    for from_model, group in groupby(messages, lambda message: message.role == "assistant"):
        run = list(group)
        if from_model:
            calls = [call for message in run for call in message.calls]
            model_parts = [part for message in run for part in _model_parts(message)]
            if abilities.reasoning == "effort" or not run[-1].echo:
                _sign_first_call(model_parts)
            turns.append({"role": "model", "parts": model_parts})
            continue
        parts = [part for message in run for part in message.parts]
        # Function responses get a turn to themselves, which must match the calls one for one.
        turns.append({"role": "user", "parts": _responses(parts, calls, model_parts)})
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


def _responses(parts: list[Part], calls: list[ToolCall], model_parts: list[Json]) -> list[Json]:
    """The function responses in call order, since those without an id are paired by place."""
    results = {part.call_id: part for part in parts if isinstance(part, ToolResult)}
    refused = {part.call_id for part in parts if isinstance(part, Approval) and not part.approved}
    made = [part["functionCall"] for part in model_parts if "functionCall" in part]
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
    screenshots = {"parts": [file_part(file) for file in result.files]} if result.files else {}
    return {"response": outcome, **screenshots}


def _user_parts(parts: list[Part], calls: list[ToolCall]) -> list[Json]:
    actions = {call.id for call in calls if call.function == "computer_use"}
    sent: list[Json] = []
    for part in parts:
        if isinstance(part, Text):
            sent.append({"text": part.text})
        elif isinstance(part, File):
            # Its files have no name, and a question may use one.
            title = [] if part.is_image or not part.name else [{"text": f"File {part.name!r}:"}]
            sent += [*title, file_part(part)]
        elif isinstance(part, ToolResult) and part.files and part.call_id not in actions:
            # Every model sees an image here; only some see one inside a function response.
            sent += [{"text": f"Images from {part.name}:"}, *map(file_part, part.files)]
    return sent


def file_part(file: File) -> Json:
    if file.url and not file.data:
        part: Json = {"fileData": {"mimeType": file.media_type, "fileUri": file.url}}
    else:
        part = {"inlineData": {"mimeType": file.media_type, "data": b64encode_as_string(file.data)}}
    return part | {"mediaResolution": {"level": RESOLUTIONS[file.detail]}} if file.detail else part
