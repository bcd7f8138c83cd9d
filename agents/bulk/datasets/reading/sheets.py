"""What runs in the process that reads a workbook: choose a sheet, and give its cells as text."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from agents.bulk.datasets.limits import MAX_UNZIPPED_BYTES
from agents.bulk.datasets.mapping import is_usual
from agents.bulk.datasets.reading import header
from agents.bulk.datasets.reading.base import Line, UnreadableFile, excerpt
from agents.bulk.datasets.reading.cells import shown
from agents.bulk.datasets.reading.formats import Formats
from agents.bulk.datasets.reading.workbook import Piece
from agents.bulk.datasets.templating import find
from agents.documents.package import Package
from agents.documents.workbooks import mend_dates

LINES_IN_PIECE = 200


class _Book:
    def __init__(self, content: bytes) -> None:
        self.package = Package(content, "workbook", "sheets", MAX_UNZIPPED_BYTES)
        if mend_dates(self.package):
            content = self.package.saved()
        self._values = CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [s for s in self._values.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def lines(self, name: str, *, needs_results: bool = False) -> Iterator[Line]:
        formats = Formats(self.package, name)  # first, since it refuses a sheet that is too large
        if needs_results and formats.uncalculated:
            raise UnreadableFile(
                f"Cell {formats.uncalculated} has a formula with no saved result. "
                "Open the file in a spreadsheet program, and save it again."
            )
        sheet = self._values.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.end:
            rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
            for number, row in enumerate(rows, 1):
                margin = [""] * (sheet.end[1] + 1 - len(row))  # it starts at the first value
                yield number, list(map(shown, margin + row, formats.of_row(number)))


def read(content: bytes, wanted: str) -> Iterator[Piece]:
    try:
        book = _Book(content)
        name = _sheet(book, wanted)
        if len(book.names) > 1:
            yield Piece(notes=[f"Only the sheet {excerpt(name)} was read."])
        lines = book.lines(name, needs_results=True)
        while some := list(islice(lines, LINES_IN_PIECE)):
            yield Piece(some)
    except UnreadableFile as error:
        yield Piece(error=error.cause, option=error.option)
    except MemoryError:
        raise
    except Exception:  # whatever zipfile and the parsers raise
        cause = "This is not an XLSX workbook, or it is damaged. Save it again as XLSX or CSV."
        yield Piece(error=cause)


def _sheet(book: _Book, wanted: str) -> str:
    if wanted:
        if name := wanted if wanted in book.names else find(wanted, book.names):
            return name
        cause, names = f"There is no sheet {excerpt(wanted)}.", book.names
    else:
        names = _with_tables(book)
        if len(names) < 2:
            return (names or book.visible or book.names)[0]
        cause = "More than one sheet has rows."
    raise UnreadableFile(
        f"{cause} Set the sheet to one of: {', '.join(map(excerpt, names))}.", "sheet"
    )


def _with_tables(book: _Book) -> list[str]:
    """Remarks are no table: a single line or, beside a wider sheet, a column of no usual name."""
    if len(book.visible) == 1:
        return book.visible
    long, tabular = [], []
    for name in book.visible:
        filled = (list(filter(None, cells)) for _, cells in book.lines(name) if any(cells))
        top = list(islice(filled, header.SAMPLE_LINES))
        if len(top) > 1:
            long.append(name)
        if any(len(cells) > 1 or is_usual(cells[0]) for cells in top):
            tabular.append(name)
    return [name for name in long if name in tabular] or long
