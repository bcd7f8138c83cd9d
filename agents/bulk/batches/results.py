"""Which rows are left, and keeping what became of the others."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

import msgspec
from django.db.models import F
from msgspec.structs import replace

from agents.bulk.batches.models import Batch, Result, Way
from agents.chat.contract import ChatReply
from turing.core.jobs import Run
from turing.core.jobs.run import storable

PAGE = 500
EXTRAS = (
    "degraded",
    "fallbacks",
    "citations",
    "tool_calls",
    "files",
    "reasoning",
    "logprobs",
    "details",
)

# PostgreSQL cannot store it. An escaped backslash is matched first, and kept.
_NUL = re.compile(rb"(\\\\)|\\u0000")

Values = Mapping[str, str]


def waiting_rows(batch: Batch) -> Iterator[tuple[int, Values]]:
    for first in range(1, batch.cases.last_number + 1, PAGE):
        span = (first, min(first + PAGE - 1, batch.cases.last_number))
        taken = set(batch.results.filter(number__range=span).values_list("number", flat=True))
        if len(taken) <= span[1] - first:
            rows = batch.cases.rows.filter(number__range=span).values_list("number", "values")
            yield from (row for row in list(rows) if row[0] not in taken)


def has_waiting_rows(batch: Batch) -> bool:
    return batch.results.count() < batch.cases.row_count


def with_values(batch: Batch, results: Sequence[Result]) -> list[tuple[Result, Values]]:
    rows = batch.cases.rows.filter(number__in=[result.number for result in results])
    values = dict(rows.values_list("number", "values"))
    return [(result, values[result.number]) for result in results]


def result_of(batch: Batch, number: int, way: Way, reply: ChatReply, error: str) -> Result:
    reply.files = [
        replace(file, url=f"/api/batch/{batch.pk}/files/{file.id}") if file.id else file
        for file in reply.files
    ]
    spelled = dict(zip(reply.__struct_fields__, reply.__struct_encode_fields__, strict=True))
    extras = {spelled[name]: value for name in EXTRAS if (value := getattr(reply, name))}
    usage = reply.usage
    return Result(
        batch_id=batch.pk,
        number=number,
        status=Result.Status.FAILED if error else Result.Status.SUCCEEDED,
        way=way,
        text=storable(reply.text),
        error=storable(error),
        finish_reason="error" if error else reply.finish_reason,
        model=storable(reply.model),
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=usage.cost_usd if usage.input_tokens else Decimal(0),
        extras=msgspec.json.decode(_NUL.sub(rb"\1", msgspec.json.encode(extras))),
    )


def keep(run: Run, batch: Batch, results: list[Result]) -> None:
    """Save results, and add them to the batch's totals. Call it inside a step."""
    numbers = [result.number for result in results]
    batch.results.filter(number__in=numbers, status=Result.Status.STARTED).delete()
    Result.objects.bulk_create(results)
    made = [file["id"] for result in results for file in result.extras.get("files", ())]
    earlier = batch.files.filter(number__in=numbers).exclude(pk__in=list(filter(None, made)))
    earlier.delete()
    failed = sum(result.status == Result.Status.FAILED for result in results)
    costs = [result.cost_usd for result in results if result.cost_usd is not None]
    Batch.objects.filter(pk=batch.pk).update(
        succeeded=F("succeeded") + len(results) - failed,
        failed=F("failed") + failed,
        cost_usd=F("cost_usd") + sum(costs) if len(costs) == len(results) else None,
    )
    save_progress(run, batch)


def fail_started(run: Run, batch: Batch) -> None:
    """Fail the rows that were cut off after a tool had effects. Call it while no row runs."""
    if started := list(batch.results.filter(status=Result.Status.STARTED)):
        for result in started:
            result.status, result.finish_reason = Result.Status.FAILED, "error"
            result.cost_usd = Decimal(0)
        with run.step():
            keep(run, batch, started)
            run.log(f"Rows that were cut off after calling a tool, and failed: {len(started):,}.")


def save_progress(run: Run, batch: Batch, at_provider: int = 0) -> None:
    batch.refresh_from_db(fields=["succeeded", "failed", "cost_usd"])
    total = batch.cases.row_count
    run.save(done=min(batch.succeeded + batch.failed + at_provider, total), total=total)
