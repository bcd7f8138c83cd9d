"""One sheet of an XLSX workbook, as a table."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from zipfile import BadZipFile, ZipFile

from msgspec import Struct

from agents.bulk.datasets.limits import MAX_UNZIPPED_BYTES
from agents.bulk.datasets.reading import header
from agents.bulk.datasets.reading.base import Line, Options, Table, UnreadableFile
from agents.documents import UnreadableDocument, isolation


class Piece(Struct):
    """What the process that reads a workbook sends."""

    lines: list[Line] = []
    notes: list[str] = []
    error: str = ""
    option: str = "file"  # which the error asks to change


def read(file: IO[bytes], options: Options) -> Table:
    with suppress(BadZipFile):  # the reader will say so
        if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_UNZIPPED_BYTES:
            raise UnreadableFile(f"Unzipped, it is over {MAX_UNZIPPED_BYTES >> 20} MB. Split it.")
    file.seek(0)
    notes: list[str] = []
    lines = _lines(file.read(), options.sheet, notes)
    table = header.table(lines, "Row", options.header_row, is_grid=True)
    table.notes[:0] = notes
    return table


def _lines(content: bytes, sheet: str, notes: list[str]) -> Iterator[Line]:
    try:
        for piece in isolation.run(f"{__package__}.sheets:read", Piece, content, sheet):
            if piece.error:
                raise UnreadableFile(piece.error, piece.option)
            notes += piece.notes
            yield from piece.lines
    except UnreadableDocument as error:
        raise UnreadableFile(f"The workbook cannot be read: {error}.") from None
