"""Apply a Plan to a body that passes through, leaving all else in it untouched."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from capabilities.descriptor import Capability, Fragment, merge
from capabilities.messages import Json
from capabilities.plan import Plan, per_plan
from capabilities.registry import find, offered_on, registry
from llm_instances.wires.dialect import Feature, RequestedFeatures
from turing.gateway import losses
from turing.gateway.losses import Losses

_OFF = (
    *("disabled", "none", "text", "auto", "default", "standard", "text/plain", ["TEXT"]),
    *("in_memory", "30m"),
)
_BOUNDED = ("model", "tools", "n", "max_tokens", "max_completion_tokens", "max_output_tokens")


def gate(original: Json, features: RequestedFeatures, plan: Plan) -> tuple[Json, Losses]:
    """Return a copy of the body that obeys the Plan, and its losses beyond the Plan's verdicts."""
    body, lost = dict(original), Losses()
    for name in original:
        # Servers written in Go would read "Model" as "model", past every check.
        folded = name.casefold()
        if folded != name and (folded in original or folded in _gated_fields()):
            del body[name]
            lost[losses.dropped(name)] = f"Spell it {folded}."
    for wanted in features.refused:
        _remove(body, wanted)
    for verdict in plan.dropped:
        _remove(body, features.wanted.get(verdict.key) or Feature("", paths=(verdict.key,)))
    for verdict in plan.verdicts:
        # A tool that stands aside for another of its function has no fragment to bound it.
        aside = features.wanted.get(verdict.key) if verdict.replaced_by else None
        if (
            aside
            and aside.tools
            and verdict.key not in plan.fragments
            and _is_bound(verdict.key, plan)
        ):
            _remove(body, aside)
            lost[losses.dropped(aside.name)] = verdict.message
    for key, fragment in plan.fragments.items():
        asked = features.wanted.get(key)
        if fragment.body and (asked is None or fragment.caveat or _is_bound(key, plan)):
            body, whole = _rewritten(body, asked or Feature(key), fragment)
            if asked and not whole:
                lost[losses.adjusted(asked.name)] = "The instance's own settings apply to it."
    for capability, fields in _closed_gates(plan):
        if not fields.isdisjoint(body) and (paths := [*_remove_triggers(body, capability, plan)]):
            lost |= losses.of_names(paths, f"{capability.key} is switched off on the instance.")
    if original.get("tools") and not body.get("tools"):
        _remove(body, Feature("", paths=("tools", "tool_choice", "parallel_tool_calls")))
    return body, lost


def _is_bound(key: str, plan: Plan) -> bool:
    """Whether the client's own words for a capability will not do on this instance."""
    row = plan.target.gates.get(key)
    return bool(row and row.config) or key in plan.target.lacks


def _rewritten(body: Json, asked: Feature, fragment: Fragment) -> tuple[Json, bool]:
    """Replace the client's fields with the fragment. Also returns whether every field survived."""
    rest, whole = dict(fragment.body), True
    if asked.tools and rest.get("tools"):
        first, (bounded, *rest["tools"]) = asked.tools[0], rest["tools"]
        # The cache marker stays, or every later one would move.
        bounded = bounded | {name: first[name] for name in first.keys() & {"cache_control"}}
        body["tools"] = [bounded if tool is first else tool for tool in body["tools"]]
        whole = len(asked.tools) == 1 and first.keys() <= bounded.keys()
    _remove(body, asked)
    return merge(merge(body, rest), asked.extras), whole


@cache
def _gated_fields() -> set[str]:
    paths = (path for capability in registry().values() for path in capability.triggers.fields)
    return {*_BOUNDED, *(path.partition(".")[0] for path in paths)}


@per_plan
def _closed_gates(plan: Plan) -> list[tuple[Capability, set[str]]]:
    """Each capability whose gate is shut, and the top-level fields that its triggers are under."""
    closed = []
    for capability in offered_on(plan.target):
        paths = (*capability.triggers.fields, *(path for path, _ in capability.triggers.entries))
        if paths and not capability.allowed(plan.target):
            closed.append((capability, {path.partition(".")[0] for path in paths}))
    return closed


def _remove_triggers(body: Json, capability: Capability, plan: Plan) -> Iterator[str]:
    """Take out any trigger that is still there, whether or not a dialect knows of it."""
    # A field that also holds the entries of something that fires is left to the dialect's `fit`.
    firing = filter(None, map(find, plan.fragments))
    shared = {path.partition(".")[0] for each in firing for path, _ in each.triggers.entries}
    for path in capability.triggers.fields:
        if path not in shared and _switches_on(_get_path(body, path)):
            _set_path(body, path, None)
            yield path
    for path, prefix in capability.triggers.entries:
        if isinstance(entries := _get_path(body, path), list):
            kept = [entry for entry in entries if not str(_type_of(entry)).startswith(prefix)]
            if len(kept) < len(entries):
                _set_path(body, path, kept or None)
                yield capability.key


def _switches_on(value: Any) -> bool:
    return bool(value) and _type_of(value) not in _OFF


def _type_of(value: Any) -> Any:
    return value.get("type") if isinstance(value, dict) else value


def _remove(body: Json, wanted: Feature) -> None:
    if wanted.tools and body.get("tools"):
        gone = set(map(id, wanted.tools))
        body["tools"] = [tool for tool in body["tools"] if id(tool) not in gone]
    for path in wanted.paths:
        _set_path(body, path, None)


def _get_path(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _set_path(body: Json, path: str, value: Any) -> None:
    """Set or, with None, delete. Inner objects are copied: another instance may get them yet."""
    name, _, inner_path = path.partition(".")
    if inner_path:
        if not isinstance(body.get(name), dict):
            return
        inner = dict(body[name])
        _set_path(inner, inner_path, value)
        value = inner or None
    if value is None:
        body.pop(name, None)
    else:
        body[name] = value
