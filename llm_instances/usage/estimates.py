"""Token counts for calls whose provider never reported them."""

from collections.abc import Iterable, Sequence

import msgspec

from capabilities.events import Reply
from capabilities.messages import (
    File,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from capabilities.plan import Request
from llm_instances.wires.fitting.attachments import fit_attachments

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_IMAGE = 1000
TOKENS_PER_SECOND = 60


def fill_in(reply: Reply, request: Request, attached: int = 0, unseen_output: int = 0) -> None:
    usage = reply.usage
    if not usage.input_tokens:
        usage.input_tokens, usage.estimated = prompt_tokens(request) + attached, True
    if reply.finish is None or (usage.estimated and not usage.output_tokens):
        written = _tokens(reply.message.parts) * request.choices
        usage.output_tokens = max(usage.output_tokens, written, unseen_output)
        usage.estimated = True


def prompt_tokens(request: Request) -> int:
    if request.unread_bytes:
        return request.unread_bytes // CHARACTERS_PER_TOKEN + (request.stored_tokens or 0)
    if request.plan.container_files == "upload":
        request = fit_attachments(request)
    return count(request.system, request.tools, request.messages)


def count(system: str, tools: Sequence[ToolSpec], messages: Sequence[Message]) -> int:
    preamble = Text(system + msgspec.json.encode([t for t in tools if not t.deferred]).decode())
    return _tokens([preamble, *(part for message in messages for part in message.parts)])


def size_of(text: str) -> int:
    """In UTF-8, since a character that takes more bytes takes more of a token too."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def text_tokens(text: str) -> int:
    return size_of(text) // CHARACTERS_PER_TOKEN + 1


def _tokens(parts: Iterable[Part]) -> int:
    return -(-sum(map(_characters, parts)) // CHARACTERS_PER_TOKEN)


def _characters(part: Part) -> int:
    match part:
        case Text() | Reasoning() | ToolResult():
            return size_of(part.text)
        case ToolCall():
            return len(msgspec.json.encode(part.arguments))
        case File():
            return size_of(part.text) or TOKENS_PER_IMAGE * CHARACTERS_PER_TOKEN
    return 0
