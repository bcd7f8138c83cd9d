"""What Word, Excel and PowerPoint files share: the converter, and a check on what it leaves out."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import anydoc

from agents.documents import tables
from agents.documents.base import Block, Gaps, one_line
from agents.documents.mending import mend
from agents.documents.numerals import spelled
from agents.documents.ocr import Ocr
from agents.documents.package import Package, name_of

# The kinds of part whose content shows where the part that refers to them does.
_SHOWN = {"header", "footer", "footnotes", "endnotes", "comments", "threadedComment"}
_SHOWN |= {"drawing", "chart", "chartEx", "chartUserShapes", "diagramData"}
_EMBEDDED = {"oleObject", "package", "control", "aFChunk", "video", "audio", "media"}
_BREAKS = ("tab", "br", "cr", "footnoteReference", "endnoteReference")
_WORD = re.compile(r"\w+")


class Converter:
    """Turns anydoc's model of a file into blocks. `place` is what the gaps name."""

    def __init__(self, package: Package, kind: "anydoc.Format", gaps: Gaps, ocr: Ocr) -> None:
        self.package, self.gaps, self.ocr, self.place = package, gaps, ocr, ""
        mend(package, gaps)
        self.document = anydoc.to_document(package.saved(), kind)
        self._assets = self.document.assets
        self._notes = {note.id: (n, note) for n, note in enumerate(self.document.notes, 1)}
        self._due: list[str] = []

    def blocks(self, source: Iterable[anydoc.Block]) -> list[Block]:
        found: list[Block] = []
        for block in chain.from_iterable(map(self._block, source)):
            found.append(block)
            # A note follows what refers to it, so that the two share a passage.
            while self._due:
                if entry := self._notes.pop(self._due.pop(0), None):
                    found.append(Block(f"[{entry[0]}] {self._text(entry[1].blocks)}"))
        return [block for block in found if block.text.strip()]

    def rest(self, part: str, blocks: list[Block], *, with_own: bool = True) -> list[Block]:
        """Whatever a part shows, by itself or through others, that is not among the blocks."""
        known = set(_WORD.findall(" ".join(map(str, blocks))))
        missing = []
        for text in self._shown(part, {part}, with_own):
            if not known.issuperset(words := _WORD.findall(text)):
                known.update(words)
                missing.append(Block(text))
        return missing

    def _shown(self, part: str, seen: set[str], with_own: bool = True) -> Iterator[str]:
        is_chart = with_own and name_of(self.package.xml(part)) == "chartSpace"
        if with_own:
            root = self.package.xml(part)
            yield from map(plain_text, root.iter("{*}p"))
            yield from word_art(root)
            for series in root.iter("{*}ser", "{*}strDim", "{*}numDim") if is_chart else ():
                yield _series(series)
            for comment in root.iter("{*}comment", "{*}threadedComment", "{*}cm"):
                about = f" on {cell}" if (cell := comment.get("ref")) else ""
                for text in comment.iterfind("{*}text"):
                    yield f"Comment{about}: {one_line(''.join(text.itertext()))}"
        for _, kind, target in self.package.links(part):
            if target in seen:
                continue
            seen.add(target)
            if kind in _SHOWN:
                yield from self._shown(target, seen)
            elif kind == "image":
                yield self.ocr.read_file(self.package.archive.read(target), self.place)
            elif kind in _EMBEDDED and not is_chart:  # a chart's own workbook is not on show
                self.gaps.add("Embedded files, recordings and controls were not read", self.place)

    def _block(self, block: anydoc.Block) -> Iterator[Block]:
        if block.kind == "heading":
            yield Block(one_line(self._inlines(block.content)), level=block.level or 1)
        elif block.table:
            yield from self._table(block.table)
        elif listed := block.list:
            for number, item in enumerate(listed.items, listed.start):
                others: Iterator[Block] = chain.from_iterable(map(self._block, item.blocks))
                first = next(others, Block(""))
                label = item.marker_label or _marker(listed.marker, number)
                if first.header:
                    first, others = Block(""), chain([first], others)
                yield Block(f"{label} {first.text}", first.level)
                yield from others
        elif block.blocks:
            for inner in block.blocks:
                yield from self._block(inner)
        else:
            yield Block(block.text or self._inlines(block.content).strip())

    def _table(self, table: anydoc.Table) -> Iterator[Block]:
        grid = table.grid
        if table.kind == "layout" or all(len(row) == 1 for row in grid):
            for cell in (slot.cell for row in grid for slot in row):
                for block in cell.blocks if cell else ():
                    yield from self._block(block)
            return
        rows: list[list[str]] = []
        for slots in grid:
            rows.append(row := [])
            for slot in slots:
                if cell := slot.cell:
                    row.append(self._text(cell.blocks))
                else:
                    row.append(rows[slot.origin_row or 0][slot.origin_col or 0])
        yield from tables.blocks(rows)

    def _text(self, source: list[anydoc.Block]) -> str:
        return " ".join(
            tables.inlined(self._block(block))
            if block.table
            else " ".join(found.text for found in self._block(block))
            for block in source
        ).strip()

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ()))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                is_struck = inline.style and inline.style.strike
                return f"~~{inline.text}~~" if is_struck else inline.text or ""
            case "link":
                return self._inlines(inline.content)
            case "math":
                return f"${inline.text}$"
            case "line_break":
                return "\n"
            case "checkbox":
                return "☒" if inline.checked else "☐"
            case "note_ref" if inline.note_id and inline.note_id in self._notes:
                self._due.append(inline.note_id)
                return f"[{self._notes[inline.note_id][0]}]"
            case "image":
                return f" {inline.alt or ''} {self._picture(inline.source)} "
        return ""

    def _picture(self, source: anydoc.ImageSource | None) -> str:
        if source and source.kind == "external":
            self.gaps.add("Linked pictures were not read", self.place)
        if not source or source.asset_id is None:
            return ""
        asset = self._assets[source.asset_id]
        return self.ocr.read_file(asset.data, self.place) if "image" in asset.media_type else ""


def plain_text(paragraph: Any) -> str:
    pieces = paragraph.iter("{*}t", *(f"{{*}}{name}" for name in _BREAKS))
    own = (piece for piece in pieces if next(piece.iterancestors("{*}p")) is paragraph)
    return one_line(
        "".join(
            piece.text or "" if name_of(piece) == "t" else " "
            for piece in own
            if "/math" not in str(piece.tag)
        )
    )


def word_art(root: Any) -> list[str]:
    """Text that is drawn along a path, as a watermark is."""
    return [text for path in root.iter("{*}textpath") if (text := path.get("string"))]


def _series(series: Any) -> str:
    def values(*names: str) -> list[str]:
        return [v.text or "" for name in names for v in series.iterfind(f"{{*}}{name}//{{*}}v")]

    if name_of(series) != "ser":  # the newer kinds of chart, such as a waterfall
        return ", ".join(point.text or "" for point in series.iter("{*}pt"))
    labels, numbers = values("cat", "xVal"), values("val", "yVal")
    points = map(" ".join, zip(labels, numbers, strict=True))
    listed = points if len(labels) == len(numbers) else labels + numbers
    return f"{' '.join(values('tx'))}: {', '.join(listed)}"


def _marker(kind: str, number: int) -> str:
    if kind == "bullet":
        return "-"
    return f"{spelled(kind, number) or number}."
