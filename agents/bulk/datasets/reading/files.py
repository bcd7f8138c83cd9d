"""Choose the reader for a file."""

from pathlib import PurePath
from typing import IO

from agents.bulk.datasets.reading import delimited, records, text, workbook
from agents.bulk.datasets.reading.base import Options, Table, UnreadableFile

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DELIMITED, _JSON, _EITHER = (".csv", ".tsv", ".tab"), (".jsonl", ".ndjson", ".json"), (".txt", "")


def read(file: IO[bytes], name: str, options: Options) -> Table:
    """Raises `UnreadableFile`, as does going through the table's lines."""
    start = file.read(4)
    file.seek(0)
    if start == _ZIP:
        return workbook.read(file, options)
    if start == _OLD_OFFICE:
        raise UnreadableFile(
            "This is an XLS file, or has a password. Save it as XLSX, without one."
        )
    suffix = PurePath(name.strip()).suffix.lower()
    if suffix not in (*_DELIMITED, *_JSON, *_EITHER):
        cause = "is not really a workbook" if suffix == ".xlsx" else "is of another kind"
        raise UnreadableFile(f"{name} {cause}. Upload CSV, TSV, XLSX, JSONL or JSON.")
    content = text.Decoded(file, options.encoding)
    if content.opening.startswith("```"):
        raise UnreadableFile(
            "Line 1 opens a Markdown code block. Remove it, and the ``` at the end."
        )
    if suffix in _JSON or (suffix in _EITHER and content.opening.lstrip("[ \t\n").startswith("{")):
        return records.read(content)
    return delimited.read(content, options)
