"""What an earlier apply set and this file omits returns to its default."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from capabilities.messages import Json
from capabilities.registry import registry
from turing.core.models import AppliedFields
from turing.core.models.team import DEFAULT_TEAM_ID
from turing.manifest.errors import Path
from turing.manifest.secrets import SecretValue, unset_variables
from turing.manifest.sections import TEAMS, Section
from turing.manifest.snapshot import Entry, entry_fields

# Nothing works without these, though a route may be given either.
_NO_DEFAULT = ("targets", "llmInstances", "gates", "vendor")
# Deleting a line must not open a thing to other teams or models, or make a draft live.
_KEPT = (
    *("team", "teams", "models", "allModels"),
    *("publishing", "requirePassingEval", "requireSecondPerson"),
)


class AppliedRecord:
    """For each thing, by id, the paths within its entry that the last apply set."""

    def __init__(self) -> None:
        rows = AppliedFields.objects.values_list("object_id", "paths")
        self._before = {str(pk): set(map(tuple, paths)) for pk, paths in rows}
        self._now: dict[str, set[Path]] = {}

    def omitted(self, row: Any, written: Any, given: Json) -> set[Path]:
        return self._before.get(str(row.pk), set()) - dict(_named(written, given)).keys()

    def note(self, row: Any, written: Any, given: Json) -> None:
        """A secret whose variable is unset came from elsewhere, so no file may take it away."""
        before = self._before.get(str(row.pk), set())
        self._now[str(row.pk)] = {
            path
            for path, value in _named(written, given)
            if path in before or not unset_variables(value)
        }

    def save(self, existing: Collection[str]) -> None:
        changed = [
            AppliedFields(pk, sorted(paths))
            for pk, paths in self._now.items()
            if paths != self._before.get(pk)
        ]
        AppliedFields.objects.bulk_create(
            changed, update_conflicts=True, unique_fields=["object_id"], update_fields=["paths"]
        )
        for pk in self._before.keys() - existing:
            AppliedFields.objects.filter(pk=pk).delete()


def with_defaults(
    section: Section, given: Json, stored: Json, omitted: set[Path]
) -> tuple[Json, set[str]]:
    """Return the entry with a default for each omitted path, and the gates to delete."""
    if not omitted:
        return given, set()
    entry = given | {
        name: value for name, value in _defaults(section).items() if (name,) in omitted
    }
    gates, emptied = dict(given.get("gates", {})), set()
    for key, before in stored.get("gates", {}).items():
        if not (own := {path[2:] for path in omitted if path[:2] == ("gates", key)}):
            continue
        gate = _gate_without(key, gates.get(key, before), before, own)
        set_by_hand = any(("configJson", name) not in own for name in before["configJson"])
        if key not in gates and ("enabled",) in own and not set_by_hand:
            emptied.add(key)
        else:
            gates[key] = gate
    return entry | ({"gates": gates} if gates else {}), emptied


def _gate_without(key: str, gate: Json, before: Json, omitted: set[Path]) -> Json:
    config = {n: v for n, v in gate["configJson"].items() if ("configJson", n) not in omitted}
    for name, value in before["configJson"].items():
        # A secret that is merely left out would stay.
        if ("configJson", name) in omitted and isinstance(value, SecretValue):
            config[name] = ""
    usual = key in registry() and not registry()[key].is_native_tool
    return {"enabled": usual if ("enabled",) in omitted else gate["enabled"], "configJson": config}


def _named(written: Any, given: Json) -> Iterator[tuple[Path, Any]]:
    """Each path that the file spells out, with its value. `given` is `written` once it is read."""
    yield from (((name,), value) for name, value in given.items() if name != "gates")
    for key, gate in given.get("gates", {}).items():
        spelt = written["gates"][key]
        if not isinstance(spelt, dict) or "enabled" in spelt:
            yield ("gates", key, "enabled"), gate["enabled"]
        if isinstance(spelt, dict) and "configJson" in spelt:
            for name, value in gate["configJson"].items():
                yield ("gates", key, "configJson", name), value


@cache
def _defaults(section: Section) -> Json:
    """What a new thing has in each field that a file may leave out."""
    default_team = {str(DEFAULT_TEAM_ID): Entry(TEAMS, "default", {})}
    blank = entry_fields(section, "", section.queryset.model(), default_team)
    return {
        name: value
        for name, value in blank.items()
        if name not in (*_NO_DEFAULT, *_KEPT) and not section.fields[name].required
    }
