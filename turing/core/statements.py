"""Statements for the rows that every model call writes or looks up.

The ORM compiles a statement anew each time, which costs more than all the rest of a gateway
request. These compile once. They send no signals, and know no `auto_now` or expressions.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import call
from typing import Any

import msgspec
from django.db import connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

# Fields whose Python values the drivers take as they are.
_PLAIN = (models.CharField, models.TextField, models.IntegerField, models.BooleanField)
_ABSENT = object()

Prepare = Callable[[Any, BaseDatabaseWrapper], Any]


def insert(model: type[models.Model], /, **values: Any) -> None:
    """Insert a row, with defaults for what is left out. Name a foreign key as in `user_id`."""
    insert_many(model, [values])


def insert_many(
    model: type[models.Model], rows: Sequence[Mapping[str, Any]], on_conflict: str = ""
) -> None:
    """Insert rows that all have the same names, in the same order. `on_conflict` is SQL."""
    if rows:
        sql, converters, defaults = _insertion(model, tuple(rows[0]))
        if on_conflict:
            sql = f"{sql} ON CONFLICT {on_conflict}"
        _execute(sql, converters, [[*row.values(), *map(call, defaults)] for row in rows])


def update(model: type[models.Model], pk: Any, /, **values: Any) -> None:
    sql, converters = _update(model, tuple(values))
    _execute(sql, converters, [[*values.values(), pk]])


def values_by_key(model: type[models.Model], keys: list[str], name: str) -> dict[str, Any]:
    """One column, as it is stored, of the rows that have these primary keys. Thousands are fine."""
    connection = connections["default"]
    pk, [field] = model._meta.pk, _fields(model, (name,))
    select = f'SELECT "{pk.column}", "{field.column}" FROM "{model._meta.db_table}"'
    among: tuple[str, Any] = "= ANY(%s)", keys
    if connection.vendor == "sqlite":
        among = "IN (SELECT value FROM json_each(%s))", msgspec.json.encode(keys).decode()
    with connection.cursor() as cursor:
        cursor.execute(f'{select} WHERE "{pk.column}" {among[0]}', [among[1]])
        return dict(cursor.fetchall())


def _execute(sql: str, converters: dict[int, Prepare], rows: list[list[Any]]) -> None:
    connection = connections["default"]
    for position, prepare in converters.items():
        last = prepared = _ABSENT
        for row in rows:
            if row[position] is not last:  # rows that go together share many values
                last = row[position]
                prepared = prepare(last, connection)
            row[position] = prepared
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)


@cache
def _insertion(
    model: type[models.Model], names: tuple[str, ...]
) -> tuple[str, dict[int, Prepare], list[Callable[[], Any]]]:
    meta, given = model._meta, _fields(model, names)
    rest = [f for f in meta.concrete_fields if f not in given and f is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in given + rest)
    slots = ", ".join(["%s"] * len(given + rest))
    sql = f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({slots})'
    return sql, _converters(given + rest), [field.get_default for field in rest]


@cache
def _update(model: type[models.Model], names: tuple[str, ...]) -> tuple[str, dict[int, Prepare]]:
    fields, pk = _fields(model, names), model._meta.pk
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    sql = f'UPDATE "{model._meta.db_table}" SET {changes} WHERE "{pk.column}" = %s'
    return sql, _converters([*fields, pk])


def _fields(model: type[models.Model], names: tuple[str, ...]) -> list[Any]:
    return [model._meta.get_field(name) for name in names]


def _converters(fields: list[Any]) -> dict[int, Prepare]:
    return {
        position: field.get_db_prep_save
        for position, field in enumerate(fields)
        if not _is_plain(field.target_field if field.is_relation else field)
    }


def _is_plain(field: Any) -> bool:
    # Django's own, so that a field of ours, such as a secret, is never passed over.
    return isinstance(field, _PLAIN) and type(field).__module__.startswith("django.")
