"""Configuration held in memory, so that a chat turn reads none from the database.

A change is seen at once in the process that made it, and within a second in any other.
"""

import asyncio
import time
import uuid
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model
from django.db.models.signals import m2m_changed, post_delete, post_save

from turing.core import db
from turing.core.models import Revision

T = TypeVar("T")

FRESH_SECONDS = 0.5

_ABSENT = object()
_under_way = ContextVar("under_way", default=False)


class _Cache:
    def __init__(self) -> None:
        self.loads: dict[Hashable, Any] = {}  # each value, or the Future that is loading it
        self.stamp: uuid.UUID | None = None
        self.fresh_until = 0.0
        self.checking: Future[None] | None = None

    def check(self) -> None:
        started = time.monotonic()
        stamp = Revision.objects.values_list("stamp", flat=True).first()
        if stamp != self.stamp:
            self.stamp, self.loads = stamp, {}
        self.fresh_until = started + FRESH_SECONDS


_cache = _Cache()


async def cached(key: Hashable, load: Callable[[], T]) -> T:
    """The value for `key`, from `load` on the database pool if new. Exceptions are not cached."""
    if time.monotonic() > _cache.fresh_until:
        if _cache.checking is None or _cache.checking.done():
            _cache.checking = db.submit(_cache.check)
        try:
            await _shared(_cache.checking)
        except db.OUTAGE:
            if not _under_way.get():
                raise
    loads = _cache.loads
    if (found := loads.get(key, _ABSENT)) is _ABSENT:
        found = loads[key] = db.submit(load)
        found.add_done_callback(partial(_keep, loads, key))
    value: T = await _shared(found) if type(found) is Future else found
    return value


@contextmanager
def under_way() -> Iterator[None]:
    """Let work that has been let in finish on what is cached, should the database stop."""
    earlier = _under_way.set(True)
    try:
        yield
    finally:
        _under_way.reset(earlier)


def watch(*models: type[Model]) -> None:
    """Treat these models as configuration. After a bulk update, call `changed` yourself."""
    for model in models:
        post_save.connect(_on_change, model)
        post_delete.connect(_on_change, model)
        for field in model._meta.many_to_many:
            m2m_changed.connect(_on_change, field.remote_field.through)


def changed() -> None:
    """Mark the configuration as changed, so that every process drops its cache."""
    Revision.objects.bulk_create(
        [Revision(pk=1, stamp=uuid.uuid4())],
        update_conflicts=True,
        unique_fields=["pk"],
        update_fields=["stamp"],
    )
    transaction.on_commit(clear)


def catch_up() -> None:
    """Drop the cache now if it is stale. For a `load` that must not meet older configuration."""
    _cache.check()


def clear() -> None:
    # The next use reads the stamp first, or a later check would drop what is loaded meanwhile.
    _cache.loads, _cache.fresh_until = {}, 0.0


def _on_change(update_fields: frozenset[str] | None = None, action: str = "", **_: Any) -> None:
    if update_fields != frozenset({"last_login"}) and not action.startswith("pre_"):
        changed()


def _keep(loads: dict[Hashable, Any], key: Hashable, loading: "Future[Any]") -> None:
    if loading.exception():
        loads.pop(key, None)
    else:
        loads[key] = loading.result()


async def _shared(future: "Future[T]") -> T:
    # One waiter's cancellation must not cancel the load for the others.
    return await asyncio.shield(asyncio.wrap_future(future))
