"""The tools that Turing runs itself, one module each."""

from collections.abc import Mapping
from functools import cache

from agents.tools.base import Executor
from capabilities.plugins import discover


@cache
def executors() -> Mapping[str, Executor]:
    return {executor.key: executor for executor in discover(Executor, __name__, "turing.executors")}
