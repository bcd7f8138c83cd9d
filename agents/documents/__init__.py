"""A document's text, for search, and for models and tools that cannot read the file itself."""

import codecs
import hashlib
import mimetypes
import re
import time
from collections import deque
from collections.abc import Iterator
from pathlib import PurePosixPath

from agents.documents.base import Page, UnreadableDocument

__all__ = ["UnreadableDocument"]

_OFFICE = "application/vnd.openxmlformats-officedocument"
PDF = "application/pdf"
DOCX = f"{_OFFICE}.wordprocessingml.document"
XLSX = f"{_OFFICE}.spreadsheetml.sheet"
PPTX = f"{_OFFICE}.presentationml.presentation"

# The module that reads each type, and what a message calls such a file.
READERS = {
    PDF: ("pdf", "PDF"),
    DOCX: ("word", "Word file"),
    XLSX: ("sheets", "workbook"),
    PPTX: ("slides", "presentation"),
    "text/html": ("html", "page"),
    "application/xhtml+xml": ("html", "page"),
}
# For an attachment or a fetched file, since someone is waiting.
QUICK_OCR_SECONDS = 30
# A gateway client sends its files again with each turn, so the last few slow readings are kept.
SLOW_SECONDS, MOST_KEPT_CHARACTERS = 5, 2_000_000
_slow: deque[tuple[str, tuple[str, str]]] = deque(maxlen=8)

# Python knows these only where the system has a list of types.
_SUFFIXES = {".docx": DOCX, ".xlsx": XLSX, ".pptx": PPTX}
_SUFFIXES |= {".md": "text/markdown", ".markdown": "text/markdown"}
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Markdown from Google Docs holds the bytes of its pictures.
_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,[A-Za-z0-9+/=]{200,}")
_TEXT_TYPES = ("json", "xml", "yaml", "javascript", "x-sh", "sql", "toml")


def type_by_name(name: str) -> str | None:
    return _SUFFIXES.get(PurePosixPath(name).suffix.lower()) or mimetypes.guess_type(name)[0]


def is_readable(media_type: str) -> bool:
    is_text = media_type.startswith("text/") or media_type.endswith(_TEXT_TYPES)
    return is_text or media_type in READERS


class Reading:
    """A file's pages. Once they are used up, `warning` says what they lack."""

    def __init__(self, media_type: str, content: bytes, ocr_seconds: int) -> None:
        if not is_readable(media_type):
            raise UnreadableDocument(f"Files of type {media_type} cannot be read as text.")
        self.media_type, self.content, self.ocr_seconds = media_type, content, ocr_seconds
        self.warning = ""

    def __iter__(self) -> Iterator[Page]:
        from agents.documents import isolation  # which also runs as a program

        if self.media_type not in READERS:
            from agents.documents import plain

            text, self.warning = _text(self.media_type, self.content)
            yield Page(plain.read(self.media_type, text))
            return
        reader, kind = READERS[self.media_type]
        arguments = (self.content, reader, self.ocr_seconds)
        try:
            for item in isolation.run(f"{__name__}.pages:read", Page | str, *arguments):
                if isinstance(item, Page):
                    yield item
                else:
                    self.warning = item
        except UnreadableDocument as error:
            raise UnreadableDocument(f"The {kind} cannot be read: {error}.") from None


def extract_text(media_type: str, content: bytes) -> tuple[str, str]:
    """All of the text, and a warning about what it lacks."""
    reading = Reading(media_type, content, QUICK_OCR_SECONDS)
    if media_type not in READERS:
        return _text(media_type, content)
    key, started = hashlib.sha256(content).hexdigest() + media_type, time.monotonic()
    if known := dict(_slow.copy()).get(key):
        return known
    pages = (f"[{page.place}]\n{page}" if page.place else str(page) for page in reading)
    found = "\n\n".join(filter(None, pages)), reading.warning
    if time.monotonic() - started > SLOW_SECONDS and len(found[0]) <= MOST_KEPT_CHARACTERS:
        _slow.append((key, found))
    return found


def _text(media_type: str, content: bytes) -> tuple[str, str]:
    if content.startswith(b"PK\3\4"):
        raise UnreadableDocument("It is not text. If it is an Office file, name it as one.")
    try:
        text = content.decode("utf-16" if content.startswith(_UTF16_MARKS) else "utf-8-sig")
    except UnicodeDecodeError as error:
        # A guess at an older encoding would change letters without a word.
        raise UnreadableDocument(f"Byte {error.start} is not UTF-8. Save it as UTF-8.") from None
    text, pictures = _PICTURE.subn("", text) if media_type == "text/markdown" else (text, 0)
    return text.replace("\0", ""), "Embedded pictures were not read." if pictures else ""
