"""Rows of cells as text, with the header told apart from titles and data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from agents.documents.base import Block, one_line

MOST_TITLES = 10

NUMBER = re.compile(r"[-+($€£ ]*\d[\d.,:/%)€ -]*")


def blocks(grid: Iterable[Sequence[str]]) -> Iterator[Block]:
    """A merged cell's text is expected in each place that the cell covers."""
    rows = [list(map(one_line, row)) for row in grid]
    for table in _tables(rows):
        width = max(len(set(row) - {""}) for row in table[: 5 * MOST_TITLES])
        top = enumerate(table[: MOST_TITLES + 1])
        at = next((at for at, row in top if _is_header(row, width)), 0)
        for title in table[:at]:
            yield Block(" | ".join(text for text, _ in groupby(title) if text))
        # Under a cell that spans columns, the next row names each of them.
        spans = any(left and left == right for left, right in pairwise(table[at]))
        end = at + 1 + (spans and len(table) > at + 2 and not has_number(table[at + 1]))
        header, body = lines(table[at:end]), lines(table[end:])
        yield Block(body, header=header) if body and width > 1 else Block(lines(table[at:]))


def lines(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(" | ".join(row).rstrip(" |").lstrip() for row in rows)


def inlined(inner: Iterable[Block]) -> str:
    """What is inside a cell, so that an inner table's cells do not pass for the outer one's."""
    text = "\n".join(str(block) if block.header else block.text for block in inner)
    return text.replace(" | ", ", ").replace("\n", "; ")


def _tables(rows: list[list[str]]) -> list[list[list[str]]]:
    """After an empty row, a row of words starts another table, under numbers or if it is wider."""
    tables: list[list[list[str]]] = []
    for is_filled, run in groupby(rows, any):
        if is_filled:
            part = list(run)
            if not tables or _starts_table(part, tables[-1]):
                tables.append([])
            tables[-1] += part
    return tables


def _starts_table(rows: list[list[str]], above: list[list[str]]) -> bool:
    wide, earlier = (
        [row for row in each[: MOST_TITLES + 2] if len(set(row) - {""}) > 1]
        for each in (rows, above)
    )
    if len(wide) < 2 or has_number(wide[0]):
        return False
    is_wider = len(earlier) > 1 and all(_filled(wide[0]) > _filled(row) for row in earlier)
    return is_wider or has_number(above[-1])


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _is_header(row: list[str], width: int) -> bool:
    filled = list(filter(None, row))
    is_over_labels = len(filled) == len(row) - 1 == width - 1 and not row[0]
    return is_over_labels or (len(set(filled)) > 1 and len(filled) * 2 > width)


def has_number(row: list[str]) -> bool:
    return any(map(NUMBER.fullmatch, row))
