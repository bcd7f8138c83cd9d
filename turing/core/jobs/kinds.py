"""Kinds of job, which each app declares in its `jobs` module."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Model

from turing.core.discovery import discover_after_pages
from turing.core.jobs.run import Run
from turing.core.models import Job

Work = Callable[[Run], Any]


@dataclass(frozen=True)
class Topic:
    """What the jobs of a kind work on: the row of `model` whose id is in their `parameter`."""

    model: type[Model]
    parameter: str = "id"
    # What Retry does on that row's own page, if more than resuming. Returns the job that will run.
    retry: Callable[[Any, User], Job] | None = None
    # Words for what went wrong in a job that ran to its end, from its result; or else "".
    shortfall: Callable[[Any], str] | None = None


@dataclass(frozen=True)
class JobKind:
    name: str
    work: Work
    every: timedelta | None
    keep: timedelta | None
    title: str
    topic: Topic | None
    only_if: Callable[[], bool] | None


_declared: dict[str, JobKind] = {}


def job(
    name: str,
    *,
    title: str = "",
    topic: Topic | None = None,
    every: timedelta | None = None,
    only_if: Callable[[], bool] | None = None,
    keep: timedelta | None = None,
) -> Callable[[Work], Work]:
    """Declare a kind. It starts `every` so often, `only_if` so; finished rows go after `keep`."""

    def declare(work: Work) -> Work:
        if name in _declared:
            raise ImproperlyConfigured(f"Two kinds of job are named {name}.")
        if every and keep is not None and keep < every:
            # The row is what shows that this period's job has run.
            raise ImproperlyConfigured(f"The job {name} must keep its rows for a whole period.")
        _declared[name] = JobKind(name, work, every, keep, title or _in_words(name), topic, only_if)
        return work

    return declare


@cache
def kinds() -> Mapping[str, JobKind]:
    discover_after_pages("jobs")
    return _declared


def title_of(name: str) -> str:
    kind = kinds().get(name)
    return kind.title if kind else _in_words(name)


def _in_words(name: str) -> str:
    return re.sub(r"[._-]", " ", name).capitalize()
