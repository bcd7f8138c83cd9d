"""Rows that only some users may see: those of a model whose queryset has `visible_to`."""

from typing import Any, TypeVar

from django.db.models import QuerySet

Rows = TypeVar("Rows", bound=QuerySet[Any])


def visible(rows: Rows, user: object) -> Rows:
    narrow = getattr(rows, "visible_to", None)
    return narrow(user) if narrow else rows
