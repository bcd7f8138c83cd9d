"""Read a thing before it is touched and again afterwards, and write what differs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import groupby
from typing import Any

from django.db import transaction
from django.db.models import Model

from turing.core.audit import actors
from turing.core.audit.subjects import State, Subject, difference, subjects
from turing.core.models import AuditEntry

Action = AuditEntry.Action


class PendingEntries:
    def __init__(self) -> None:
        self.before: dict[tuple[Subject, str], State | None] = {}

    def note(self, subject: Subject, *ids: Any, new: bool = False) -> None:
        unseen = [pk for pk in map(str, ids) if (subject, pk) not in self.before]
        states = dict.fromkeys(unseen) if new else subject.states(unseen)
        self.before |= {(subject, pk): state for pk, state in states.items()}

    def write(self) -> None:
        entries, ids = [], defaultdict(list)
        for subject, pk in self.before:
            ids[subject].append(pk)
        now = {subject: subject.states(some) for subject, some in ids.items()}
        for (subject, pk), old in self.before.items():
            new = now[subject][pk]
            before, after = difference(old, new)
            if (latest := new or old) and (before or after):
                action = (Action.CHANGED if new else Action.DELETED) if old else Action.CREATED
                if not old and _departs(latest):
                    action, before = Action.CHANGED, latest.default
                what = {"kind": subject.kind, "object_id": pk, "name": latest.name}
                what["team_id"] = latest.team_id
                entries.append(
                    AuditEntry(
                        action=action, before=before, after=after, **what, **actors.current()
                    )
                )
        AuditEntry.objects.bulk_create(entries)


def _departs(state: State) -> bool:
    return any(state.values[name] != value for name, value in (state.default or {}).items())


open_batch: ContextVar[PendingEntries | None] = ContextVar("open_batch", default=None)


@contextmanager
def together() -> Iterator[PendingEntries]:
    """A transaction in which each thing gets one entry, however many steps change it."""
    with transaction.atomic():
        if batch := open_batch.get():
            yield batch
            return
        earlier = open_batch.set(batch := PendingEntries())
        try:
            yield batch
        finally:
            open_batch.reset(earlier)
        if not transaction.get_rollback():
            batch.write()


@contextmanager
def changing(*rows: Model) -> Iterator[None]:
    """Record what is done to these by means that send no signal, such as `QuerySet.update`."""
    with together() as batch:
        for model, some in groupby(rows, type):
            batch.note(subjects[model], *(row.pk for row in some))
        yield


def record_reading(kind: str, pk: str, name: str, team_id: str, about: dict[str, Any]) -> None:
    """Record that someone was shown what is private to another. `about` becomes `after`."""
    what = {"kind": kind, "object_id": pk, "name": name, "team_id": team_id}
    AuditEntry.objects.create(action=Action.READ, after=about, **what, **actors.current())


def record_change(
    kind: str, pk: object, name: str, team_id: object, before: dict[str, Any], after: dict[str, Any]
) -> None:
    """Record a change that no watched field shows, such as a decision or a publication."""
    what = {"kind": kind, "object_id": str(pk), "name": name, "before": before, "after": after}
    team = None if team_id is None else str(team_id)
    AuditEntry.objects.create(action=Action.CHANGED, team_id=team, **what, **actors.current())
