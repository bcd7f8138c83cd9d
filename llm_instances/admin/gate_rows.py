"""What the Capabilities section shows for an instance."""

from collections import defaultdict
from dataclasses import dataclass, replace

from capabilities.descriptor import Capability, Kind
from capabilities.messages import Json
from capabilities.registry import find, is_offered, rows_for
from capabilities.resolver import resolve
from capabilities.target import Target
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.config_forms import ConfigForm, config_form
from llm_instances.dependants import single_asks, with_gate
from llm_instances.models import LlmInstance
from llm_instances.probes.models import ProbeResult
from llm_instances.probes.results import results_of
from llm_instances.usage.asked_for import newer_tools_asked_for

_SECTIONS = {
    "Provider tools": "Off until you switch them on. An agent must also pick them.",
    "Turing's tools": "Allowed unless you switch them off. An agent must also pick them.",
    "Request options": "Allowed unless you switch them off. An agent must also set them.",
}


@dataclass
class GateRow:
    capability: Capability
    enabled: bool
    config: Json  # with its secrets masked
    form: ConfigForm
    # Why it would not fire even with this gate open.
    obstacle: Verdict | None
    probe: ProbeResult | None = None

    @property
    def summary(self) -> str:
        """The settings that are made, in a few words."""
        properties = self.capability.config_schema["properties"]
        return "; ".join(
            f"{properties.get(name, {}).get('title', name)}: "
            f"{', '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in self.config.items()
        )


def row_for(instance: LlmInstance, capability: Capability, target: Target) -> GateRow:
    stored = next((gate for gate in instance.gates.all() if gate.key == capability.key), None)
    config = stored.shown_config() if stored else {}
    # The form draws a mask for each secret, but must know them to notice that one was replaced.
    whole = stored.gate().config if stored else {}
    form = config_form(capability, by_operator=True, config=whole, prefix=capability.key)
    return GateRow(
        capability, capability.allowed(target), config, form, obstacle(capability, target)
    )


def sections(instance: LlmInstance) -> list[Json]:
    """The instance's rows, by kind and then by category."""
    connection = instance.connection()
    target, probes = connection.target, results_of(connection)
    grouped: dict[str, dict[str, list[GateRow]]] = {title: defaultdict(list) for title in _SECTIONS}
    native, own, options = grouped.values()
    asked = newer_tools_asked_for({connection.id: target.gates}).get(connection.id, ())
    for capability in sorted([*rows_for(target), *filter(None, map(find, asked))], key=_order):
        tools = native if capability.is_native_tool else own
        section = tools if capability.kind is Kind.TOOL else options
        row = row_for(instance, capability, target)
        section[capability.category].append(replace(row, probe=probes.get(capability.key)))
    return [
        {"title": title, "about": _SECTIONS[title], "categories": list(categories.items())}
        for title, categories in grouped.items()
    ]


def _order(capability: Capability) -> tuple[bool, str, bool, str]:
    # Web search is what most people come for.
    web, search = capability.category == "Web", capability.function == "web_search"
    return not web, capability.category, not search, capability.label


def obstacle(capability: Capability, target: Target) -> Verdict | None:
    """Ask the resolver about an agent that wants only this, with the gate open."""
    if not is_offered(capability, target):
        return None  # its row is the gateway's
    key = capability.key
    opened = with_gate(target, key, enabled=True)
    for ask in single_asks(capability):
        verdict = next(found for found in resolve(ask, opened).verdicts if found.key == key)
        if verdict.status is not Status.DROPPED:
            return None
    agents_to_fix = verdict.reason in (Reason.CONFIG_MISSING, Reason.CONFLICT)
    return None if agents_to_fix and verdict.fix_url != target.page else verdict
