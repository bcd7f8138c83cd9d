"""A document's text, for models and tools that cannot read the file itself."""

import codecs
from io import BytesIO

MAX_PDF_PAGES = 1000

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TEXT_TYPES = ("json", "xml", "yaml", "javascript", "x-sh", "sql", "toml")


class UnreadableDocument(Exception):
    pass


def extract_text(media_type: str, content: bytes) -> str:
    if media_type == "application/pdf":
        return _pdf_text(content)
    if not (media_type.startswith("text/") or media_type.endswith(_TEXT_TYPES)):
        raise UnreadableDocument(f"Files of type {media_type} cannot be read as text.")
    try:
        text = content.decode("utf-16" if content.startswith(_UTF16_MARKS) else "utf-8-sig")
    except UnicodeDecodeError as error:
        # A guess at an older encoding would change letters without a word.
        raise UnreadableDocument(f"Byte {error.start} is not UTF-8. Save it as UTF-8.") from None
    return text.replace("\0", "")


def _pdf_text(content: bytes) -> str:
    from pypdf import PdfReader  # slow to import

    try:
        pages = PdfReader(BytesIO(content)).pages
        if len(pages) > MAX_PDF_PAGES:
            raise ValueError(f"it has over {MAX_PDF_PAGES} pages")
        text = "\n\n".join(page.extract_text() for page in pages)
    except Exception as error:  # a damaged PDF can raise almost anything
        raise UnreadableDocument(f"The PDF cannot be read: {error}.") from None
    return text.encode(errors="replace").decode().replace("\0", "").strip()
