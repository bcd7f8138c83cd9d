"""A PPTX file's text, slide by slide, with the speaker's notes."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from agents.documents.base import Block, Gaps, Page
from agents.documents.ocr import Ocr
from agents.documents.office import Converter, plain_text
from agents.documents.package import Package, attribute, remove

# The converter runs the slides together, so each is given a first shape that holds this alone.
_MARK = "\ufdd0"
_SHAPE = (
    '<sp xmlns="{p}" xmlns:a="{a}"><nvSpPr><cNvPr id="0" name=""/><cNvSpPr/><nvPr/></nvSpPr><spPr/>'
    "<txBody><a:p><a:r><a:t>{mark}</a:t></a:r></a:p></txBody></sp>"
)


def read(content: bytes, gaps: Gaps, ocr: Ocr) -> Iterator[Page]:
    package = Package(content, "presentation", "slides")
    parts = package.related(package.main, "slide")
    listed = package.xml(package.main).iterfind("{*}sldIdLst/{*}sldId")
    slides = [parts[attribute(entry, "id")] for entry in listed]
    for part in slides:
        _drop_hidden(package.xml(part))
        _mark(package.xml(part))
    converter = Converter(package, "pptx", gaps, ocr)
    groups: list[list[Any]] = [[]]
    for block in converter.document.blocks:
        if any(inline.text == _MARK for inline in block.content or ()):
            groups.append([])
        else:
            groups[-1].append(block)
    said: set[str] = set()
    for number, (part, group) in enumerate(zip(slides, groups[1:], strict=True), 1):
        converter.place = f"slide {number}"
        blocks = converter.blocks(group)
        # What a template puts on every slide is given once.
        fixed = [text for text in dict.fromkeys(_inherited(package, part)) if text not in said]
        said.update(fixed)
        blocks += [*converter.rest(part, blocks), *map(Block, fixed)]
        yield Page(blocks, place=converter.place)


def _inherited(package: Package, part: str, kind: str = "slideLayout") -> Iterator[str]:
    """The text that its layout and its master show. Their placeholders only prompt."""
    for template in package.related(part, kind).values():
        is_shown = package.xml(part).get("showMasterSp") not in ("0", "false")
        for shape in package.xml(template).iter("{*}sp") if is_shown else ():
            if shape.find(".//{*}ph") is None:
                yield from filter(None, map(plain_text, shape.iter("{*}p")))
        if is_shown and kind == "slideLayout":
            yield from _inherited(package, template, "slideMaster")


def _drop_hidden(slide: Any) -> None:
    names = (name for name in slide.iter("{*}cNvPr") if name.get("hidden") in ("1", "true"))
    remove(name.getparent().getparent() for name in names)


def _mark(slide: Any) -> None:
    slide.attrib.pop("show", None)  # one that is skipped in the show still counts
    shapes = slide.find("{*}cSld/{*}spTree")
    for holder in shapes.findall("{*}sp/{*}nvSpPr/{*}nvPr/{*}ph"):
        if holder.get("type") in ("title", "ctrTitle"):
            shapes.insert(0, next(holder.iterancestors("{*}sp")))
    own = etree.QName(slide).namespace
    mark = _SHAPE.format(p=own, a=own.replace("presentationml", "drawingml"), mark=_MARK)
    shapes.insert(0, etree.fromstring(mark))
