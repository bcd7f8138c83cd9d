"""A DOCX file's text as Word shows it, with its tracked changes accepted."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from lxml import etree

from agents.documents.base import Block, Gaps, Page
from agents.documents.numerals import spelled
from agents.documents.ocr import Ocr
from agents.documents.office import Converter, plain_text, word_art
from agents.documents.package import Package, attribute, name_of, remove
from agents.documents.symbols import in_font

# The converter spells these. It gives other numbers as digits, so they are marked with their style.
_USUAL_NUMBERS = {"bullet", "decimal", "lowerLetter", "upperLetter", "lowerRoman", "upperRoman"}
_MARKED_NUMBER = re.compile("\ufdd0(\\w+):(\\w*)\ufdd0")


def read(content: bytes, gaps: Gaps, ocr: Ocr) -> Iterator[Page]:
    package = Package(content, "document", "Word document")

    def parts(*kinds: str) -> list[Any]:
        return [package.xml(part) for part in package.related(package.main, *kinds).values()]

    body = package.xml(package.main)
    marks = (
        mark for root in parts("styles") for mark in root.iterfind("{*}style/{*}rPr/{*}vanish")
    )
    hiding = {attribute(mark.getparent().getparent(), "styleId") for mark in filter(_is_on, marks)}
    for root in parts("numbering"):
        _mark_numbers(root)
    for root in (body, *parts("header", "footer", "footnotes", "endnotes", "comments")):
        _drop_unseen(root, hiding)
        _unwrap(root)
        _spell_out(root, gaps)
    comments = {attribute(each, "id"): each for root in parts("comments") for each in root}
    for reference in list(body.iter("{*}commentReference")):
        if (comment := comments.get(attribute(reference, "id"))) is not None:
            said = " ".join(map(plain_text, comment.iter("{*}p")))
            _write(reference, f" [Comment by {attribute(comment, 'author', 'someone')}: {said}] ")

    def margins(kind: str) -> list[Block]:
        lines = [line for root in parts(kind) for line in (*_lines(root), *word_art(root))]
        return [Block(line) for line in dict.fromkeys(lines) if line]

    def respelled(marked: re.Match[str]) -> str:
        style, digits = marked.groups()
        label = "" if style == "none" else spelled(style, int(digits) if digits.isdecimal() else 0)
        if label is None:
            gaps.add("Some automatic numbers, such as those in words, were read as digits")
        return digits if label is None else label

    converter = Converter(package, "docx", gaps, ocr)
    # The footer comes early too, since it belongs under none of the headings.
    blocks = margins("header") + margins("footer") + converter.blocks(converter.document.blocks)
    for block in blocks:
        block.text = _MARKED_NUMBER.sub(respelled, block.text)
        block.header = _MARKED_NUMBER.sub(respelled, block.header)
    yield Page(blocks + converter.rest(package.main, blocks))


def _lines(root: Any) -> Iterator[str]:
    """Its paragraphs, with those of a table's row on one line."""
    paragraphs = root.iter("{*}p")
    for _, line in groupby(paragraphs, lambda own: next(own.iterancestors("{*}tr"), own)):
        yield " | ".join(filter(None, map(plain_text, line)))


def _mark_numbers(numbering: Any) -> None:
    for level in numbering.iter("{*}lvl"):
        style, text = level.find("{*}numFmt"), level.find("{*}lvlText")
        if style is None or text is None or (name := attribute(style, "val")) in _USUAL_NUMBERS:
            continue
        own, pattern = f"%{int(attribute(level, 'ilvl', '0')) + 1}", attribute(text, "val")
        if name != "none" or pattern.replace(own, "").strip():
            key = f"{style.tag.rpartition('}')[0]}}}val"
            style.set(key, "decimal")
            text.set(key, pattern.replace(own, f"\ufdd0{name}:{own}\ufdd0"))


def _unwrap(root: Any) -> None:
    """The converter skips rows and cells that are content controls, and text with a reading aid."""
    remove(root.iter("{*}sdtPr", "{*}sdtEndPr", "{*}rubyPr", "{*}rt"))
    etree.strip_tags(root, "{*}sdt", "{*}sdtContent", "{*}customXml")
    for ruby in list(root.iter("{*}ruby")):
        _write(ruby, "".join(text.text or "" for text in ruby.iter("{*}t")))


def _drop_unseen(root: Any, hiding_styles: set[str]) -> None:
    remove(mark.getparent().getparent() for mark in root.iterfind(".//{*}trPr/{*}del"))
    remove(root.iter("{*}del", "{*}moveFrom"))
    hidden = filter(_is_on, root.iterfind(".//{*}r/{*}rPr/{*}vanish"))
    remove(mark.getparent().getparent() for mark in hidden)
    for style in list(root.iter("{*}rStyle", "{*}pStyle")) if hiding_styles else ():
        if attribute(style, "val") in hiding_styles:
            runs = style.getparent().getparent().iter("{*}r")
            remove(run for run in runs if run.find("{*}rPr/{*}vanish") is None)


def _spell_out(root: Any, gaps: Gaps) -> None:
    """Write as text what Word draws, and the converter would skip."""
    for field in list(root.iter("{*}ffData")):
        if (box := field.find("{*}checkBox")) is not None:
            states = [*box.iterfind("{*}checked"), *box.iterfind("{*}default")]
            _write_before(field.getparent(), "☒ " if states and _is_on(states[0]) else "☐ ")
        elif entries := field.findall("{*}ddList/{*}listEntry"):
            picks = [*field.iterfind(".//{*}result"), *field.iterfind(".//{*}default")]
            at = int(attribute(picks[0], "val", "0")) if picks else 0
            _write_before(field.getparent(), attribute(entries[at % len(entries)], "val"))
    for mark in list(root.iter("{*}sym", "{*}noBreakHyphen", "{*}ptab")):
        if name_of(mark) != "sym":
            _write(mark, " " if name_of(mark) == "ptab" else "-")
        elif sign := in_font(attribute(mark, "font"), chr(int(attribute(mark, "char", "20"), 16))):
            _write(mark, sign)
        else:
            gaps.add("Characters from a symbol font were not read")


def _write(element: Any, text: str) -> None:
    """Turn a child of a run into text."""
    element.clear()
    element.tag, element.text = f"{element.tag.rpartition('}')[0]}}}t", text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _write_before(element: Any, text: str) -> None:
    element.addprevious(added := element.makeelement(element.tag))
    _write(added, text)


def _is_on(switch: Any) -> bool:
    return attribute(switch, "val", "1") not in ("0", "false", "off")
