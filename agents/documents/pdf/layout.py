"""Find paragraphs, headings, columns and tables among a page's words.

Words keep the order in which the page draws them. Nearly every program draws in reading order,
which is safer than a guess from where they lie.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median
from typing import Any

from agents.documents import tables
from agents.documents.base import Block
from agents.documents.pdf.marks import HYPHEN, MOST_SLANT, Box, Marks, around
from agents.documents.pdf.rows import runs

MOST_RULES = 1500
# How many times the usual height a heading of each level is, at least.
HEADINGS = (1.55, 1.3, 1.12)
LONGEST_HEADING = 150
# So many blocks may be a page's header, or its footer.
MARGIN = 2
EDGE = 0.07  # of a page's height, where they lie
WORDS_IN_PROSE = 5

_MARKER = re.compile(r"\W|\(?\w{1,3}[.)]")  # a list's bullet or number
_BROKEN_WORD = re.compile(rf"(?<=[^\W\d]){HYPHEN}\s(?=[a-zß-ÿа-я])")


@dataclass
class Table:
    rows: list[list[str]]
    left: float
    # Of one with no grid, as they lie.
    cells: list[list[Box]] = field(default_factory=list)
    columns: list[Box] = field(default_factory=list)


class Layout:
    """It goes through the pages in order, since a table can run on from one to the next."""

    def __init__(self) -> None:
        self._heights: Counter[float] = Counter()
        self._open: tuple[Table, str] | None = None
        self._body = Box(0, 0, 0, 0)

    def blocks(self, marks: Marks) -> list[Block]:
        self._heights.update(round(w.height, 1) for w in marks.words if w.slant <= MOST_SLANT)
        page = marks.box(marks.page.get_bbox())
        edge = page.height * EDGE
        self._body = Box(page.left, page.top + edge, page.right, page.bottom - edge)
        found: list[Block | Table] = []
        # A watermark or a label up the margin is no heading, and no part of the lines it crosses.
        aside: list[str] = []
        for piece in _around_tables(marks):
            if isinstance(piece, Table):
                found.append(piece)
                continue
            aside += (word.text for word in piece if word.slant > MOST_SLANT)
            if upright := [word for word in piece if word.slant <= MOST_SLANT]:
                found += self._flow(_lines(upright))
        blocks: list[Block] = []
        earlier, self._open = self._open, None
        for at, item in enumerate(found):
            if isinstance(item, Block):
                blocks.append(item)
                if item.level:
                    earlier = self._open = None
                continue
            if earlier and at <= MARGIN and (continued := _continued(item, earlier[0])):
                item = continued
                rows = tables.lines(item.rows).removeprefix(f"{earlier[1]}\n")
                blocks.append(Block(rows, header=earlier[1]))
            else:
                blocks += tables.blocks(item.rows)
            is_last = at >= len(found) - 1 - MARGIN and blocks and blocks[-1].header
            earlier, self._open = None, (item, blocks[-1].header) if is_last else None
        return [*blocks, Block(" ".join(aside))] if aside else blocks

    def _flow(self, lines: list[list[Box]]) -> Iterator[Block | Table]:
        text: list[Box] = []
        for is_table, rows in runs(_parted(lines)):
            if not is_table:
                text += (_joined(line) for row in rows for line in row.lines)
                continue
            yield from self._paragraphs(text)
            text, run = [], [row.cells for row in rows]
            columns = max(run, key=len)
            if _is_prose(run):
                for at in range(len(columns)):
                    pieces = (piece for row in rows for line in row.lines for piece in line)
                    yield from self._paragraphs([p for p in pieces if _column(p, columns) == at])
            else:
                yield _unruled(run, columns)
        yield from self._paragraphs(text)

    def _paragraphs(self, lines: list[Box]) -> Iterator[Block]:
        usual = max(self._heights, key=self._heights.__getitem__)

        def level_of(line: Box) -> int:
            ranks = (n for n, least in enumerate(HEADINGS, 1) if line.height > usual * least)
            level = next(ranks, 0)
            # A page's header or footer must not pass for a section's heading.
            return level if level == 1 or self._body.holds(line) else 0

        for level, group in groupby(lines, level_of):
            run = list(group)
            text = run[0].text
            for above, line in pairwise(run):
                is_near = -line.height < line.top - above.bottom < line.height * 0.6
                text += ("\n" if is_near else "\n\n") + line.text
            for paragraph in _mended(text).split("\n\n"):
                if level and 1 < len(paragraph) <= LONGEST_HEADING:
                    yield Block(paragraph.replace("\n", " "), level)
                else:
                    yield Block(paragraph)


def _around_tables(marks: Marks) -> Iterator[Table | list[Box]]:
    """The ruled tables, and the runs of words between them."""
    grids = _grids(marks)
    outlines = [around(cells) for cells in grids]

    def home(word: Box) -> int | None:
        if MOST_SLANT < word.slant < 90 - MOST_SLANT:  # a column's name may stand on end
            return None
        inside = (at for at, outline in enumerate(outlines) if outline.holds(word))
        return next((at for at in inside if any(cell.holds(word) for cell in grids[at])), None)

    homes = list(map(home, marks.words))
    done = set()
    for at, run in groupby(zip(homes, marks.words, strict=True), lambda pair: pair[0]):
        if at is None:
            yield [word for _, word in run]
        elif at not in done:
            done.add(at)
            yield _ruled(grids[at], [w for h, w in zip(homes, marks.words, strict=True) if h == at])


def _grids(marks: Marks) -> list[list[Box]]:
    rules = list(marks.rules())
    upright = [rule.height > rule.right - rule.left for rule in rules]
    if not 3 <= sum(upright) <= len(rules) - 3 <= MOST_RULES:
        return []
    from pdfplumber import table  # slow to import

    edges: list[dict[str, Any]] = [
        {"x0": r.left, "x1": r.right, "top": r.top, "bottom": r.bottom, "doctop": r.top}
        | {"width": r.right - r.left, "height": r.height, "orientation": "v" if is_upright else "h"}
        for r, is_upright in zip(rules, upright, strict=True)
    ]
    crossings = table.edges_to_intersections(table.merge_edges(edges, 3, 3, 3, 3), 3, 3)
    grids = table.cells_to_tables(table.intersections_to_cells(crossings))
    cells = ([Box(*cell) for cell in grid] for grid in grids)
    return sorted((grid for grid in cells if len({cell.top for cell in grid}) > 1), key=len)


def _ruled(cells: list[Box], words: list[Box]) -> Table:
    tops, lefts = sorted({cell.top for cell in cells}), sorted({cell.left for cell in cells})
    rows = [[""] * len(lefts) for _ in tops]
    for cell in cells:
        text = _mended(" ".join(word.text for word in words if cell.holds(word)))
        for row, top in zip(rows, tops, strict=True):
            if cell.top <= top < cell.bottom:
                for at, left in enumerate(lefts):
                    if cell.left <= left < cell.right:
                        row[at] = text
    return Table(rows, lefts[0])


def _lines(words: list[Box]) -> list[list[Box]]:
    lines: list[list[Box]] = []
    for word in words:
        if lines and word.is_level_with(lines[-1][-1]):
            lines[-1].append(word)
        else:
            lines.append([word])
    # What was typed onto a form is drawn after all of its labels.
    kept: list[list[Box]] = []
    labels: list[list[Box]] = []
    for line in lines:
        beside = (
            ln for ln in labels if ln[-1].is_level_with(line[0]) and ln[0].left < line[0].left
        )
        if len(line) <= WORDS_IN_PROSE and (label := next(beside, None)):
            label += line
            continue
        kept.append(line)
        if line[-1].text.endswith((":", "_")) and len(line) <= WORDS_IN_PROSE:
            labels.append(line)
    return kept


def _parted(lines: list[list[Box]]) -> Iterator[list[Box]]:
    """Each line's cells. In a tight row, the other rows tell where a column starts."""
    parted = [_cells(line, set()) for line in lines]
    starts = {round(cell.left, 1) for cells in parted for cell in cells[1:]}
    for line, cells in zip(lines, parted, strict=True):
        yield _cells(line, starts) if len(cells) > 1 else cells


def _cells(line: list[Box], starts: set[float]) -> list[Box]:
    """A line's words, parted wherever a gap is far wider than a space."""
    cells = [[line[0]]]
    for before, word in pairwise(line):
        gap = max(word.left - before.right, before.left - word.right)
        is_label = before.text.endswith(":") or (
            before is line[0] and _MARKER.fullmatch(before.text)
        )
        widest_space = word.height * (0.3 if round(word.left, 1) in starts else 1)
        if gap > widest_space and not is_label:
            cells.append([])
        cells[-1].append(word)
    return list(map(_joined, cells))


def _joined(words: list[Box]) -> Box:
    whole = around(words, " ".join(word.text for word in words))
    whole.top = whole.bottom - median(word.height for word in words)
    return whole


def _is_prose(run: list[list[Box]]) -> bool:
    """Columns that were drawn a line of each at a time: all are wordy, and sentences run on."""
    lengths = ([len(cells[at].text.split()) for cells in run] for at in (0, -1))
    runs_on = sum(cells[0].text[0].islower() for cells in run)
    return runs_on > 0 and all(median(each) >= WORDS_IN_PROSE for each in lengths)


def _column(cell: Box, columns: list[Box]) -> int:
    overlaps = [min(cell.right, other.right) - max(cell.left, other.left) for other in columns]
    return overlaps.index(max(overlaps))


def _row(cells: list[Box], columns: list[Box]) -> list[str]:
    row = [""] * len(columns)
    for position, cell in enumerate(cells):
        at = position if len(cells) == len(columns) else _column(cell, columns)
        row[at] = f"{row[at]} {_mended(cell.text)}".strip()
    return row


def _unruled(cells: list[list[Box]], columns: list[Box]) -> Table:
    return Table([_row(row, columns) for row in cells], columns[0].left, cells, columns)


def _continued(table: Table, earlier: Table) -> Table | None:
    """The table in the columns of the last page's, if it is the rest of that."""
    columns, first = earlier.columns, table.rows[0]
    is_words = all(first) and len(set(first)) > 1 and not tables.has_number(first)
    if is_words and all(map(tables.has_number, earlier.rows[-3:])):  # a header of its own
        return None
    if len(first) == len(earlier.rows[0]):
        return table if abs(table.left - earlier.left) < 20 else None
    # In a statement, no row fills both Debit and Credit.
    is_under = all(
        any(cell.left < other.right and other.left < cell.right for other in columns)
        for cell in table.columns
    )
    is_sparse = 0 < len(table.columns) < len(columns) and tables.has_number(first)
    return _unruled(table.cells, columns) if is_sparse and is_under else None


def _mended(text: str) -> str:
    return re.sub(rf"{HYPHEN}\s?", "-", _BROKEN_WORD.sub("", text))
