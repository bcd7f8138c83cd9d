"""Attachments on the way in, and stored files on the way back to a model."""

import asyncio
import mimetypes
import uuid
from collections.abc import Iterable, Iterator
from functools import partial

from django.core.files.base import ContentFile

from agents import audio
from agents.documents import PPTX, XLSX, UnreadableDocument, extract_text, is_readable, type_by_name
from agents.models import StoredFile
from capabilities.messages import File, Message, ToolResult
from capabilities.verdicts import Reason, Status, Verdict
from turing.core import db, storage
from turing.core.problems import Problem, invalid

MAX_FILE_BYTES = 32 * 2**20
# A turn holds all of a conversation's files in memory.
MAX_LOADED_BYTES = 256 * 2**20
# A larger workbook is for code to open, and would not fit beside the conversation.
MOST_SHEET_CHARACTERS = 100_000
UNKNOWN_TYPE = "application/octet-stream"
UNREADABLE = "[The server cannot read this file now. Any text that was saved from it follows.]"

# Providers refuse a file whose bytes disagree with its type, and browsers go by the name alone.
_SIGNATURES = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF-": "application/pdf",
}
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

# Each stored file of some messages, with its row unless that was deleted.
Found = list[tuple[File, StoredFile | None]]


def read_upload(name: str, media_type: str, data: bytes) -> File:
    """Find an upload's true type and its text. Raises a `Problem` that names the file."""
    if len(data) > MAX_FILE_BYTES:
        raise Problem(413, "too_large", f"{name} is over {MAX_FILE_BYTES >> 20} MB.")
    if not data:
        raise invalid({"attachments": [f"{name} is empty."]})
    if sound := audio.media_type(data):
        return File(sound, name, data)
    media_type = true_type(name, media_type, data)
    if media_type in IMAGE_TYPES:
        if _signed_type(data):
            return File(media_type, name, data)
        raise invalid({"attachments": [f"{name} does not hold a PNG, JPEG, GIF or WebP image."]})
    # Any other picture or sound must not pass for one that a model or a service can take.
    if media_type.startswith(("image/", "audio/")):
        media_type = "application/xml" if media_type.endswith("+xml") else UNKNOWN_TYPE
    if not is_readable(media_type):
        return File(media_type, name, data)
    try:
        text, warning = extract_text(media_type, data)
    except UnreadableDocument as error:
        if media_type in (XLSX, PPTX):  # code may still open it
            return File(media_type, name, data, warning=str(error))
        if media_type == "text/plain" and not type_by_name(name):
            return File(UNKNOWN_TYPE, name, data)  # nothing said that it was text
        raise invalid({"attachments": [f"{name}: {error}"]}) from None
    if media_type == XLSX and len(text) > MOST_SHEET_CHARACTERS:
        text = text[:MOST_SHEET_CHARACTERS].rpartition("\n")[0]
        warning += f" All after its first {MOST_SHEET_CHARACTERS:,} characters was left out."
    return File(media_type, name, data, text=text, warning=warning.strip())


def read_result(name: str, media_type: str, data: bytes) -> File:
    """Read a tool's file. One that no model can read is still kept, for the user."""
    try:
        return read_upload(name, media_type, data)
    except Problem:
        return File(UNKNOWN_TYPE, name, data)


def store(
    file: File,
    user_id: int | str,
    end_user_id: str = "",
    conversation_id: str | None = None,
    agent_ids: list[str] | None = None,
) -> StoredFile:
    """Write a file's content and its row, and give it its id."""
    row = store_content(file, user_id, end_user_id, conversation_id, agent_ids)
    row.save(force_insert=True)
    file.id, file.name = str(row.pk), row.name
    return row


def store_content(
    file: File,
    user_id: int | str,
    end_user_id: str = "",
    conversation_id: str | None = None,
    agent_ids: list[str] | None = None,
) -> StoredFile:
    """Write a file's content. Returns its row, which is not saved."""
    row = StoredFile(
        id=uuid.uuid4(),
        user_id=user_id or None,
        end_user_id=end_user_id,
        conversation_id=conversation_id,
        agent_ids=agent_ids,
        name=name_of(file),
        media_type=file.media_type[:255],
        size=len(file.data),
        text=file.text,
        warning=file.warning,
    )
    row.content.save(row.name, ContentFile(file.data), save=False)
    return row


def name_of(file: File) -> str:
    name = file.name or f"file{mimetypes.guess_extension(file.media_type) or ''}"
    return "".join(filter(str.isprintable, name))[-255:]


def files_in(messages: Iterable[Message]) -> Iterator[File]:
    for message in messages:
        for part in message.parts:
            if type(part) is File:
                yield part
            elif type(part) is ToolResult and part.files:
                yield from part.files


def load(messages: Iterable[Message]) -> list[Verdict]:
    """Read in the content of stored files, and give a verdict for each that is missing.

    One that is missing or was deleted becomes a note that says which.
    """
    return [verdict for file, row in find(messages) if (verdict := _read_in(file, row))]


async def aload(messages: Iterable[Message]) -> list[Verdict]:
    return await read_in(await db.run(partial(find, messages)))


def find(messages: Iterable[Message]) -> Found:
    """The half of `load` that needs the database."""
    wanted = [file for file in files_in(m for m in messages if m.role != "assistant") if file.id]
    rows = StoredFile.objects.in_bulk([file.id for file in wanted]) if wanted else {}
    found = [(file, rows.get(uuid.UUID(file.id))) for file in wanted]
    if sum(row.size for _, row in found if row) > MAX_LOADED_BYTES:
        detail = (
            f"This conversation's files are over {MAX_LOADED_BYTES >> 20} MB in all. "
            "Start a new conversation, or delete some of them at /api/file."
        )
        raise Problem(413, "too_large", detail)
    return found


async def read_in(found: Found) -> list[Verdict]:
    """The half that needs the storage. The files are read side by side."""
    verdicts = await asyncio.gather(*(storage.run(partial(_read_in, *each)) for each in found))
    return [verdict for verdict in verdicts if verdict]


def _read_in(file: File, row: StoredFile | None) -> Verdict | None:
    if not row:
        file.media_type, file.text = "text/plain", "[This file has been deleted.]"
        return None
    file.warning = row.warning
    try:
        with row.content.storage.open(row.content.name) as content:
            file.media_type, file.data, file.text = row.media_type, content.read(), row.text
    except OSError:
        file.media_type, file.text = "text/plain", f"{UNREADABLE}\n{row.text}".strip()
        return _missing(row)
    return None


def _missing(row: StoredFile) -> Verdict:
    fate = "got only the text that was read from it" if row.text else "was not shown it"
    return Verdict(
        File(row.media_type).input_key,
        Status.REPLACED if row.text else Status.DROPPED,
        Reason.FILE_MISSING,
        f"“{row.name}” is missing from the server's storage, so the model {fate}.",
        "An operator can restore it, or run `turing movefiles` on the machine that has it. "
        f"Or delete the file at /api/file/{row.pk}, and attach it again.",
    )


def true_type(name: str, claimed: str, data: bytes) -> str:
    claimed = claimed.partition(";")[0].strip().lower()
    # Windows calls every CSV file an Excel workbook, so the name outranks the claim.
    media_type = _signed_type(data) or type_by_name(name) or claimed
    return "text/plain" if media_type in ("", UNKNOWN_TYPE) else media_type


def _signed_type(data: bytes) -> str:
    for signature, media_type in _SIGNATURES.items():
        if data.startswith(signature):
            return media_type
    return "image/webp" if data.startswith(b"RIFF") and data[8:12] == b"WEBP" else ""
