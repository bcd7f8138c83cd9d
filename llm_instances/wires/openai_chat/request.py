"""Build a Chat Completions request."""

from collections.abc import Container, Iterator, Sequence

import msgspec

from capabilities.messages import File, Json, Message, Part, Text, ToolCall, ToolResult
from capabilities.plan import Request
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import audio_part, declaration, file_url, given, result_text
from llm_instances.wires.custom_tools import custom_names, input_of
from llm_instances.wires.inline_tools import in_prompt


def build(request: Request) -> Call:
    request = in_prompt(request)
    target, sampling = request.plan.target, request.plan.sampling
    messages = [{"role": "system", "content": request.system}] if request.system else []
    custom = custom_names(request.tools)
    messages += [sent for message in request.messages for sent in _messages(message, custom)]
    body = given(
        model=target.model,
        messages=messages,
        temperature=sampling.temperature,
        top_p=sampling.top_p,
        stop=list(sampling.stop) or None,
        **{target.abilities.max_tokens_field: sampling.max_output_tokens},
    )
    if request.stream:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return Call("/chat/completions", body | _tools(request, custom) | _options(request))


def tool_call(call: ToolCall, arguments: str = "") -> Json:
    arguments = arguments or msgspec.json.encode(call.arguments).decode()
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def custom_call(call: ToolCall) -> Json:
    return {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": input_of(call)}}


def _tools(request: Request, custom: Container[str]) -> Json:
    if not request.tools:
        return {}
    fields: Json = {"tools": [declaration(tool) for tool in request.tools]}
    choice = request.tool_choice
    if choice.mode == "named":
        kind = "custom" if choice.name in custom else "function"
        fields["tool_choice"] = {"type": kind, kind: {"name": choice.name}}
    elif choice.mode != "auto":
        fields["tool_choice"] = choice.mode
    return fields


def _options(request: Request) -> Json:
    target, active = request.plan.target, request.plan.active
    fields: Json = {}
    if not any(
        "stored-completions" in keys for keys in (target.lacks, target.abilities.unsupported)
    ):
        fields["store"] = False
    if "prompt-caching" in active:
        if request.cache_key:
            fields["prompt_cache_key"] = request.cache_key
        # Behind a router, Claude still caches only when it is told to.
        if target.model.startswith("anthropic/"):
            ttl = active["prompt-caching"].get("ttl")
            fields["cache_control"] = given(type="ephemeral", ttl=ttl)
    if "safety-identifier" in active and request.user:
        fields["safety_identifier"] = request.user
    return fields


def _messages(message: Message, custom: Container[str]) -> Iterator[Json]:
    if message.role == "assistant":
        yield from message.echo.items if message.echo else _assistant(message, custom)
        return
    shown: list[Part] = []
    for part in message.parts:
        if isinstance(part, ToolResult):
            yield {"role": "tool", "tool_call_id": part.call_id, "content": result_text(part)}
            # A tool message holds only text, so its images follow the last result.
            if part.files:
                shown += [Text(f"Images from the call {part.call_id}:"), *part.files]
        elif isinstance(part, Text | File):
            shown.append(part)
    if shown:
        yield {"role": "system" if message.role == "system" else "user", "content": _content(shown)}


def _assistant(message: Message, custom: Container[str]) -> Iterator[Json]:
    if calls := [custom_call(c) if c.name in custom else tool_call(c) for c in message.calls]:
        yield {"role": "assistant", "content": message.text or None, "tool_calls": calls}
    elif message.text:
        yield {"role": "assistant", "content": message.text}


def _content(parts: Sequence[Part]) -> str | list[Json]:
    # Servers for text-only models may refuse a list.
    if not any(isinstance(part, File) for part in parts):
        return "\n\n".join(part.text for part in parts if isinstance(part, Text))
    return [
        _file(part) if isinstance(part, File) else {"type": "text", "text": part.text}
        for part in parts
        if isinstance(part, Text | File)
    ]


def _file(file: File) -> Json:
    if file.input_key == "audio-input":
        return audio_part(file)
    url = file_url(file)
    if file.is_image:
        return {"type": "image_url", "image_url": given(url=url, detail=file.detail or None)}
    return {"type": "file", "file": {"filename": file.name or "document.pdf", "file_data": url}}
