"""Take what people said out of datasets, runs and replays, for erasure and retention."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from agents.bulk.batches.models import Result as BatchResult
from agents.bulk.batches.models import ResultFile
from agents.bulk.datasets import editing
from agents.bulk.datasets.models import Dataset, RowSource
from agents.bulk.distillation.models import Example
from agents.bulk.evals.models import Result as EvalResult
from agents.bulk.replays.models import Case, Replay
from agents.models import Conversation
from llm_instances.usage.models import UsageRecord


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
    ResultFile.objects.filter(batch__dataset=dataset, number__in=numbers).delete()
    for result in EvalResult.objects.filter(run__dataset=dataset, case__in=numbers):
        result.answer, result.error = "", result.error and "Erased."
        result.grades = [grade | {"detail": ""} for grade in result.grades]
        result.save()
    Example.objects.filter(distillation__eval_run__dataset=dataset, case__in=numbers).delete()
    dataset.all_rows.filter(number__in=numbers).update(values=dict.fromkeys(dataset.columns, ""))
    return len(numbers)


def forget_replayed(conversations: QuerySet[Conversation]) -> None:
    """Clear the providers' errors, which may quote a turn. Its cases go with the turn itself."""
    cases = Case.objects.filter(turn__conversation__in=conversations)
    for replay, case in cases.values_list("replay", "pk"):
        calls = UsageRecord.objects.filter(end_user_id=Replay(pk=replay).end_user_id)
        calls.filter(turn_id=str(case)).update(error="")
