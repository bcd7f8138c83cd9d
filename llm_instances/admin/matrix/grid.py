"""The matrix's columns, rows and cells."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import msgspec
from django.utils.text import Truncator

from capabilities.descriptor import Capability, Kind
from capabilities.names import without_keys
from capabilities.registry import registry
from capabilities.target import Target
from capabilities.verdicts import Reason, Verdict
from llm_instances.admin.gate_rows import obstacle
from llm_instances.connection import Connection
from llm_instances.models import LlmInstance
from llm_instances.probes.models import FAILURES, Outcome, ProbeResult
from llm_instances.probes.results import results_for

GROUPS = {
    "native": "Common provider tools",
    "unique": "Other provider tools",
    "own": "Turing's tools",
    "options": "Request options",
}
_BEYOND_IT = (Reason.VENDOR_UNSUPPORTED, Reason.MODEL_UNSUPPORTED)
_SPELLINGS = {"remote_mcp": "Remote MCP", "date_time": "Clock"}


class CellState(NamedTuple):
    id: str
    sign: str
    label: str


ON = CellState("on", "●", "On")
PASSED = CellState("passed", "✓", "On, probe passed")
FAILED = CellState("failed", "✕", "On, probe failed")
BLOCKED = CellState("blocked", "!", "On, but cannot fire")
OFF = CellState("off", "○", "Off")
CANNOT = CellState("cannot", "\N{EN DASH}", "Vendor or model cannot")
STATES = (ON, PASSED, FAILED, BLOCKED, OFF, CANNOT)
# The states that only a probe can give a cell.
OUTCOMES = {PASSED.id: (Outcome.FIRED,), FAILED.id: FAILURES}


@dataclass(frozen=True)
class Column:
    """A function with each vendor's tool for it, or else one capability."""

    id: str
    label: str
    group: str
    capabilities: Sequence[Capability]


@cache
def columns() -> dict[str, Column]:
    by_function = defaultdict(list)
    found = []
    for capability in registry().values():
        if capability.is_native_tool:
            by_function[capability.function or capability.key].append(capability)
        elif capability.kind is not Kind.PLATFORM:
            group = "own" if capability.kind is Kind.TOOL else "options"
            found.append(Column(capability.key, capability.label, group, [capability]))
    for function, tools in by_function.items():
        label = _SPELLINGS.get(function, function.replace("_", " ").capitalize())
        found.append(Column(function, label, "native" if len(tools) > 1 else "unique", tools))
    found.sort(key=lambda c: (c.id != "web_search", -len(c.capabilities), c.label))
    return {column.id: column for column in found}


@dataclass
class Cell:
    column: Column
    target: Target
    capability: Capability | None
    probe: ProbeResult | None

    @property
    def enabled(self) -> bool:
        return bool(self.capability and self.capability.allowed(self.target))

    @cached_property
    def obstacle(self) -> Verdict | None:
        return obstacle(self.capability, self.target) if self.capability else None

    @cached_property
    def state(self) -> CellState:
        if self.capability is None:
            return CANNOT
        # A gate that someone opened stays a switch, so that it can be closed.
        opened = self.enabled and self.capability.is_native_tool
        if self.obstacle and self.obstacle.reason in _BEYOND_IT and not opened:
            return CANNOT
        if not self.enabled:
            return OFF
        if self.obstacle:
            return BLOCKED
        if self.probe is None or self.probe.stale:
            return ON
        return (
            FAILED if self.probe.failed else PASSED if self.probe.outcome == Outcome.FIRED else ON
        )

    @property
    def detail(self) -> str:
        if self.capability is None:
            return f"{self.target.vendor} does not offer it."
        if self.obstacle:
            return without_keys(self.obstacle.message)
        if self.probe and self.enabled:
            said = f"{self.probe.get_outcome_display()}: {Truncator(self.probe.detail).chars(200)}"
            return f"Probed under older settings. {said}" if self.probe.stale else said
        return ""

    def shows(self, state: str) -> bool:
        """“On” takes in every open gate. The resolver is asked only if the gate leaves it open."""
        if state != CANNOT.id and self.enabled == (state == OFF.id):
            return False
        if state in OUTCOMES and not (self.probe and self.probe.outcome in OUTCOMES[state]):
            return False
        if state == ON.id:
            return self.column.group in ("native", "unique") or self.state is not CANNOT
        return self.state.id == state


@dataclass
class MatrixRow:
    instance: LlmInstance
    connection: Connection
    cells: list[Cell]


def rows(
    instances: Iterable[LlmInstance], shown: Sequence[Column], *, probes: bool
) -> list[MatrixRow]:
    """Build a row for each instance. Prefetch their `gates`."""
    connections = {instance: instance.connection() for instance in instances}
    results = results_for(connections.values()) if probes else {}
    return [_row(i, c, shown, results.get(c.id, {})) for i, c in connections.items()]


def having(
    state: str, instances: Iterable[LlmInstance], shown: Sequence[Column], *, probes: bool
) -> list[LlmInstance]:
    """Keep the instances that have a cell in this state."""
    if probes:
        return [r.instance for r in rows(instances, shown, probes=True) if _has(r, state)]
    # Instances that differ only in name and key have the same cells, so one answers for all.
    alike, found = dict[bytes, bool](), []
    for instance in instances:
        connection = instance.connection()
        likeness = msgspec.json.encode(replace(connection.target, title="", page=""))
        if likeness not in alike:
            alike[likeness] = _has(_row(instance, connection, shown, {}), state)
        if alike[likeness]:
            found.append(instance)
    return found


def _has(row: MatrixRow, state: str) -> bool:
    # A cell with no capability answers without the resolver.
    return any(cell.shows(state) for cell in sorted(row.cells, key=lambda c: bool(c.capability)))


def _row(
    instance: LlmInstance,
    connection: Connection,
    shown: Sequence[Column],
    probed: Mapping[str, ProbeResult],
) -> MatrixRow:
    target, cells = connection.target, []
    for column in shown:
        fitting = next((c for c in column.capabilities if c.fits(target)), None)
        cells.append(Cell(column, target, fitting, probed.get(fitting.key) if fitting else None))
    return MatrixRow(instance, connection, cells)
