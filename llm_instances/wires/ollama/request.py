"""Build an Ollama chat request."""

from collections.abc import Iterator, Sequence

from pybase64 import b64encode_as_string

from capabilities.messages import File, Json, Message, Text, ToolResult
from capabilities.plan import Request
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import declaration, given, result_text
from llm_instances.wires.inline_tools import in_prompt


def build(request: Request) -> Call:
    request = in_prompt(request)
    sampling = request.plan.sampling
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages += [sent for message in request.messages for sent in _messages(message)]
    body: Json = {
        "model": request.plan.target.model,
        "messages": messages,
        "stream": request.stream,
        # Otherwise Ollama makes room by forgetting the start of the prompt, and does not say so.
        "truncate": False,
        "shift": False,
        "options": given(
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            num_predict=sampling.max_output_tokens,
            stop=list(sampling.stop) or None,
        ),
    }
    # There is no tool choice, so "none" is kept by offering nothing.
    if request.tools and request.tool_choice.mode != "none":
        body["tools"] = [declaration(tool) for tool in request.tools]
    return Call("/api/chat", body)


def _messages(message: Message) -> Iterator[Json]:
    if message.role == "assistant":
        # Nothing in a reply is opaque, so the message's own parts are its echo.
        calls = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
        yield given(
            role="assistant",
            content=message.text,
            thinking=message.reasoning or None,
            tool_calls=calls or None,
        )
        return
    for part in message.parts:
        if isinstance(part, ToolResult):
            yield given(
                role="tool",
                content=result_text(part),
                images=_images(part.files),
                tool_name=part.name,
                tool_call_id=part.call_id,
            )
    text = "\n\n".join(part.text for part in message.parts if isinstance(part, Text))
    images = _images([part for part in message.parts if isinstance(part, File)])
    if text or images:
        yield given(role="user", content=text, images=images)


def _images(files: Sequence[File]) -> list[str] | None:
    return [b64encode_as_string(file.data) for file in files] or None
