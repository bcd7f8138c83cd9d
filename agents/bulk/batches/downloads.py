"""A batch's results beside their rows, as files."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils.text import slugify

from agents.bulk.batches.models import Batch, Result
from agents.bulk.batches.results import PAGE, Values
from capabilities.messages import Json
from turing.core.exports import csv_response, jsonl_response

NOT_RUN = "not_run"
CSV_FIELDS = {
    "answer": "text",
    "status": "status",
    "error": "error",
    "finish_reason": "finishReason",
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cost_usd": "costUsd",
}


def record(result: Result, values: Values) -> Json:
    return {
        "number": result.number,
        "values": values,
        "status": result.status,
        "way": result.way,
        "text": result.text,
        "error": "" if result.status == Result.Status.STARTED else result.error,
        "finishReason": result.finish_reason,
        "model": result.model,
        "inputTokens": result.input_tokens,
        "outputTokens": result.output_tokens,
        "costUsd": result.cost_usd,
        "degraded": [],
        **result.extras,
    }


def download(batch: Batch, kind: str) -> StreamingHttpResponse:
    name = slugify(batch.title) or "batch"
    if kind == "jsonl":
        return jsonl_response(name, _records(batch))
    columns = batch.cases.columns
    has_files = batch.files.exists()
    names = ("row", *CSV_FIELDS, "degraded", *["files"] * has_files)
    first, *ours = (_apart(name, columns) for name in names)
    rows = (
        [
            found["number"],
            *map(found["values"].get, columns),
            *map(found.get, CSV_FIELDS.values()),
            " ".join(verdict["message"] for verdict in found["degraded"]),
            *[" ".join(file["url"] for file in found.get("files", ()))] * has_files,
        ]
        for found in _records(batch)
    )
    return csv_response(name, [first, *columns, *ours], rows)


def _records(batch: Batch) -> Iterator[Json]:
    """Every row of the dataset, whether it ran or not."""
    for first in range(1, batch.cases.last_number + 1, PAGE):
        span = {"number__range": (first, first + PAGE - 1)}
        results = {result.number: result for result in batch.results.filter(**span)}
        rows = batch.cases.rows.filter(**span).order_by("number")
        for number, values in list(rows.values_list("number", "values")):
            yield record(results.get(number) or Result(number=number, status=NOT_RUN), values)


def _apart(name: str, columns: list[str]) -> str:
    """Name the results' columns apart from the dataset's, which may have its own "answer"."""
    while name in map(str.lower, columns):
        name = f"batch_{name}"
    return name
