"""Apply a file: all of it, or nothing."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError

from capabilities.messages import Json
from turing.core import audit, in_use, teams, ties
from turing.manifest import diff, drafts, plans
from turing.manifest.entries import EntryReader
from turing.manifest.errors import ConfigError, fields_of
from turing.manifest.omissions import AppliedRecord, with_defaults
from turing.manifest.reading import ConfigFile
from turing.manifest.rehearsal import Overtaken, rehearsed
from turing.manifest.saving import is_stored, save
from turing.manifest.secrets import unset_variables
from turing.manifest.sections import AGENTS, BASES, ROUTES, SECTIONS, TEAMS, VERSION, Section
from turing.manifest.snapshot import snapshot, stored_rows

# Each may search all the headings for a likely one.
MAX_ERRORS = 100


@dataclass(frozen=True)
class ApplyResult:
    changes: list[diff.Change]
    # Lines about what agents gain and lose.
    effects: list[str]
    # Variables that were not set, whose stored secrets stay.
    unset: list[str]
    # Lines about the drafts of agents that are published by hand.
    drafts: list[str]


def apply(
    document: ConfigFile, *, dry_run: bool = False, prune: bool = False, publish: bool = False
) -> ApplyResult:
    """Save a file's entries in one transaction. Raises a `ConfigError`, or a group of them."""
    try:
        return rehearsed(partial(_apply, document, dry_run, prune, publish))
    except Overtaken:
        raise ConfigError((), "Others kept changing the configuration. Apply it again.") from None


def _apply(document: ConfigFile, dry_run: bool, prune: bool, publish: bool) -> ApplyResult:
    file = _sections(document.value)
    with audit.together():
        run = _Applier(document)
        agents = run.rows[AGENTS].values()
        for section in SECTIONS:
            run.load(section, file.get(section, {}), prune)
        listed = {heading: run.rows[AGENTS][heading] for heading in file.get(AGENTS, ())}
        waiting = list(drafts.waiting(listed, publish=publish))
        for section in reversed(SECTIONS):
            if prune and section in file:
                run.prune(section, file[section])
        run.record.save({str(row.pk) for rows in run.rows.values() for row in rows.values()})
        run.check_teams()
        changes = diff.changes(run.before, snapshot(run.rows, run.before)) if run.wrote else []
        effects = list(plans.effects(agents, run.rows[AGENTS].values(), {c.id for c in changes}))
        transaction.set_rollback(dry_run)
    return ApplyResult(changes, effects, list(dict.fromkeys(run.unset)), waiting)


def _sections(value: Any) -> dict[Section, Json]:
    if not isinstance(value, dict) or "version" not in value:
        cause = f"The file needs the line `version: {VERSION}`. `turing export` prints an example."
        raise ConfigError((), cause, 1)
    if value["version"] not in (VERSION, str(VERSION)):
        cause = f"This Turing reads version {VERSION}. Correct it, or upgrade Turing."
        raise ConfigError(("version",), cause)
    file = fields_of(value, (), ["version", *(section.name for section in SECTIONS)])
    return {s: fields_of(file[s.name], (s.name,)) for s in SECTIONS if s.name in file}


class _Applier:
    """Saves section by section, and stops at the first with errors: later ones would echo them."""

    def __init__(self, document: ConfigFile) -> None:
        self.reader = EntryReader(document)
        # The rows in here are never altered, so those from the start show what was.
        self.rows = stored_rows()
        self.before = snapshot(self.rows)
        self.record = AppliedRecord()
        self.wrote = False
        self.saved: list[tuple[Section, str, Any]] = []
        self.unset: list[str] = []

    def load(self, section: Section, entries: Json, prune: bool) -> None:
        saved, wrote_earlier = {}, self.wrote
        errors: list[Exception] = []
        named = _overflows(entries) if section is ROUTES else {}
        awaited = set(named.values())
        for heading in _named_first(entries, named):
            try:
                saved[heading] = self._save(section, heading, entries[heading], prune)
                if heading in awaited:
                    self.rows[section] = self.rows[section] | {heading: saved[heading]}
            except* ConfigError as group:
                errors += group.exceptions
            if len(errors) >= MAX_ERRORS:
                break
        if section is AGENTS and not wrote_earlier:
            self._read_again(section, saved)
        elif self.wrote:
            self.rows[section] = section.rows()
        for heading, row in saved.items():
            if self.rows[section].get(heading) != row:
                cause = f"An entry's heading must be its {section.key}. Make the two the same."
                errors.append(ConfigError((section.name, heading), cause))
        if errors:
            raise ExceptionGroup("invalid", errors)

    def _read_again(self, section: Section, saved: dict[str, Any]) -> None:
        """Read only the rows that were written, where nothing has changed under the others."""
        rows = self.rows[section]
        ids = {row.pk for heading, row in saved.items() if row is not rows.get(heading)}
        kept = {heading: row for heading, row in rows.items() if row.pk not in ids}
        self.rows[section] = kept | section.rows(pk__in=ids)

    def prune(self, section: Section, entries: Json) -> None:
        unlisted = {name: row for name, row in self.rows[section].items() if name not in entries}
        if section is TEAMS:
            unlisted = {name: team for name, team in unlisted.items() if not team.is_default}
        if section is ROUTES:
            named = {
                n: str(row.overflow_route) for n, row in unlisted.items() if row.overflow_route
            }
            unlisted = {name: unlisted[name] for name in reversed(_named_first(unlisted, named))}
        errors = [
            ConfigError((section.name, heading), f"--prune cannot delete it: {cause}")
            for heading, row in unlisted.items()
            if (cause := _delete(section, copy(row)))
        ]
        if errors:
            raise ExceptionGroup("in use", errors)
        if unlisted:
            self.wrote, self.rows[section] = True, section.rows()

    def _save(self, section: Section, heading: str, value: Any, prune: bool) -> Any:
        row = self.rows[section].get(heading)
        stored = self.before[str(row.pk)].fields if row else {}
        given = self.reader.entry(section, heading, value, stored)
        self.unset += unset_variables(given)
        omitted = self.record.omitted(row, value, given) if row else set()
        wanted, unwanted = with_defaults(section, given, stored, omitted)
        if prune and row and "gates" in given:
            unwanted = stored["gates"].keys() - given["gates"].keys()
            wanted = wanted | {"gates": {key: wanted["gates"][key] for key in given["gates"]}}
        if row and unwanted:
            self.wrote = True
            row.gates.filter(key__in=unwanted).delete()
        if not (row and is_stored(wanted, stored)):
            self.wrote = True
            self.saved.append((section, heading, getattr(row, "team_id", None)))
            fresh = row and type(row).objects.get(pk=row.pk)
            row = save(section, heading, fresh, wanted, stored, self.rows)
        self.record.note(row, value, given)
        return row

    def check_teams(self) -> None:
        """Once all is saved, so that one file can move an agent and its knowledge base."""
        errors = []
        for section, heading, team_before in self.saved if teams.several() else ():
            row = self.rows[section][heading]
            moved = team_before not in (None, getattr(row, "team_id", None))
            try:
                ties.settle(row, User(is_superuser=True), moved=moved)
            except ties.CrossesTeams as error:
                errors.append(ConfigError((section.name, heading), error.messages[0]))
        if errors:
            raise ExceptionGroup("invalid", errors[:MAX_ERRORS])


def _overflows(routes: Json) -> dict[str, str]:
    entries = {heading: entry for heading, entry in routes.items() if isinstance(entry, dict)}
    return {
        h: str(entry["overflowRoute"]) for h, entry in entries.items() if "overflowRoute" in entry
    }


def _named_first(headings: Collection[str], named: dict[str, str]) -> list[str]:
    """The headings, each after the one that it names."""
    if not named:
        return list(headings)
    graph = {heading: [named[heading]] if heading in named else [] for heading in headings}
    try:
        return [name for name in TopologicalSorter(graph).static_order() if name in graph]
    except CycleError as error:
        circle = error.args[1][::-1]
        path = ROUTES.name, circle[0], "overflowRoute"
        raise ConfigError(path, f"That would make a circle: {' → '.join(circle)}.") from None


def _delete(section: Section, row: Any) -> str:
    """Delete a row. Returns why it cannot be, or "" once it is deleted."""
    if section is BASES and row.documents.exists():
        return "no file can bring its documents back. Add it to the file, or delete it by hand."
    try:
        in_use.refuse_if_held(row)  # since a refusal within `delete` would end the transaction
        row.delete()
    except ProtectedError as error:
        users = ", ".join(sorted({str(user) for user in error.protected_objects})[:20])
        return f"it is used by {users}. Add it to the file, or remove what uses it."
    return ""
