"""Every choice of one kind, grouped for a page, with the resolver's verdict on each instance."""

from dataclasses import dataclass, replace
from functools import cached_property

from agents.admin import edits
from agents.admin.outcomes import ShownVerdict
from agents.chat.compiled import CompiledAgent
from capabilities.ask import Ask
from capabilities.config import operator_only_names, switched_off
from capabilities.descriptor import Capability, Kind, Provider
from capabilities.registry import label_of, of_kind, registry
from capabilities.resolver import resolve
from llm_instances.connection import Connection

# The categories that most authors come for. The rest follow by name.
LEADING = ("Web", "Code", "Reasoning", "Output", "Knowledge", "Utility")
MOST_FOREIGN = 2  # of other vendors' choices that a group shows unfolded
_SPELLINGS = {"remote_mcp": "Remote MCP", "dsl_search": "DSL search", "date_time": "Date and time"}
_PROVIDERS = {Provider.OPENAI: "OpenAI", Provider.ANY: "Any vendor"}


@dataclass(frozen=True)
class Choice:
    capability: Capability
    on: bool
    value: str  # a dropdown's
    offered: bool  # by any bound instance
    settings: list[str]  # the names of those that are set
    outcomes: list[ShownVerdict]

    @property
    def is_foreign(self) -> bool:
        """Whether no bound instance offers it, and nobody has picked it."""
        return not (self.offered or self.on)

    @property
    def shown_outcomes(self) -> list[ShownVerdict]:
        """Until it is picked, only those on the instances that offer it, if any do."""
        return [outcome for outcome in self.outcomes if not outcome.is_foreign] or self.outcomes

    @property
    def provider(self) -> str:
        provider = self.capability.provider
        return _PROVIDERS.get(provider, provider.capitalize())

    @property
    def configurable(self) -> bool:
        reserved = operator_only_names(self.capability)
        return bool(self.capability.config_schema["properties"].keys() - reserved)


@dataclass(frozen=True)
class Group:
    """The choices for one function: at most one native pick, and any of the others."""

    function: str
    natives: list[Choice]
    others: list[Choice]

    @property
    def title(self) -> str:
        return _SPELLINGS.get(self.function, self.function.replace("_", " ").capitalize())

    @property
    def has_native(self) -> bool:
        return any(choice.on for choice in self.natives)

    @property
    def is_foreign(self) -> bool:
        """Whether it is a function that no bound instance offers, and nobody has picked."""
        return bool(self.function) and all(c.is_foreign for c in self.natives + self.others)

    @cached_property
    def folded(self) -> list[Choice]:
        """Other vendors' choices, where there are so many that they would crowd the rest."""
        foreign = [choice for choice in self.natives + self.others if choice.is_foreign]
        return foreign if len(foreign) > MOST_FOREIGN and not self.is_foreign else []

    @property
    def shown(self) -> list[Choice]:
        return [c for c in self.natives + self.others if not (self.folded and c.is_foreign)]


class Board:
    def __init__(self, compiled: CompiledAgent, kind: Kind) -> None:
        self.compiled = compiled
        self.id = compiled.agent.pk
        self.kind = kind
        self.plans = {c: compiled.bind(c).plan for c in compiled.connections}
        self.picks = edits.explicit_picks(compiled)

    @cached_property
    def choices(self) -> list[Choice]:
        choices = map(self._choice, of_kind(self.kind))
        return sorted(choices, key=lambda c: (not c.offered, c.capability.provider != Provider.ANY))

    @property
    def categories(self) -> list[tuple[str, list[Group]]]:
        shown = ((name, [g for g in groups if not g.is_foreign]) for name, groups in self._groups)
        return [(name, groups) for name, groups in shown if groups]

    @property
    def foreign_groups(self) -> list[Group]:
        return [group for _, groups in self._groups for group in groups if group.is_foreign]

    @cached_property
    def _groups(self) -> list[tuple[str, list[Group]]]:
        found: dict[str, dict[str, Group]] = {}
        for choice in self.choices:
            capability = choice.capability
            function = capability.function if self.kind is Kind.TOOL else ""
            groups = found.setdefault(capability.category, {})
            group = groups.setdefault(function, Group(function, [], []))
            (group.natives if capability.is_native_tool else group.others).append(choice)
        names = [name for name in LEADING if name in found] + sorted(found.keys() - LEADING)
        # A function that many vendors offer is one that many authors want.
        return [
            (name, sorted(found[name].values(), key=lambda group: -len(group.natives)))
            for name in names
        ]

    @property
    def outcomes(self) -> list[ShownVerdict]:
        """The verdicts on all that the agent asks for, on any of its pages."""
        return [
            ShownVerdict(self.id, c, verdict)
            for c, plan in self.plans.items()
            for verdict in plan.verdicts
        ]

    @property
    def problems(self) -> list[ShownVerdict]:
        return [outcome for outcome in self.outcomes if outcome.is_problem]

    @property
    def from_settings(self) -> list[tuple[str, list[ShownVerdict]]]:
        """Attached tools, sampling and the tool choice, by label."""
        found: dict[str, list[ShownVerdict]] = {}
        for outcome in self.outcomes:
            if outcome.verdict.key not in registry():
                found.setdefault(outcome.label, []).append(outcome)
        return list(found.items())

    def _choice(self, capability: Capability) -> Choice:
        value = self.compiled.ask.options.get(capability.key)
        features = self._asking_for(capability)
        return Choice(
            capability,
            on=capability.key in self.picks or not switched_off(value),
            value="" if value is None else str(value).strip().lower(),
            offered=not self.plans or any(capability.fits(c.target) for c in self.plans),
            settings=list(edits.config_of(self.compiled.agent, capability)),
            outcomes=[self._outcome(capability.key, features, c) for c in self.plans],
        )

    def _asking_for(self, capability: Capability) -> Ask:
        ask = self.compiled.ask
        if capability.kind is Kind.TOOL:
            return replace(ask, picks=tuple(edits.with_tool(self.picks, capability)))
        values = capability.options or ("true",)
        usual = next((value for value in ("medium", "auto") if value in values), values[0])
        return replace(ask, options=edits.with_option(ask.options, capability, usual))

    def _outcome(self, key: str, features: Ask, connection: Connection) -> ShownVerdict:
        now = self.plans[connection]
        if verdict := next((v for v in now.verdicts if v.key == key), None):
            return ShownVerdict(self.id, connection, verdict)
        then = resolve(features, connection.target)
        verdict = next(v for v in then.verdicts if v.key == key)
        displaced = tuple(label_of(v.key) for v in then.dropped if now.fires(v.key))
        return ShownVerdict(self.id, connection, verdict, asked=False, displaces=displaced)
