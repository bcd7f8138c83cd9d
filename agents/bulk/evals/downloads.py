"""A run's results as a file."""

from collections.abc import Iterator
from itertools import product
from operator import itemgetter
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.timezone import localtime

from agents.bulk.datasets.rows import expected_for, messages_for
from agents.bulk.evals.models import EvalRun
from turing.core.exports import csv_response, jsonl_response
from turing.core.rest.naming import camel

_FIELDS = (
    *("repeat", "outcome", "answer", "error", "finish_reason", "tools", "fired", "degraded"),
    *("latency_ms", "cost_usd", "judge_cost_usd", "llm_instance_id", "turn_id"),
)
_NAMES = ("case", "variant", "input", "expected", *map(camel, _FIELDS))
_place = itemgetter("case", "variant", "repeat")
NOT_RUN = "not_run"
WORDS = {True: "pass", False: "fail", None: "error"}


def download(run: EvalRun, kind: str) -> StreamingHttpResponse:
    """Stream the run's results as a file. `kind` is csv or jsonl."""
    name = f"{run.eval.slug}-{localtime(run.created_at):%Y%m%d-%H%M%S}"
    if kind == "jsonl":
        return jsonl_response(name, _records(run))
    header = [*_NAMES, *(grader.label for grader in run.applied)]
    rows = (cells + [None] * (len(header) - len(cells)) for cells in map(_cells, _records(run)))
    return csv_response(name, header, rows)


def _records(run: EvalRun) -> Iterator[dict[str, Any]]:
    """Every answer that the run was to give, whether it did or not."""
    variants, labels = run.compared, [grader.label for grader in run.applied]
    attempts = list(product(range(len(variants)), range(1, run.repeats + 1)))
    rows = run.cases.rows.order_by("number").values_list("number", "values")
    stored = run.results.values("case", "variant", "grades", *_FIELDS).iterator()
    upcoming = next(stored, None)
    for case, values in rows.iterator():
        asked = "\n\n".join(message.text for message in messages_for(run.cases, values))
        expected = expected_for(run.cases, values)
        for variant, repeat in attempts:
            result: Any = {"repeat": repeat, "outcome": NOT_RUN, "grades": []}
            if upcoming and _place(upcoming) == (case, variant, repeat):
                result, upcoming = upcoming, next(stored, None)
            cells = (case, variants[variant].label, asked, expected, *map(result.get, _FIELDS))
            graded = zip(labels, result["grades"], strict=False)
            named = [{"grader": label} | grade for label, grade in graded]
            yield dict(zip(_NAMES, cells, strict=True), grades=named)


def _cells(record: dict[str, Any]) -> list[object]:
    grades = record.pop("grades")
    return [*record.values(), *(f"{WORDS[grade['passed']]}: {grade['detail']}" for grade in grades)]
