"""Name the rows that protect another from deletion."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from django.contrib.auth.models import User
from django.db import models
from django.db.models.signals import pre_delete

from turing.core import teams
from turing.core.visibility import visible

Named = list[tuple[str, models.Model | None]]
Holders = Callable[[models.Model], Iterable[models.Model]]

_holders: dict[type[models.Model], Holders] = {}


def protect(model: type[models.Model], holders: Holders) -> None:
    """Act as `PROTECT` does, for the rows that name this model's with no foreign key."""
    _holders[model] = holders
    pre_delete.connect(refuse_if_held, model)


def refuse_if_held(instance: models.Model, **signal: object) -> None:
    if (find := _holders.get(type(instance))) and (holders := set(find(instance))):
        raise models.ProtectedError(f"“{instance}” is in use.", holders)


def dependants(protecting: Iterable[models.Model], user: User) -> Named:
    """The (name, row) of each protecting row, sorted. A link row is replaced by its owner."""
    by_model = defaultdict(list)
    for row in protecting:
        by_model[type(row)].append(row)
    found: set[models.Model] = set()
    for model, rows in by_model.items():
        owner = None if hasattr(model, "get_absolute_url") else _owner(model)
        if owner:
            models.prefetch_related_objects(rows, owner)
        found |= {getattr(row, owner) if owner else row for row in rows}
    return names_for(found, user)


def names_for(rows: set[models.Model], user: User) -> Named:
    """The (name, row) of each, sorted. One last entry, with no row, stands for other teams'."""
    shown = rows
    if not teams.sees_everything(user):
        shown = set()
        for model in {type(row) for row in rows}:
            ids = [row.pk for row in rows if type(row) is model]
            shown.update(visible(model._default_manager.filter(pk__in=ids), user))
    named: Named = [(f"the {row._meta.verbose_name} “{row}”", row) for row in shown]
    hidden: Named = [("something that you may not see", None)] if rows - shown else []
    return sorted(named, key=lambda pair: pair[0]) + hidden


def _owner(model: type[models.Model]) -> str | None:
    links = (field for field in model._meta.fields if isinstance(field, models.ForeignKey))
    return next((f.name for f in links if f.remote_field.on_delete is models.CASCADE), None)
