"""Store a table as a dataset: all of it, or nothing."""

from collections.abc import Iterator
from itertools import count
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
from django.core.files.uploadedfile import UploadedFile
from django.db import connection, transaction

from agents.bulk.datasets import limits, mapping
from agents.bulk.datasets.models import Dataset, Row
from agents.bulk.datasets.reading import files, records
from agents.bulk.datasets.reading.base import Options, Table, UnreadableFile, letter
from agents.bulk.datasets.templating import PLACEHOLDER, find, folded

GROUP_BYTES = 2**18
GROUP_ROWS = 333  # some builds of SQLite take only 999 parameters

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[str]).decode


def from_file(dataset: Dataset, upload: UploadedFile, options: Options) -> Dataset:
    if (upload.size or 0) > limits.MAX_FILE_BYTES:
        raise UnreadableFile(f"It is over {limits.MAX_FILE_BYTES >> 20} MB. Split it.")
    name = upload.name or ""
    dataset.title = dataset.title or PurePath(name).stem[:200]
    assert upload.file
    return store(dataset, files.read(upload.file, name, options), "file")


def from_rows(dataset: Dataset, rows: list[Any]) -> Dataset:
    return store(dataset, records.table(enumerate(rows, 1), "Row", "rows"), "rows")


def store(dataset: Dataset, table: Table, source: str) -> Dataset:
    """Save the dataset and its rows. Raises `ValidationError`, under `source` for bad rows.

    The table is checked into a temporary file first, so the database is only locked for writing.
    """
    with TemporaryFile() as spool:
        dataset.row_count, filled = _check(table, spool, source)
        columns = _columns(table, filled)
        _check_size(dataset.row_count, list(columns), spool.tell(), source)
        dataset.columns, dataset.notes = list(columns), table.notes
        expected = dataset.expected_column or mapping.default_expected(dataset.columns)
        template = dataset.input_template or mapping.default_template(dataset.columns, expected)
        if not dataset.input_template and mapping.is_guess(dataset.columns):
            dataset.notes.append(f"No column is called input or the like, so {template} was taken.")
        dataset.input_template, dataset.expected_column = template, expected
        dataset.full_clean(exclude=["created_by", "notes"])
        dataset.notes += _empty_inputs(template, columns, spool)
        with transaction.atomic():
            dataset.save()
            _insert(dataset, columns, spool)
    return dataset


def _check(table: Table, spool: IO[bytes], source: str) -> tuple[int, set[int]]:
    """The number of rows, and the positions of the columns that hold something."""
    rows = size = 0
    filled: set[int] = set()
    for number, cells in table.lines:
        try:
            line = _encode(cells)
        except UnicodeError:
            cause = "has half of a Unicode character."
        else:
            rows, size = rows + 1, size + spool.write(line + b"\n")
            filled.update([position for position, cell in enumerate(cells) if cell.strip()])
            cause = fault(cells, line) or excess(rows, len(filled), size)
        if cause:
            raise UnreadableFile(f"{table.unit} {number} {cause}", source)
    if not rows:
        raise UnreadableFile(
            f"There are no rows{' below the header' * any(table.columns)}.", source
        )
    return rows, filled


def fault(cells: list[str], line: bytes) -> str:
    if len(line) > limits.MAX_CELL_LENGTH and max(map(len, cells)) > limits.MAX_CELL_LENGTH:
        return f"has a cell of over {limits.MAX_CELL_LENGTH:,} characters."
    if rb"\u0000" in line and "\0" in "".join(cells):  # PostgreSQL cannot store it
        return "has a null character. Remove it."
    return ""


def excess(rows: int, columns: int, size: int) -> str:
    if rows > limits.MAX_ROWS:
        limit = f"{limits.MAX_ROWS:,} rows"
    elif columns > limits.MAX_COLUMNS:
        limit = f"{limits.MAX_COLUMNS} columns"
    elif rows * columns > limits.MAX_CELLS:
        limit = f"{limits.MAX_CELLS:,} cells"
    elif size > limits.MAX_STORED_BYTES:
        limit = f"{limits.MAX_STORED_BYTES >> 20} MB of text"
    else:
        return ""
    return f"takes the dataset over its limit of {limit}. Split it."


def _check_size(rows: int, columns: list[str], size: int, source: str) -> None:
    try:
        names = _encode(columns)
    except UnicodeError:
        raise UnreadableFile("A column's name has half of a Unicode character.", source) from None
    # Every row is stored with the names of the columns.
    if cause := fault(columns, names) or excess(rows, len(columns), size + rows * len(names)):
        raise UnreadableFile(f"The header {cause}", source)


def _columns(table: Table, filled: set[int]) -> dict[str, int]:
    """Each column's position, by a name of its own. One with no name and no values is dropped."""
    given = {position: name for position, name in enumerate(table.columns) if name}
    reserved = set(map(folded, given.values()))
    taken: set[str] = set()
    columns = {}
    for position in sorted(filled | given.keys())[: limits.MAX_COLUMNS + 1]:
        name = given.get(position, "")
        if not name or folded(name) in taken:
            stem = name[:190] or f"Column {letter(position)}"
            names = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
            name = next(name for name in names if folded(name) not in taken | reserved)
            if table.columns:
                why = "repeats a name" if position in given else "has no name"
                table.notes.append(f"Column {letter(position)} {why}, so it is called “{name}”.")
        taken.add(folded(name))
        columns[name] = position
    return columns


def _empty_inputs(template: str, columns: dict[str, int], spool: IO[bytes]) -> list[str]:
    """Warn of rows with no input: they may be totals, units or remarks, and are kept."""
    used = {find(name, columns) for name in PLACEHOLDER.findall(template)}
    positions = [columns[name] for name in used]
    spool.seek(0)
    empty = (
        number
        for number, cells in enumerate(map(_decode, spool), 1)
        if not any(cells[at].strip() for at in positions if at < len(cells))
    )
    if (first := next(empty, None)) is None:
        return []
    others = sum(1 for _ in empty)
    which = f"Row {first} and {others:,} more have" if others else f"Row {first} has"
    return [f"{which} nothing in {' or '.join(f'“{name}”' for name in sorted(used))}."]


def _insert(dataset: Dataset, columns: dict[str, int], spool: IO[bytes]) -> None:
    # Plain SQL: making a model of each row would hold SQLite's one write lock far longer.
    key = Dataset._meta.pk.get_db_prep_value(dataset.pk, connection)
    insert = f'INSERT INTO {Row._meta.db_table} (dataset_id, number, "values") VALUES '
    numbers = count(1)

    def parameters(lines: list[bytes]) -> Iterator[Any]:
        for cells in map(_decode, lines):
            values = {name: cells[at] if at < len(cells) else "" for name, at in columns.items()}
            yield from (key, next(numbers), _encode(values).decode())

    spool.seek(0)
    with connection.cursor() as cursor:
        while lines := spool.readlines(GROUP_BYTES):
            for start in range(0, len(lines), GROUP_ROWS):
                group = lines[start : start + GROUP_ROWS]
                slots = ", ".join(["(%s, %s, %s)"] * len(group))
                cursor.execute(insert + slots, list(parameters(group)))
