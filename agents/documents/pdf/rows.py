"""The rows of a table that has no grid, from the order in which its lines are drawn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile

from agents.documents.pdf.marks import Box, around
from agents.documents.tables import NUMBER

MOST_LINES = 8  # in a cell. More are a column of prose.
LEAST_ROWS = 3  # of two columns


@dataclass
class Row:
    cells: list[Box]
    lines: list[list[Box]]  # as they were drawn, each parted at its wide gaps


def runs(lines: Iterable[list[Box]]) -> Iterator[tuple[bool, list[Row]]]:
    """Rows that follow each other, and whether they make a table."""
    rows = [each for row in _rows(lines) for each in _unstacked(row)]
    fits = (len(row.cells) > 1 or _is_between(rows, at) for at, row in enumerate(rows))
    for is_split, group in groupby(zip(fits, rows, strict=True), lambda pair: pair[0]):
        run = [row for _, row in group]
        least = 2 if len(run[0].cells) > 2 else LEAST_ROWS
        yield is_split and sum(len(row.cells) > 1 for row in run) >= least, run


def _rows(lines: Iterable[list[Box]]) -> list[Row]:
    rows: list[Row] = []
    for line in lines:
        if rows and _wraps(rows[-1].cells, line[0]):
            rows[-1].cells[-1:] = [_stacked([rows[-1].cells[-1], line[0]]), *line[1:]]
        elif before := _beside(rows, line[0]):
            if len(before) > 1:  # they were the lines of the first cell
                first = _stacked([row.cells[0] for row in before])
                rows[-len(before) :] = [Row([first], [ln for row in before for ln in row.lines])]
            rows[-1].cells += line
        else:
            rows.append(Row(list(line), []))
        rows[-1].lines.append(line)
    return rows


def _unstacked(row: Row) -> list[Row]:
    """An invoice may draw all of its labels, and then the amount beside each."""
    half = len(row.lines) // 2
    if half < 2 or len(row.lines) % 2 or any(len(line) > 1 for line in row.lines):
        return [row]
    pairs = [a + b for a, b in zip(row.lines[:half], row.lines[half:], strict=True)]
    if all(
        label.is_level_with(amount) and NUMBER.fullmatch(amount.text) for label, amount in pairs
    ):
        return [Row(pair, [pair]) for pair in pairs]
    return [row]


def _wraps(cells: list[Box], piece: Box) -> bool:
    """Whether it is the next line of a row's last cell."""
    last = cells[-1]
    is_under = abs(piece.top - last.bottom) < piece.height * 0.4 and piece.left < last.right
    return len(cells) > 1 and is_under and piece.left > cells[-2].right


def _beside(rows: list[Row], piece: Box) -> list[Row]:
    """The last rows, if this starts a cell to the right of them."""

    def is_left(row: Row) -> bool:
        whole = around(row.cells)
        is_near = whole.top - MOST_LINES * piece.height < piece.middle < whole.bottom
        return is_near and whole.right < piece.left

    if not rows or not is_left(rows[-1]):
        return []
    if len(rows[-1].cells) > 1:
        return rows[-1:]
    lines = list(takewhile(lambda row: len(row.cells) == 1 and is_left(row), reversed(rows)))
    return lines[::-1] if len(lines) < MOST_LINES else []


def _is_between(rows: list[Row], at: int) -> bool:
    """A label or a loose line, close between two rows of one table."""
    if not 0 < at < len(rows) - 1:
        return False
    above, [own], below = (row.cells for row in rows[at - 1 : at + 2])
    gaps = (own.top - around(above).bottom, around(below).top - own.bottom)
    return len(above) == len(below) > 1 and all(abs(gap) < own.height * 0.8 for gap in gaps)


def _stacked(lines: list[Box]) -> Box:
    return around(lines, " ".join(line.text for line in lines))
