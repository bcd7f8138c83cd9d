"""The tools that Turing runs itself, one module each."""

from collections.abc import Mapping
from functools import cache

from agents.tools.base import Executor, Supplier
from capabilities.plugins import discover
from capabilities.verdicts import Obstacle

Means = Mapping[str, tuple[str, ...] | Obstacle]


@cache
def executors() -> Mapping[str, Executor]:
    return {executor.key: executor for executor in discover(Executor, __name__, "turing.executors")}


@cache
def suppliers() -> list[Supplier]:
    return discover(Supplier, __name__, "turing.suppliers")


def means() -> Means:
    """For each executor, the names of its tools or why it cannot run. It may query."""
    return {
        key: executor.obstacle() or tuple(tool.spec.name for tool in executor.tools)
        for key, executor in executors().items()
    }
