"""Find declarations in a package of ours and in other people's entry points."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import entry_points
from types import ModuleType
from typing import TypeVar, cast

T = TypeVar("T")


def discover(kind: Callable[..., T], package: str, group: str) -> list[T]:
    """Each module-level `kind` under `package`, then those that the entry point group names.

    An entry point names either one declaration or a module of them.
    """
    modules = pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    places = [import_module(module.name) for module in modules]
    places += [entry.load() for entry in entry_points(group=group)]
    found = {
        id(value): value
        for place in places
        for value in (vars(place).values() if isinstance(place, ModuleType) else [place])
        if isinstance(value, cast(type[T], kind))
    }
    return list(found.values())
