"""A DOCX file's text as Word shows it, with its tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import Any

from agents.documents.base import Block, Gaps, Page
from agents.documents.ocr import Ocr
from agents.documents.office import Converter, plain_text
from agents.documents.package import Package, attribute, name_of, remove

# The ticks and boxes of the font Wingdings.
_WINGDINGS = {"FE": "☒", "FD": "☒", "78": "☒", "A8": "☐", "6F": "☐", "FC": "✓", "FB": "✗"}


def read(content: bytes, gaps: Gaps, ocr: Ocr) -> Iterator[Page]:
    package = Package(content, "document", "Word document")

    def parts(*kinds: str) -> list[Any]:
        return [package.xml(part) for part in package.related(package.main, *kinds).values()]

    body = package.xml(package.main)
    for root in (body, *parts("header", "footer", "footnotes", "endnotes", "comments")):
        _drop_unseen(root)
        _spell_out(root, gaps)
    comments = {attribute(each, "id"): each for root in parts("comments") for each in root}
    for reference in list(body.iter("{*}commentReference")):
        if (comment := comments.get(attribute(reference, "id"))) is not None:
            said = " ".join(map(plain_text, comment.iter("{*}p")))
            _write(reference, f" [Comment by {attribute(comment, 'author', 'someone')}: {said}] ")

    def margins(kind: str) -> list[Block]:
        lines = (plain_text(line) for root in parts(kind) for line in root.iter("{*}p"))
        return [Block(line) for line in dict.fromkeys(lines) if line]

    converter = Converter(package, "docx", gaps, ocr)
    # The footer comes early too, since it belongs under none of the headings.
    blocks = margins("header") + margins("footer") + converter.blocks(converter.document.blocks)
    yield Page(blocks + converter.rest(package.main, blocks))


def _drop_unseen(root: Any) -> None:
    remove(mark.getparent().getparent() for mark in root.iterfind(".//{*}trPr/{*}del"))
    remove(root.iter("{*}del", "{*}moveFrom"))
    hidden = filter(_is_on, root.iterfind(".//{*}r/{*}rPr/{*}vanish"))
    remove(mark.getparent().getparent() for mark in hidden)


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
    for mark in list(root.iter("{*}sym", "{*}noBreakHyphen")):
        if name_of(mark) == "noBreakHyphen":
            _write(mark, "-")
        elif attribute(mark, "font") == "Wingdings":
            _write(mark, _WINGDINGS.get(attribute(mark, "char")[-2:].upper(), "•"))
        else:
            gaps.add("Characters from a symbol font were not read")
    # Or 10⁶ would be 106.
    for shift in root.iterfind(".//{*}r/{*}rPr/{*}vertAlign"):
        text = shift.getparent().getparent().find("{*}t")
        if attribute(shift, "val") == "superscript" and text is not None:
            text.text = re.sub(r"^(?=\W?\d)", "^", text.text or "")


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
