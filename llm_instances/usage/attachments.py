"""What a prompt's files add to it, which their length in a request does not show."""

import asyncio
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from capabilities.messages import File, Json, ToolResult
from capabilities.plan import Request

# A page's text and its picture. Gemini charges for the picture alone.
TOKENS_PER_PAGE = 3000
TOKENS_PER_GEMINI_PAGE = 600
# Speech at 32 kbit/s and 32 tokens a second, in base64.
CHARACTERS_PER_AUDIO_TOKEN = 170

_HOLDERS = ("messages", "input", "content", "output", "source", "contents", "parts")


@dataclass
class Attachments:
    page_tokens: int = 0
    audio_tokens: int = 0
    has_unseen: bool = False  # something that only the provider can open, so of any size
    pdfs: list[bytes | str] = field(default_factory=list)  # a string is base64


async def measure(request: Request, body: Json) -> Attachments:
    found = _in_body(body) if request.unread_bytes else _in_messages(request)
    if found.pdfs:
        pages = await asyncio.to_thread(lambda: [*map(_pages, found.pdfs)])
        is_gemini = request.plan.target.wire == "gemini"
        found.page_tokens = sum(pages) * (TOKENS_PER_GEMINI_PAGE if is_gemini else TOKENS_PER_PAGE)
        found.has_unseen |= not all(pages)
    return found


def _in_messages(request: Request) -> Attachments:
    found = Attachments()
    if request.plan.fires("pdf-input"):
        parts = (part for message in request.messages for part in message.parts)
        for part in parts:
            for file in part.files if isinstance(part, ToolResult) else (part,):
                if isinstance(file, File) and file.media_type == "application/pdf":
                    found.pdfs.append(file.data)
    return found


def _in_body(body: Json) -> Attachments:
    """Read a body that passes through, in any of the gateway's dialects."""
    found = Attachments(has_unseen="cachedContent" in body)
    for block in _blocks(body):
        match block:
            case (
                {"type": "document", "source": {"type": "base64", "data": str(data)}}
                | {"file_data": str(data)}
                | {"file": {"file_data": str(data)}}
                | {"inlineData": {"mimeType": "application/pdf", "data": str(data)}}
            ):
                found.pdfs.append(data)
            case {"input_audio": {"data": str(data)}}:
                found.audio_tokens += len(data) // CHARACTERS_PER_AUDIO_TOKEN + 1
            case {"inlineData": {"mimeType": str(kind), "data": str(data)}} if "audio/" in kind:
                found.audio_tokens += len(data) // CHARACTERS_PER_AUDIO_TOKEN + 1
            case {"inlineData": dict(file)} | {"fileData": dict(file)}:
                found.has_unseen |= not str(file.get("mimeType")).startswith("image/")
            case {"functionResponse": {"parts": list(parts)}}:
                found.has_unseen |= _in_body({"parts": parts}) != Attachments()
            case {"type": "document", "source": {"type": "url" | "file"}} | {
                "type": "input_file" | "file" | "item_reference" | "video_url" | "audio_url"
            }:
                found.has_unseen = True
    return found


def _blocks(holder: Any) -> Iterator[Json]:
    for name in _HOLDERS:
        if type(inner := holder.get(name)) in (list, dict):
            for block in inner if type(inner) is list else (inner,):
                if type(block) is dict:
                    if name != "source":
                        yield block
                    yield from _blocks(block)


def _pages(pdf: bytes | str) -> int:
    """Zero if they cannot be counted."""
    from pypdf import PdfReader  # slow to import

    try:
        if isinstance(pdf, str):  # Google's SDK writes the alphabet that is safe in URLs
            pdf = b64decode(pdf.rpartition(",")[2].replace("-", "+").replace("_", "/"))
        return len(PdfReader(BytesIO(pdf)).pages)
    except Exception:  # a damaged file makes pypdf raise errors of every kind
        return 0
