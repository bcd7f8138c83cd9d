"""A PDF's text, page by page."""

from collections.abc import Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

from agents.documents.base import Block, Gaps, Page
from agents.documents.ocr import Ocr
from agents.documents.pdf import annotations
from agents.documents.pdf.layout import Layout
from agents.documents.pdf.marks import Marks

MAX_PAGES = 1000
OCR_DPI, OCR_PIXELS = 300, 4200  # at most, along a side


def read(content: bytes, gaps: Gaps, ocr: Ocr) -> Iterator[Page]:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        raise ValueError(
            "it has a password" if "password" in str(error) else "it is damaged"
        ) from None
    if len(document) > MAX_PAGES:
        raise ValueError(f"it has over {MAX_PAGES} pages")
    if document.count_attachments():
        gaps.add("Files attached to it were not read")
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        gaps.add("Its XFA form was not read")
    document.init_forms()
    layout = Layout()
    for number, page in enumerate(document, 1):
        place, marks = f"page {number}", Marks(page)
        added = list(annotations.read(document, marks, gaps, place))
        blocks = layout.blocks(marks) + added
        if marks.lost_characters:
            gaps.add("Characters in a font with no letter codes were not read", place)
        for area in marks.unread_areas():
            if ocr.is_ready(place):
                scale = min(OCR_DPI / 72, OCR_PIXELS / max(page.get_size()))
                picture = page.render(scale, crop=area, grayscale=True, may_draw_forms=False)
                if text := ocr.read(picture.to_pil(), place):
                    blocks.append(Block(text))
        if not blocks:
            gaps.add("Pages with no text were left out", str(number))
        page.close()
        yield Page(blocks, number)
