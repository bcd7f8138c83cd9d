"""Find the header among the first lines of a CSV file or a sheet."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from agents.bulk.datasets.mapping import is_usual
from agents.bulk.datasets.reading.base import (
    Line,
    Table,
    UnreadableFile,
    column_name,
    excerpt,
    letter,
)

MOST_TITLES = 10
SAMPLE_LINES = 200

_NUMBER = re.compile(r"[-+$€£]?\d[\d.,:/% -]*")


def table(lines: Iterable[Line], unit: str, header_row: int | None, *, is_grid: bool) -> Table:
    """In a grid, a cell beyond the header is a column. In CSV, it is a stray separator."""
    filled = (line for line in lines if "".join(line[1]).strip())
    if header_row == 0:
        return Table(unit, filled)
    sample = list(islice(filled, SAMPLE_LINES))
    if not sample:
        return Table(unit)
    header_row = header_row or _find(sample, unit)
    rest = chain(sample, filled)
    found = Table(unit)
    for number, cells in rest:
        if number >= header_row:
            break
        if len(found.notes) < MOST_TITLES:
            found.notes.append(
                f"{unit} {number} is above the header, and left out: {_shown(cells)}"
            )
    if number != header_row:
        raise UnreadableFile(
            f"{unit} {header_row} is empty, so it is not the header.", "header_row"
        )
    found.columns = [column_name(cell, f"{unit} {number}") for cell in cells]
    found.lines = rest if is_grid else _within(rest, len(cells), number)
    return found


def _find(sample: list[Line], unit: str) -> int:
    top = sample[: MOST_TITLES + 1]
    # A title fills one cell. Or it is wider, and an empty line parts it from a wider table.
    at = next((at for at, (_, cells) in enumerate(top) if len(_used(cells)) > 1), 0)
    for after, (above, (number, cells)) in enumerate(pairwise(top), 1):
        is_parted = number > above[0] + 1 and not any("\n" in cell for cell in above[1])
        titles = [title for _, title in top[:after]]
        is_wider = len(_used(cells)) > max(len(_used(title)) for title in titles)
        if is_parted and is_wider and _has_usual(cells) and not any(map(_has_usual, titles)):
            at = after
    if doubt := _doubt(sample, at, unit.lower()):
        number, cells = sample[at]
        raise UnreadableFile(
            f"{unit} {number}, {_shown(cells)}, may not be the header: {doubt}. Set the header row "
            f"to {number} if it is, to the number of the one that is, or to 0 if there is none.",
            "header_row",
        )
    return sample[at][0]


def _doubt(sample: list[Line], at: int, unit: str) -> str:
    titles, (_, cells), below = sample[:at], sample[at], sample[at + 1 :]
    if not _has_usual(cells):
        for number, other in (*titles, *below[:MOST_TITLES]):
            names = [cell for cell in other if is_usual(cell)]
            if len(set(names)) >= min(2, len(_used(other))):
                return f"{unit} {number} looks more like one"
        if odd := [cell for column, cell in enumerate(cells) if _is_value(cell, column, below)]:
            return f"{excerpt(odd[0])} does not look like a column's name"
        if titles and sum(len(_used(other)) > 1 for _, other in below) * 2 <= len(below):
            return f"{unit} {titles[0][0]} comes before it"
    elif sum(map(is_usual, cells)) < 2:
        for number, title in titles:
            if _has_usual(title):
                return f"{unit} {number} looks like one too"
    # The first column may go without a name: that is how data frames save their index.
    covered = _used(cells) | {0}
    for number, other in below[: 1 if _has_usual(cells) else MOST_TITLES]:
        if unnamed := _used(other) - covered:
            return f"it has no name for column {letter(min(unnamed))}, which {unit} {number} fills"
    return ""


def _is_value(cell: str, column: int, below: list[Line]) -> bool:
    """A question names a survey's column, unless that is a column of questions."""
    if (ending := cell.strip()[-1:]) not in ("?", ":"):
        return bool(_NUMBER.fullmatch(cell.strip()))
    others = [text for _, cells in below for text in cells[column : column + 1] if text.strip()]
    alike = sum(text.strip().endswith(ending) for text in others)
    return not below or alike * 4 > len(others)


def _within(lines: Iterable[Line], width: int, header_row: int) -> Iterator[Line]:
    for number, cells in lines:
        if len(cells) > width and "".join(cells[width:]).strip():
            raise UnreadableFile(
                f"Line {number} has {len(cells)} cells, but the header on line {header_row} has "
                f"{width}. Put quotes around a cell that has the separator in it."
            )
        yield number, cells


def _used(cells: list[str]) -> set[int]:
    return {position for position, cell in enumerate(cells) if cell.strip()}


def _has_usual(cells: list[str]) -> bool:
    return any(map(is_usual, cells))


def _shown(cells: list[str]) -> str:
    return excerpt(" | ".join(filter(str.strip, cells)))
