"""Downloads that stream, and that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from turing.core.rest.encoding import encode

CHUNK_SIZE = 2**17

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # full-width signs too
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def csv_response(
    name: str, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> StreamingHttpResponse:
    """A streamed CSV download. `rows` is read lazily, so use `QuerySet.iterator()`."""
    return _Download(name, ".csv", "text/csv; charset=utf-8", _csv(chain([header], rows)))


def jsonl_response(name: str, records: Iterable[object]) -> StreamingHttpResponse:
    return _Download(name, ".jsonl", "application/jsonl", _jsonl(records))


def escape_cell(value: object) -> str:
    """A cell's text. What a spreadsheet would run as a formula gets an apostrophe before it."""
    match value:
        case str():
            return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
        case None:
            return ""
        case Decimal():
            return f"{value:f}"
        case bool() | int() | float() | list() | tuple() | dict():
            return encode(value).decode()
    return escape_cell(str(value))


class _Download(StreamingHttpResponse):
    def __init__(self, name: str, suffix: str, media_type: str, chunks: Iterator[bytes]) -> None:
        super().__init__(chunks, content_type=media_type)
        stem = "".join(filter(str.isprintable, name)).removesuffix(suffix)
        self["content-disposition"] = content_disposition_header(True, stem + suffix) or ""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        # Django's own would read the whole of a synchronous iterator into memory first.
        chunks = iter(self)
        pull = sync_to_async(lambda: next(chunks, None))
        while (chunk := await pull()) is not None:
            yield chunk


def _csv(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    buffer = io.StringIO()
    buffer.write("\ufeff")  # without it, Excel does not read the file as UTF-8
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow(map(escape_cell, row))
        if buffer.tell() >= CHUNK_SIZE:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def _jsonl(records: Iterable[object]) -> Iterator[bytes]:
    buffer = bytearray()
    for record in records:
        buffer += encode(record) + b"\n"
        if len(buffer) >= CHUNK_SIZE:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)
