"""What runs in the process that reads a document."""

from collections.abc import Iterator
from importlib import import_module

from agents.documents.base import Gaps, Page
from agents.documents.isolation import storable
from agents.documents.ocr import Ocr

MAX_CHARACTERS = 64_000_000


def read(content: bytes, reader: str, ocr_seconds: int) -> Iterator[Page | str]:
    """Each page, and then the warning."""
    gaps, room = Gaps(), MAX_CHARACTERS
    module = import_module(f"agents.documents.{reader}")
    for page in module.read(content, gaps, Ocr(gaps, ocr_seconds)):
        for block in page.blocks:
            block.text, block.header = storable(block.text), storable(block.header)
            room -= len(block.text) + len(block.header)
        if room < 0:
            raise ValueError(f"it has over {MAX_CHARACTERS:,} characters")
        yield page
    yield storable(str(gaps))
