"""The tools that Turing runs itself, one module each."""

from collections.abc import Mapping
from functools import cache

from agents.tools.base import Executor, Supplier
from capabilities.ask import Means
from capabilities.plugins import discover


@cache
def executors() -> Mapping[str, Executor]:
    return {executor.key: executor for executor in discover(Executor, __name__, "turing.executors")}


@cache
def suppliers() -> list[Supplier]:
    return discover(Supplier, __name__, "turing.suppliers")


def means() -> Means:
    """For each executor, the names of its tools or why it cannot run. It may query."""
    return {key: executor.means() for key, executor in executors().items()}
