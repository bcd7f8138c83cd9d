"""Take what people said out of datasets and their runs, for erasure and retention."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from agents.bulk.batches.models import Result as BatchResult
from agents.bulk.datasets import editing
from agents.bulk.datasets.models import Dataset, RowSource
from agents.bulk.evals.models import Result as EvalResult


def forget(sources: QuerySet[RowSource]) -> int:
    """Remove the rows that were made from these turns. Past runs keep them, empty."""
    count = 0
    for dataset in Dataset.objects.filter(pk__in=sources.values("dataset")):
        with transaction.atomic():
            dataset.lock()
            own = sources.filter(dataset=dataset)
            numbers = set(own.values_list("number", flat=True))
            count += empty(dataset, numbers)
            editing.withdraw(dataset, numbers)
            own.delete()
    return count


def empty(dataset: Dataset, numbers: Collection[int]) -> int:
    """Empty every version of these rows, and what runs answered to them."""
    answers = BatchResult.objects.filter(batch__dataset=dataset, number__in=numbers)
    answers.update(text="", error="", extras={})
    for result in EvalResult.objects.filter(run__dataset=dataset, case__in=numbers):
        result.answer, result.error = "", result.error and "Erased."
        result.grades = [grade | {"detail": ""} for grade in result.grades]
        result.save()
    dataset.all_rows.filter(number__in=numbers).update(values=dict.fromkeys(dataset.columns, ""))
    return len(numbers)
