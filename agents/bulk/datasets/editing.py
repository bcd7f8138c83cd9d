"""Add, edit and remove rows. Each change makes a version, so no run's rows change under it."""

from collections.abc import Collection, Mapping
from itertools import zip_longest
from typing import Any
from uuid import UUID

import msgspec
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef

from agents.bulk.datasets import importing
from agents.bulk.datasets.conversations import CONVERSATION
from agents.bulk.datasets.mapping import EARLIER
from agents.bulk.datasets.models import Dataset, Row
from agents.bulk.datasets.payers import take_over_schedules
from agents.bulk.datasets.reading import records
from agents.bulk.datasets.rows import decode_chat
from agents.bulk.datasets.templating import find
from turing.core import audit
from turing.core.fields import is_uuid
from turing.core.problems import not_found

# By name, since they import datasets.
RUNS = ("batches.Batch", "evals.EvalRun")


def row_of(dataset: Dataset, number: int) -> Row:
    if not (row := dataset.rows.filter(number=number).first()):
        raise not_found("row")
    return row


@transaction.atomic
def add(dataset: Dataset, given: Mapping[str, Any]) -> Row:
    """Raises `ValidationError`. A column that is not given is empty."""
    begin_change(dataset)
    values = _checked(dataset, {}, given)
    if cause := importing.excess(dataset.row_count + 1, len(dataset.columns), 0):
        raise _invalid(f"The row {cause}")
    dataset.version += 1
    dataset.row_count += 1
    row = dataset.all_rows.create(
        number=dataset.last_number, values=values, added_in=dataset.version
    )
    _finish(dataset, "rowAdded", row.number)
    return row


@transaction.atomic
def change(dataset: Dataset, number: int, given: Mapping[str, Any]) -> Row:
    """Raises `ValidationError`. A column that is not given keeps its value."""
    begin_change(dataset)
    old = row_of(dataset, number)
    values = _checked(dataset, old.values, given)
    if values == dataset.cells(old.values):
        return old
    dataset.version += 1
    old.removed_in = dataset.version
    old.save(update_fields=["removed_in"])
    row = dataset.all_rows.create(number=number, values=values, added_in=dataset.version)
    _finish(dataset, "rowEdited", number)
    return row


@transaction.atomic
def remove(dataset: Dataset, number: int) -> None:
    begin_change(dataset)
    withdraw(dataset, [row_of(dataset, number).number])
    _finish(dataset, "rowRemoved", number)


def begin_change(dataset: Dataset) -> None:
    take_over_schedules(dataset.pk)  # first, since a batch that starts locks in this order
    dataset.lock()


def withdraw(dataset: Dataset, numbers: Collection[int]) -> None:
    """Leave these rows out of later runs, in nobody's name. The dataset must be locked."""
    if count := dataset.rows.filter(number__in=numbers).update(removed_in=dataset.version + 1):
        dataset.version += 1
        dataset.row_count -= count
        dataset.rows_removed += count
        _save(dataset)


def prune(dataset_id: UUID) -> None:
    """Delete the rows that were edited or removed, unless a run has them."""
    unused = Row.objects.filter(dataset=dataset_id, removed_in__isnull=False)
    for name in RUNS:
        runs = apps.get_model(name).objects.filter(
            dataset=dataset_id,
            job__isnull=False,
            dataset_version__gte=OuterRef("added_in"),
            dataset_version__lt=OuterRef("removed_in"),
        )
        unused = unused.filter(~Exists(runs))
    unused.delete()


def prune_after(instance: Any, **kwargs: Any) -> None:
    """For the `post_delete` of a run."""
    prune(instance.dataset_id)


def _finish(dataset: Dataset, what: str, number: int) -> None:
    _save(dataset)
    # Without the row's text: the log is never erased, and viewers read it.
    audit.record_change(
        "dataset", dataset.pk, dataset.title, dataset.team_id, {what: None}, {what: number}
    )


def _save(dataset: Dataset) -> None:
    dataset.save(update_fields=["version", "row_count", "rows_removed", "updated_at"])
    prune(dataset.pk)


def _checked(dataset: Dataset, old: dict[str, str], given: Mapping[str, Any]) -> dict[str, str]:
    """The whole row, with what is given read as an import would read it."""
    values = dataset.cells(old)
    table = records.table([(1, dict(given))], "Row", "values")
    _, cells = next(iter(table.lines), (1, []))  # there is no line if all are empty
    for name, cell in zip_longest(table.columns, cells, fillvalue=""):
        if not (column := find(name, dataset.columns)):
            listing = ", ".join(dataset.columns)
            raise _invalid(f"There is no column “{name}”. The columns are: {listing}.")
        values[column] = cell
    if is_uuid(source := old.get(CONVERSATION, "")) and values[CONVERSATION] != source:
        raise _invalid(f"“{CONVERSATION}” cannot change: erasure finds the row by it.")
    if not "".join(values.values()).strip():
        raise _invalid("The row is empty.")
    try:
        cause = importing.fault(list(values.values()), msgspec.json.encode(values))
    except UnicodeError:
        cause = "has half of a Unicode character."
    if cause:
        raise _invalid(f"The row {cause}")
    try:
        decode_chat(values.get(find(EARLIER, values), "").strip() or "[]")
    except (msgspec.DecodeError, RecursionError):
        example = '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]'
        raise _invalid(f"“{EARLIER}” must be empty, or a chat such as {example}.") from None
    return values


def _invalid(cause: str) -> ValidationError:
    return ValidationError({"values": cause})
