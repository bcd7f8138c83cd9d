"""Attachments that a provider's code can open, and that need not fill the prompt as well."""

from collections.abc import Callable
from dataclasses import replace

from msgspec.structs import replace as amend

from capabilities.messages import File, Message
from capabilities.plan import Request

PREVIEW_CHARACTERS = 20_000
# By name, since masking leaves a file no type. Prose is not here: a model reads that itself.
DATA_FILES = (".csv", ".tsv", ".json", ".jsonl", ".xml", ".log")


def fit_attachments(request: Request) -> Request:
    fit = _inline if request.plan.container_files == "inline" else _preview
    return replace(request, messages=[_fitted(message, fit) for message in request.messages])


def _fitted(message: Message, fit: Callable[[File], File]) -> Message:
    if message.role != "user":
        return message
    parts = [
        fit(part) if isinstance(part, File) and _is_data(part) else part for part in message.parts
    ]
    return amend(message, parts=parts)


def _is_data(file: File) -> bool:
    return bool(file.text) and file.name.lower().endswith((*DATA_FILES, ".xlsx"))


def _preview(file: File) -> File:
    if len(file.text) <= PREVIEW_CHARACTERS:
        return file
    start = file.text[:PREVIEW_CHARACTERS]
    return amend(file, text=f"{start}\n[This is only the start. Read the file with code.]")


def _inline(file: File) -> File:
    """The file's text as a file, in place of the text. It is UTF-8, however it was saved."""
    media_type = "text/csv" if file.name.lower().endswith(".csv") else "text/plain"
    return File(media_type, file.name, file.text.encode())
