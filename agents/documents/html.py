"""All of a page's text. Unlike the crawler, it does not judge which part is the article."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

import turbohtml
from turbohtml import Element, PlainText, Text

from agents.documents import tables
from agents.documents.base import Block, Gaps, Page, one_line
from agents.documents.numerals import spelled
from agents.documents.ocr import Ocr

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_UNSEEN = (
    "script, style, template, input[type=hidden], input[type=password],"
    # A tab that is closed is one click away.
    ":is([hidden=''], [hidden=hidden], [style*='display:none' i], [style*='display: none' i])"
    ":not(html, body, [role=tabpanel])"
)
_NUMERALS = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_STYLE = PlainText(images=True, bullet="- ", table_cell_separator=" | ")
# It stands for a heading or a table while the rest is laid out. No text holds a noncharacter.
_MARK = "\ufdd0"


def read(content: bytes, gaps: Gaps, ocr: Ocr) -> Iterator[Page]:
    page = turbohtml.parse(content, positions=False)
    for element in page.select(_UNSEEN):
        element.extract()
    for picture in page.select("img[src^='data:image/'][src*=';base64,']"):
        with suppress(ValueError):
            text = ocr.read_file(b64decode(str(picture.attr("src")).partition(",")[2]), "")
            picture.replace_with(Text(f" {picture.attr('alt') or ''} {text} "))
    if page.select_one("iframe, frame, object, embed, canvas, video, audio, img:not([alt])"):
        gaps.add("Frames, embedded files and pictures with no description were not read")
    for raised in page.select("sup"):
        if re.match(r"[-\u2212]?\d", raised.text):
            raised.insert_before(Text("^"))  # or 10⁶ would be 106
    for struck in page.select("del, s, strike"):
        struck.insert_before(Text("~~"))
        struck.insert_after(Text("~~"))
    for listing in page.select("ol[type], ol[reversed]"):
        _number(listing)
    for field in page.select("input, select, textarea, svg"):
        field.replace_with(Text(f" {_value(field)} "))
    marked: list[list[Block]] = []
    for element in page.select(f"table, {_HEADINGS}"):
        if element.tag == "table" and _is_layout(element):
            _unwrap(element)
    # From the inside out.
    for element in reversed(page.select(f"table, {_HEADINGS}")):
        if element.tag != "table":
            found = [Block(one_line(element.to_text(_STYLE)), level=int(element.tag[1]))]
        else:
            found = _table(element)
        if isinstance(element.parent, Element) and _is_inside(element.parent):
            element.replace_with(Text(f" {tables.inlined(found)} "))
        else:
            element.replace_with(Text(f"{_MARK}{len(marked)}{_MARK}"))
            marked.append(found)
    title = page.select_one("head > title")
    blocks = [Block(one_line(title.text))] if title else []
    for at, piece in enumerate(page.to_text(_STYLE).split(_MARK)):
        blocks += (
            marked[int(piece)] if at % 2 else [Block(re.sub(r"\n{3,}", "\n\n", piece).strip())]
        )
    if any("\ufffd" in str(block) for block in blocks):
        gaps.add(f"Some characters are not {page.encoding}, and were not read")
    yield Page([block for block in blocks if block.text])


def _number(listing: Element) -> None:
    """Write out the letters, Roman numerals or countdown that the layout would not."""
    items, step = listing.select(":scope > li"), -1 if listing.matches("[reversed]") else 1
    number = _integer(listing.attr("start"), len(items) if step < 0 else 1)
    for item in items:
        number = _integer(item.attr("value"), number)
        label = spelled(_NUMERALS.get(listing.attr("type") or "", ""), number) or number
        first = item.select_one(":scope > p:first-child") or item
        first.insert(0, Text(f"{label}. "))
        number += step
    for part in (*items, listing):
        part.wrap_children(Element("div"))
        part.unwrap()


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d{1,9}", text) else default


def _value(field: Element) -> str:
    if field.tag != "input":
        return " ".join((field.select_one("option[selected]") or field).stripped_strings)
    if field.matches("[type=checkbox], [type=radio]"):
        return "☒" if field.checked else "☐"
    return field.attr("value") or ""


def _is_inside(element: Element) -> bool:
    return element.closest(f"table, {_HEADINGS}") is not None


def _is_layout(table: Element) -> bool:
    if table.matches("[role=presentation]"):
        return True
    has_header = table.select_one(":scope > * > tr > th") is not None
    return not has_header and table.select_one(f"table, {_HEADINGS}") is not None


def _unwrap(table: Element) -> None:
    for part in reversed(
        [table, *table.select(":scope > *, :scope > * > tr, :scope > * > * > td")]
    ):
        part.wrap_children(Element("div"))
        part.unwrap()


def _table(table: Element) -> list[Block]:
    for cell in table.select("th, td"):
        cell.set_text(cell.to_text(_STYLE))
    captions = [Block(one_line(caption.text)) for caption in table.select("caption")]
    return [*captions, *tables.blocks(table.rows())]
