"""Apply a file: all of it, or nothing."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError

from agents.chat.blueprint import Blueprint
from capabilities.messages import Json
from turing.core import audit
from turing.manifest import diff, plans
from turing.manifest.entries import Reader
from turing.manifest.faults import Fault, fields_of
from turing.manifest.reading import Document
from turing.manifest.saving import save
from turing.manifest.secrets import unset_in
from turing.manifest.sections import BASES, INSTANCES, SECTIONS, VERSION, Section
from turing.manifest.snapshot import Snapshot, snapshot


@dataclass(frozen=True)
class Outcome:
    changes: list[diff.Change]
    # Lines about what agents gain and lose.
    effects: list[str]
    # Variables that were not set, whose stored secrets stay.
    unset: list[str]


def apply(document: Document, *, dry_run: bool = False, prune: bool = False) -> Outcome:
    """Raises a `Fault`, or a group of them."""
    file = _sections(document.value)
    with audit.together():
        before, agents = snapshot(), list(Blueprint.agents())
        run = _Run(document, before)
        for section in SECTIONS:
            run.load(section, file.get(section, {}), prune)
        for section in reversed(SECTIONS):
            if prune and section in file:
                run.prune(section, file[section])
        after = snapshot()
        changes = diff.changes(before, after)
        effects = list(plans.effects(agents, {c.id for c in changes}))
        transaction.set_rollback(dry_run)
    return Outcome(changes, effects, list(dict.fromkeys(run.unset)))


def _sections(value: Any) -> dict[Section, Json]:
    if not isinstance(value, dict) or "version" not in value:
        cause = f"The file needs the line `version: {VERSION}`. `turing export` prints an example."
        raise Fault((), cause, 1)
    if value["version"] not in (VERSION, str(VERSION)):
        cause = f"This Turing reads version {VERSION}. Correct it, or upgrade Turing."
        raise Fault(("version",), cause)
    file = fields_of(value, (), ["version", *(section.name for section in SECTIONS)])
    return {s: fields_of(file[s.name], (s.name,)) for s in SECTIONS if s.name in file}


class _Run:
    """It stops after the first section with faults, as later ones would only echo them."""

    def __init__(self, document: Document, before: Snapshot) -> None:
        self.reader = Reader(document)
        self.before = before
        self.known: dict[Section, dict[str, Any]] = {}
        self.unset: list[str] = []

    def load(self, section: Section, entries: Json, prune: bool) -> None:
        rows, saved = section.rows(), {}
        faults: list[Exception] = []
        for heading, value in entries.items():
            try:
                saved[heading] = self._save(section, heading, value, rows.get(heading), prune)
            except* Fault as group:
                faults += group.exceptions
        self.known[section] = section.rows() if entries else rows
        for heading, row in saved.items():
            if self.known[section].get(heading) != row:
                cause = f"An entry's heading must be its {section.key}. Make the two the same."
                faults.append(Fault((section.name, heading), cause))
        if faults:
            raise ExceptionGroup("invalid", faults)

    def prune(self, section: Section, entries: Json) -> None:
        faults = [
            Fault((section.name, heading), f"--prune cannot delete it: {cause}")
            for heading, row in self.known[section].items()
            if heading not in entries and (cause := _delete(section, row))
        ]
        if faults:
            raise ExceptionGroup("in use", faults)

    def _save(self, section: Section, heading: str, value: Any, row: Any, prune: bool) -> Any:
        stored = self.before[str(row.pk)].fields if row else {}
        given = self.reader.entry(section, heading, value, stored)
        self.unset += unset_in(given)
        if prune and row and section is INSTANCES and "gates" in given:
            row.gates.exclude(key__in=given["gates"]).delete()
        return save(section, heading, row, given, stored, self.known)


def _delete(section: Section, row: Any) -> str:
    """Why not, or "" once it is deleted."""
    if section is BASES and row.documents.exists():
        return "no file can bring its documents back. Add it to the file, or delete it by hand."
    try:
        row.delete()
    except ProtectedError as error:
        users = ", ".join(sorted({str(user) for user in error.protected_objects})[:20])
        return f"it is used by {users}. Add it to the file, or remove what uses it."
    return ""
