"""What is audited, and its state as an entry shows it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db.models import Model
from django.utils.text import capfirst

from turing.core.fields import SecretField
from turing.core.masking import MASK
from turing.core.models.team import DEFAULT_TEAM_ID, Team
from turing.core.rest.naming import camel

AT_ONCE = 500
BOOKKEEPING = ("id", "created_at", "updated_at")
# What holds in an install without teams, and so goes without saying.
NO_TEAMS: tuple[tuple[str, Any], ...] = (
    ("teamId", DEFAULT_TEAM_ID),
    ("audience", []),
    ("openToAll", False),
    ("allTeams", True),
    ("teams", []),
)


@dataclass(frozen=True)
class MaskedValue:
    """A secret that can be compared but not encoded, so it never reaches an entry."""

    value: str = field(repr=False)


@dataclass(frozen=True)
class State:
    name: str
    values: dict[str, Any]
    default: dict[str, Any] | None  # what held before there was a row
    team_id: str


@dataclass(frozen=True)
class LinkTable:
    """A table whose rows tie the thing in their `owner` column to the one in `target`."""

    table: type[Model]
    owner: str
    target: str

    def of(self, owner_ids: Collection[Any]) -> dict[Any, list[str]]:
        """The rows of each of these owners, in words."""
        meta, found = self.table._meta, defaultdict(list)
        rows = self.table._base_manager.filter(**{f"{self.owner}__in": owner_ids})
        extras = [f.name for f in meta.fields if not (f.is_relation or f.primary_key)]

        def shown(row: Model) -> str:
            target = getattr(row, self.target)
            values = ((name, getattr(row, name)) for name in extras)
            settings = (f"{name} {value}" for name, value in values if value not in (None, ""))
            return ", ".join([f"{target} [{target.pk}]", *settings])

        for row in rows.select_related(self.target).order_by(
            *meta.ordering or [f"{self.target}_id"]
        ):
            found[getattr(row, f"{self.owner}_id")].append(shown(row))
        return found

    def owners(self, target_id: Any) -> list[Any]:
        rows = self.table._base_manager.filter(**{self.target: target_id})
        return list(rows.values_list(self.owner, flat=True))


@dataclass(frozen=True, eq=False)
class Subject:
    model: type[Model]
    kind: str
    links: Mapping[str, LinkTable]
    secret: Collection[str]
    ignored: Collection[str]
    name: Callable[[Any], str]
    named_by: Collection[str]
    default: Callable[[Any], dict[str, Any]] | None

    def states(self, ids: Sequence[str]) -> dict[str, State | None]:
        """Read rows as stored, and lock them so that no other change is taken for this one."""
        found, stored = {}, self.model._base_manager.select_for_update(no_key=True).order_by("pk")
        for start in range(0, len(ids), AT_ONCE):
            some = stored.filter(pk__in=ids[start : start + AT_ONCE])
            rows = {row.pk: row for row in some.prefetch_related(*self.named_by)}
            links = {camel(name): link.of([*rows]) for name, link in self.links.items()}
            for pk, row in rows.items():
                found[pk] = self._state(row, {name: of[pk] for name, of in links.items()})
        return {pk: found.get(self.model._meta.pk.to_python(pk)) for pk in ids}

    def _state(self, row: Model, links: dict[str, list[str]]) -> State:
        values = {}
        for column in self.model._meta.fields:
            if column.name not in (*BOOKKEEPING, *self.ignored):
                value = getattr(row, column.attname)
                hidden = isinstance(column, SecretField) or column.name in self.secret
                values[camel(column.attname)] = MaskedValue(value) if hidden else value
        team_id = getattr(row, "pk" if isinstance(row, Team) else "team_id", "")
        default = self.default(row) if self.default else None
        return State(self.name(row), values | links, default, str(team_id))


subjects: dict[type[Model], Subject] = {}


def difference(old: State | None, new: State | None) -> tuple[Any, Any]:
    """An entry's `before` and `after`: all of a new or deleted thing, or else what differs."""
    if not (old and new):
        return old and _whole(old), new and _whole(new)
    names = [name for name, value in old.values.items() if value != new.values[name]]
    return (
        _masked({name: old.values[name] for name in names}, MASK),
        _masked({name: new.values[name] for name in names}, f"{MASK} (changed)"),
    )


def _whole(state: State) -> dict[str, Any]:
    told = {name: value for name, value in state.values.items() if (name, value) not in NO_TEAMS}
    return _masked(told, MASK)


def _masked(values: dict[str, Any], mask: str) -> dict[str, Any]:
    return {
        name: (value.value and mask) if isinstance(value, MaskedValue) else value
        for name, value in values.items()
    }


@cache
def field_labels() -> dict[tuple[str, str], str]:
    """What forms call each field, by the kind and the name that an entry gives it."""
    return {
        (subject.kind, camel(column.attname)): capfirst(
            str(column.verbose_name).removesuffix(" json")
        )
        for subject in subjects.values()
        for column in subject.model._meta.fields
    }
