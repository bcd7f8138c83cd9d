"""Markdown tables, put between a page's `<!-- table: NAME -->` and `<!-- end -->` markers."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec
from django.core.management import get_commands, load_command_class

from capabilities.descriptor import Capability, Kind, Provider
from capabilities.messages import Json
from capabilities.registry import of_kind, registry
from capabilities.target import Abilities
from llm_instances.wires import wires
from turing.gateway import losses
from turing.reference.model_rules import MEANINGS
from turing.reference.samples import FEATURES, grade, read_evidence, real_vendors, sample_for

_MARKED = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def regenerated(page: Path) -> str:
    evidence = read_evidence(page.parent)
    return _MARKED.sub(
        lambda found: f"{found[1]}{_TABLES[found[2]](evidence)}\n{found[3]}",
        page.read_text("utf-8"),
    )


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in row)} |" for row in lines)


def _code(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names if name)


def _settings(capability: Capability) -> str:
    choices = " / ".join(map(_code, capability.options))
    return choices or _code(*capability.config_schema["properties"])


def _keys(kind: Kind) -> str:
    columns: dict[str, Callable[[Capability], str]] = {
        "Key": lambda capability: _code(capability.key),
        "Function": lambda capability: _code(capability.function),
        "Settings": _settings,
        "What it does": lambda capability: capability.description,
    }
    listed = sorted(of_kind(kind), key=lambda capability: (capability.function, capability.key))
    used = {title: cell for title, cell in columns.items() if any(map(cell, listed))}
    return _table(list(used), ([cell(each) for cell in used.values()] for each in listed))


def _vendors(evidence: Json) -> str:
    rows = [
        (
            _code(vendor.id),
            _code(*vendor.wires),
            "required" if vendor.needs_key else "optional",
            _code(*vendor.key_variables),
            _code(*vendor.options_schema["properties"]),
        )
        for vendor in real_vendors()
    ]
    return _table(("Vendor", "Wires", "API key", "Key read on first start", "Options"), rows)


def _by_vendor(evidence: Json) -> str:
    """A table for each family, without the vendors that have none of it."""
    tables = []
    for provider in (
        Provider.ANY,
        Provider.OPENAI,
        Provider.ANTHROPIC,
        Provider.GEMINI,
        Provider.BEDROCK,
    ):
        samples = {
            key: sample_for(capability)
            for key, capability in sorted(registry().items())
            if capability.provider is provider and capability.kind is not Kind.PLATFORM
        }
        columns = {}
        for vendor in real_vendors():
            places = [(vendor, wire) for wire in vendor.wires]
            cells = [grade(evidence, key, sample, places) for key, sample in samples.items()]
            if any(cells):
                columns[vendor.id] = cells
        rows = zip(map(_code, samples), *columns.values(), strict=True)
        tables.append(_table(("Key", *columns), rows))
    return "\n\n".join(tables)


def _by_wire(evidence: Json) -> str:
    places = {wire: [(v, wire) for v in real_vendors() if wire in v.wires] for wire in wires()}
    rows = [
        (name, *(grade(evidence, name, sample, where) for where in places.values()))
        for name, sample in FEATURES.items()
    ]
    return _table(("Feature", *places), rows)


def _model_rules(evidence: Json) -> str:
    rules = msgspec.json.schema(Abilities)["$defs"]["Abilities"]["properties"]

    def values(rule: Json) -> str:
        if "enum" in rule:
            return " / ".join(map(_code, rule["enum"]))
        return " or ".join(each["type"] for each in rule.get("anyOf", [rule]))

    rows = ((_code(name), values(rule), MEANINGS[name]) for name, rule in rules.items())
    return _table(("Rule", "Value", "Meaning"), rows)


def _commands(evidence: Json) -> str:
    rows = [
        (_code(f"turing {name}"), load_command_class(app, name).help)
        for name, app in sorted(get_commands().items())
        if app == "turing"
    ]
    return _table(("Command", "What it does"), rows)


def _degraded(evidence: Json) -> str:
    rows = ((_code(value), message) for value, message in losses.MESSAGES.items())
    return _table(("Value", "What to tell a user"), rows)


_TABLES: dict[str, Callable[[Json], str]] = {
    "tools": lambda _: _keys(Kind.TOOL),
    "options": lambda _: _keys(Kind.REQUEST_OPTION),
    "platform": lambda _: _keys(Kind.PLATFORM),
    "vendors": _vendors,
    "by-vendor": _by_vendor,
    "by-wire": _by_wire,
    "model-rules": _model_rules,
    "degraded": _degraded,
    "commands": _commands,
}
