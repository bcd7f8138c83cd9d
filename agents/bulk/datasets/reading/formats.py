"""What calamine does not tell of a sheet: its cells' number formats, and its size beforehand."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, repeat
from typing import IO

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string

from agents.bulk.datasets.limits import MAX_CELLS
from agents.bulk.datasets.reading.base import UnreadableFile
from agents.documents.package import Package
from agents.documents.workbooks import sheet_parts, uncalculated

# calamine holds every cell from A1 to the last that has a value, empty ones too.
MOST_CELLS_READ = 3 * MAX_CELLS

# A row or a cell, with its column, its row, its style, and a slash if it is empty.
_TAG = re.compile(
    rb"<(?:\w++:)?+(row|c)(?:\s++(?:r\s*+=\s*+.([A-Za-z]*+)(\d++).|s\s*+=\s*+.(\d++).|[^\s/<>]++))*+"
    rb"\s*+(/?)"
)


class Formats:
    def __init__(self, package: Package, name: str) -> None:
        self.uncalculated = ""  # the first cell whose formula has no saved result
        self._rows: defaultdict[int, dict[int, str]] = defaultdict(dict)
        patterns, columns = _patterns(package), dict[bytes, int]()
        row = column = height = width = 0
        for xml in _pieces(package.archive.open(sheet_parts(package)[name])):
            self.uncalculated = self.uncalculated or uncalculated(xml)
            for tag, letters, digits, style, is_empty in _TAG.findall(xml):
                # A place that is left out is the next one.
                if tag == b"row":
                    row, column = int(digits or row + 1), 0
                    continue
                if letters and letters not in columns:
                    columns[letters] = column_index_from_string(letters.decode())
                column = columns[letters] if letters else column + 1
                if not is_empty:
                    height = row
                    if column > width:
                        width = column
                    if pattern := patterns.get(style):
                        self._rows[row][column] = pattern
            if height * width > MOST_CELLS_READ:
                raise UnreadableFile(
                    f"By row {height} the sheet has too many cells, empty ones included. "
                    "Copy the data to a new sheet."
                )

    def of_row(self, number: int) -> Iterator[str]:
        """Each cell's format from the first column on, without end. General is empty."""
        return map(self._rows.pop(number, {}).get, count(1), repeat(""))


def _pieces(source: IO[bytes]) -> Iterator[bytes]:
    """Each ends with a row."""
    rest = b""
    while piece := source.read(2**20):
        rows, end, rest = (rest + piece).rpartition(b"row>")
        yield rows + end
    yield rest


def _patterns(package: Package) -> dict[bytes, str]:
    """By the number of the style, but for General."""
    patterns = {}
    for styles in map(package.xml, package.related(package.main, "styles").values()):
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        known = BUILTIN_FORMATS | {int(f.get("numFmtId")): f.get("formatCode") for f in own}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if (pattern := known.get(int(style.get("numFmtId", 0)), "General")) != "General":
                patterns[b"%d" % number] = pattern
    return patterns
