"""One package for each protocol. A wire translates; it never does I/O."""

from collections.abc import Mapping
from functools import cache

from capabilities.plugins import discover
from llm_instances.wires.base import Wire


@cache
def wires() -> Mapping[str, Wire]:
    return {wire.id: wire for wire in discover(Wire, __name__, "turing.wires")}
