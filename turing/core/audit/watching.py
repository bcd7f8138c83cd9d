"""Notice saves, deletions and many-to-many changes, wherever they are made."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Model
from django.db.models.signals import (
    ModelSignal,
    m2m_changed,
    post_delete,
    post_save,
    pre_delete,
    pre_save,
)

from turing.core.audit.recording import PendingEntries, open_batch
from turing.core.audit.subjects import LinkTable, Subject, subjects

# The ids of the audited things that a row is, or belongs to.
Affected = Callable[[Any], Iterable[Any]]


def watch(
    model: type[Model],
    kind: str,
    *,
    links: Mapping[str, type[Model]] | None = None,
    secret: Collection[str] = (),
    ignored: Collection[str] = (),
    name: Callable[[Any], str] = str,
    named_by: Collection[str] = (),
    default: Callable[[Any], dict[str, Any]] | None = None,
) -> None:
    """Audit a model. Changes to its `links`, the tables that tie it to others, count as its own.

    A `SecretField` is secret without being named. `default` gives the values that hold while a
    thing has no row: a first row that departs from them is recorded as a change. `named_by` are
    the relations that `name` reads.
    """
    tied = {label: _link(model, table) for label, table in (links or {}).items()}
    subject = subjects[model] = Subject(model, kind, tied, secret, ignored, name, named_by, default)
    _watch_saves(model, subject, "pk")
    _watch_deletions(model, subject, lambda row: [row.pk])
    for link in tied.values():
        _watch_link(subject, link)


def _link(model: type[Model], table: type[Model]) -> LinkTable:
    ends = {f.related_model is model: f.name for f in table._meta.fields if f.is_relation}
    return LinkTable(table, owner=ends[True], target=ends[False])


def _watch_saves(model: Any, subject: Subject, id_field: str) -> None:
    """Record saves. `post_save` is inside their transaction if the model is an `AtomicModel`."""

    def before(instance: Model, update_fields: Collection[str] | None, **_: Any) -> None:
        vars(instance).pop("_audit_save", None)  # left by a save that failed
        if update_fields and all(field in subject.ignored for field in update_fields):
            return
        batch = vars(instance)["_audit_save"] = open_batch.get() or PendingEntries()
        if (pk := getattr(instance, id_field)) is not None:
            with transaction.atomic(savepoint=False):
                batch.note(subject, pk)

    def after(instance: Model, **_: Any) -> None:
        if batch := vars(instance).pop("_audit_save", None):
            batch.note(subject, getattr(instance, id_field), new=True)
            if batch is not open_batch.get():
                with transaction.atomic(savepoint=False):
                    batch.write()

    pre_save.connect(before, model, weak=False)
    post_save.connect(after, model, weak=False)


def _watch_deletions(model: Any, subject: Subject, affected: Affected) -> None:
    def notice(signal: ModelSignal, instance: Model, origin: object, **_: Any) -> None:
        step = (notice, instance.pk)
        if signal is pre_delete:
            _begin(origin, step, subject, affected(instance))
        else:
            _end(origin, step)

    for signal in (pre_delete, post_delete):
        signal.connect(notice, model, weak=False)


def _watch_link(subject: Subject, link: LinkTable) -> None:
    # Django sends no signal when it deletes rows from a table that it made itself.
    silent = bool(link.table._meta.auto_created)
    if silent:
        _watch_deletions(
            link.table._meta.get_field(link.target).related_model,
            subject,
            lambda target: link.owners(target.pk),
        )
    else:
        _watch_saves(link.table, subject, f"{link.owner}_id")
        _watch_deletions(link.table, subject, lambda row: [getattr(row, f"{link.owner}_id")])

    def notice(instance: Model, action: str, pk_set: set[Any] | None, **_: Any) -> None:
        if not (silent or action.endswith("_add")):
            return
        if action.startswith("post_"):
            _end(instance, notice)
        elif isinstance(instance, subject.model):
            _begin(instance, notice, subject, [instance.pk])
        else:
            _begin(instance, notice, subject, pk_set or link.owners(instance.pk))

    m2m_changed.connect(notice, link.table, weak=False)


def _begin(origin: object, step: Hashable, subject: Subject, ids: Iterable[Any]) -> None:
    """Note the state before a change. Outside `together`, the batch is kept on `origin`."""
    if not (batch := open_batch.get()):
        batch, steps = vars(origin).setdefault("_audit", (PendingEntries(), set()))
        steps.add(step)
    assert batch
    batch.note(subject, *ids)


def _end(origin: object, step: Hashable) -> None:
    if not open_batch.get():
        batch, steps = vars(origin)["_audit"]
        steps.discard(step)
        if not steps:
            del vars(origin)["_audit"]
            batch.write()
