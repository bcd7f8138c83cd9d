"""Keep a thing and what it needs in one team. Every form, serializer and file is held to this."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Model

from turing.core import teams
from turing.core.auth import permission_to
from turing.core.in_use import names_for
from turing.core.models.team import TeamLimited, TeamOwned

MOST_NAMED = 10
TOGETHER_HELP = "Also move the agents, knowledge bases, datasets and runs that it is tied to."


class CrossesTeams(ValidationError):
    """What was saved would tie two teams together. Let it roll the transaction back."""


def settle(row: Model, user: User, *, moved: bool = False, together: bool = False) -> None:
    """Check a row that was just saved with its relations, in the same transaction.

    With `together`, a row that has `moved` to another team takes along all that is tied to it.
    """
    if not (isinstance(row, TeamOwned | TeamLimited) and teams.several()):
        return
    group = [row, *_bring_along(row, user)] if moved and together else [row]
    for each in group:
        _check_needs(each, user, moved)
        _check_calls(each, user, moved)


def _check_needs(row: Any, user: User, moved: bool) -> None:
    fix = (
        "Part them, or move them together: tick that box, or send `moveTogether`."
        if moved
        else "A thing can only use what its own team may."
    )
    if closed := [other for other in _targets(row, "needs") if not other.serves(row.team_id)]:
        raise CrossesTeams(f"The team “{row.team}” may not use {_named(closed, user)}. {fix}")
    if cut_off := [other for other in _sources(row, "needs") if not row.serves(other.team_id)]:
        fix = fix if moved else "Take it off there first, or keep that team."
        raise CrossesTeams(f"That would take “{row}” from {_named(cut_off, user)}. {fix}")


def _check_calls(row: Any, user: User, moved: bool) -> None:
    if closed := [other for other in _targets(row, "calls") if not other.is_open_to([row.team_id])]:
        raise CrossesTeams(
            f"The team “{row.team}” may not chat with {_named(closed, user)}. "
            "An agent's own team can open it to others."
        )
    cut_off = [other for other in _sources(row, "calls") if not row.is_open_to([other.team_id])]
    if cut_off and moved:
        raise CrossesTeams(
            f"That would take “{row}” from {_named(cut_off, user)}. "
            "Take it off there first, or open it to that team."
        )
    # Another team's key must not be able to keep an agent open.
    for caller in cut_off:
        for name in caller.calls:
            getattr(caller, name).remove(row)


def _bring_along(row: Any, user: User) -> list[Any]:
    group, seen = [row], {row}
    for each in group:
        tied = {*_targets(each, "needs"), *_sources(each, "needs")} - seen
        seen |= tied
        group += [other for other in tied if isinstance(other, TeamOwned)]
    for other in group[1:]:
        if not user.has_perm(permission_to("change", type(other))):
            raise CrossesTeams(
                f"It is tied to {_named([other], user)}, which you may not change. "
                "An operator can move them."
            )
        other.team_id = row.team_id
        other.save(update_fields=["team"])
    return group[1:]


def _targets(row: Model, kind: str) -> Iterator[Any]:
    """The stored rows that this one needs, or calls."""
    for source, path, target in _ties(kind):
        if isinstance(row, source):
            ids = source._base_manager.filter(pk=row.pk).values(path)
            yield from target._base_manager.filter(pk__in=ids)


def _sources(row: Model, kind: str) -> Iterator[Any]:
    """The stored rows that need, or call, this one."""
    for source, path, target in _ties(kind):
        if isinstance(row, target):
            yield from source._base_manager.filter(**{path: row}).distinct()


@cache
def _ties(kind: str) -> list[tuple[type[Model], str, type[Model]]]:
    owned = [m for m in apps.get_models() if issubclass(m, TeamOwned) and not m._meta.proxy]
    return [(model, path, _end(model, path)) for model in owned for path in getattr(model, kind)]


def _end(model: Any, path: str) -> Any:
    for name in path.split("__"):
        model = model._meta.get_field(name).related_model
    return model


def _named(rows: list[Any], user: User) -> str:
    names = [name for name, _ in names_for(set(rows), user)]
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + f" and {rest:,} more" * (rest > 0)
