"""Read a stored document into passages."""

from collections.abc import Callable
from pathlib import PurePosixPath

from agents.documents import Reading, UnreadableDocument
from agents.knowledge.index import Draft
from agents.knowledge.models import Document
from agents.knowledge.passages import Cutter
from agents.knowledge.words import Vocabulary

MOST_CHARACTERS = 5_000_000
OCR_SECONDS = 1800


def read(document: Document, check: Callable[[], None]) -> tuple[list[Draft], str]:
    """The passages, and a warning about what was left out. `check` is called for each page."""
    try:
        with document.content.open("rb") as file:
            content = file.read()
    except FileNotFoundError:
        raise UnreadableDocument("It is missing from the data folder. Upload it again.") from None
    reading = Reading(document.media_type, content, OCR_SECONDS)
    terms_of, cutter = Vocabulary().terms, Cutter()
    drafts: list[Draft] = []
    characters = 0
    for page in reading:
        check()
        if (characters := characters + len(str(page))) > MOST_CHARACTERS:
            raise UnreadableDocument(f"It has over {MOST_CHARACTERS:,} characters. Split it.")
        drafts += (Draft(page.number, t, terms_of(t), page.place) for t in cutter.cut(page))
    if not any(draft.terms for draft in drafts):
        raise UnreadableDocument(f"It holds no text. {reading.warning}".strip())
    # So that a document is also found by its name.
    drafts[0].terms.extend(terms_of(PurePosixPath(document.name).stem))
    return drafts, reading.warning
