"""An XLSX file's visible cells as Excel shows them, sheet by sheet."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from agents.documents.base import Block, Gaps, Page, one_line
from agents.documents.ocr import Ocr
from agents.documents.office import Converter
from agents.documents.package import Package
from agents.documents.workbooks import mend_dates, sheet_parts, uncalculated

_HIDDEN = re.compile(rb'<(?:row|col) [^<>]*hidden="(?:1|true)"')
_MARGIN = re.compile(rb"<(?:odd|even|first)(?:Header|Footer)>([^<]*)")
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-F+-]{6}|\d+|[A-Z])')


def read(content: bytes, gaps: Gaps, ocr: Ocr) -> Iterator[Page]:
    package = Package(content, "workbook", "sheets")
    sheets = {
        name: (part, package.archive.read(part)) for name, part in sheet_parts(package).items()
    }
    for sheet in package.xml(package.main).iterfind("{*}sheets/{*}sheet"):
        if sheet.get("state", "visible") != "visible":
            gaps.add("Hidden sheets were left out", sheet.get("name"))
            sheets.pop(sheet.get("name"), None)
    mend_dates(package)
    converter = Converter(package, "xlsx", gaps, ocr)
    # The converter heads each sheet that has cells with its name, unless there is only one.
    groups: dict[str, list[Any]] = {}
    name = next((name for name, (_, xml) in sheets.items() if b"row " in xml), "")
    for block in converter.document.blocks:
        if block.kind == "heading":
            name = "".join(inline.text or "" for inline in block.content or ())
        else:
            groups.setdefault(name, []).append(block)
    for name in sheets | groups:
        converter.place = place = f"sheet {name}"
        blocks = converter.blocks(groups.get(name, ()))
        if name in sheets:
            part, xml = sheets[name]
            if uncalculated(xml):
                gaps.add("Formulas with no saved result were left out", place)
            if _HIDDEN.search(xml):
                gaps.add("Hidden or filtered rows and columns were left out", place)
            blocks += _margins(xml) + converter.rest(part, blocks, with_own=False)
        if blocks:
            yield Page([Block(name, level=1), *blocks], place=place)


def _margins(xml: bytes) -> list[Block]:
    """The printed header and footer, unless all that they hold is a page number."""
    texts = (one_line(_MARGIN_CODE.sub(" ", unescape(x.decode()))) for x in _MARGIN.findall(xml))
    return [Block(text) for text in dict.fromkeys(texts) if text not in ("", "Page", "Page of")]
