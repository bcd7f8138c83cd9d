"""A dataset as a file."""

from django.http import StreamingHttpResponse

from agents.bulk.datasets.models import Dataset
from turing.core.exports import csv_response, jsonl_response

FORMATS = ("csv", "jsonl")


def download(dataset: Dataset, kind: str) -> StreamingHttpResponse:
    columns = dataset.columns
    stored = dataset.rows.values_list("values", flat=True).iterator(500)
    rows = ([values.get(column, "") for column in columns] for values in stored)
    if kind == "csv":
        return csv_response(dataset.slug, columns, rows)
    return jsonl_response(dataset.slug, (dict(zip(columns, row, strict=True)) for row in rows))
