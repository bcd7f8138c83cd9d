"""The resolver's second pass: what is left once eligible capabilities are combined."""

from copy import copy
from dataclasses import dataclass, replace

from msgspec import structs

from capabilities.ask import Ask, AttachedTools, ReviewedTools
from capabilities.descriptor import BuildContext, Capability, ConflictContext, Fragment, Provider
from capabilities.messages import Json
from capabilities.registry import registry
from capabilities.target import Target
from capabilities.verdicts import Obstacle, Reason, Status, Verdict, conflict

EFFORT = "reasoning-effort"


@dataclass(frozen=True, eq=False)
class Eligible:
    """A capability that could fire alone, with its config and its part of the request."""

    key: str  # as asked for; differs from the capability's when the pick was translated
    capability: Capability
    config: Json
    fragment: Fragment

    @property
    def is_built_in(self) -> bool:
        """Whether it is one of the vendor's tools on the wire."""
        return self.capability.is_native_tool and not self.capability.output_only


class Selection:
    """The resolver's working state."""

    def __init__(self, ask: Ask, target: Target) -> None:
        self.ask = ask
        self.target = target
        self.entries: list[Eligible] = []
        self.attached: list[AttachedTools] = []
        self.verdicts: dict[str, Verdict] = {}

    def add(self, entry: Eligible) -> None:
        self.entries.append(entry)
        capability, caveat = entry.capability, entry.fragment.caveat
        if entry.key == capability.key:
            self.accept(entry.key, capability.label, caveat)
            return
        message = f"{capability.full_name} does this job on “{self.target.title}”."
        translated = Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"{message} {caveat.message}" if caveat else message,
            caveat.fix
            if caveat
            else f"To choose its settings, pick {capability.full_name} instead.",
        )
        self.record(entry.key, Status.REPLACED, translated, capability.key)

    def attach(self, attached: AttachedTools) -> None:
        self.attached.append(attached)
        self.accept(attached.key, attached.label)

    def accept(self, key: str, label: str, caveat: Obstacle | None = None) -> None:
        if caveat:
            self.record(key, Status.ACTIVE, caveat)
        else:
            message = f"{label} is active on “{self.target.title}”."
            self.verdicts[key] = Verdict(key, Status.ACTIVE, None, message)

    def drop(self, key: str, obstacle: Obstacle) -> None:
        self.entries = [entry for entry in self.entries if entry.key != key]
        self.attached = [attached for attached in self.attached if attached.key != key]
        self.record(key, Status.DROPPED, obstacle)

    def record(self, key: str, status: Status, why: Obstacle, replaced_by: str = "") -> None:
        page = self.target.page if why.on_instance else self.ask.pages.get(key, self.ask.page)
        self.verdicts[key] = Verdict(
            key,
            status,
            why.reason,
            why.message,
            why.fix,
            why.page or page,
            replaced_by,
            why.by_design,
        )

    def settle(self) -> None:
        """Drop what conflicts, then leave one tool for each function."""
        self._give_turn_to_owner()
        # A drop can free a function for its fallback, which changes the mix: so start over.
        while clash := self._next_conflict():
            self.drop(*clash)
        for entry in self.entries:
            if (winner := self._provider_of(entry)) is not entry:
                self._replace(entry, winner)
        self._mention_aliases()

    @property
    def is_untouched(self) -> bool:
        """Whether a client speaks to its own vendor, whose limits it must then keep itself."""
        return self.ask.verbatim and self.target.defines_wire

    @property
    def firing(self) -> list[Eligible]:
        return [entry for entry in self.entries if self._provider_of(entry) is entry]

    @property
    def active(self) -> dict[str, Json]:
        active = {entry.capability.key: entry.config for entry in self.firing}
        return active | {attached.key: {} for attached in self.attached}

    @property
    def own_tool_names(self) -> list[str]:
        groups = [e.capability for e in self.firing if e.capability.provider is Provider.TURING]
        offered = [self.ask.executors[group.key] for group in groups]
        offered = [
            found.tool_names if isinstance(found, ReviewedTools) else found for found in offered
        ]
        offered += [attached.tool_names for attached in self.attached]
        return [name for names in offered if isinstance(names, tuple) for name in names]

    @property
    def native_tools(self) -> bool:
        return any(entry.is_built_in for entry in self.entries)

    @property
    def reasoning(self) -> bool:
        said = [e.fragment.reasoning for e in self.entries if e.fragment.reasoning is not None]
        return any(said) if said else self.target.abilities.reasons_by_default

    def _provider_of(self, entry: Eligible) -> Eligible:
        """Who does this entry's job: the vendor's own pick, a translated one, or the entry."""
        function = entry.capability.function
        natives = [
            other
            for other in self.entries
            if other.capability.is_native_tool
            and function
            and other.capability.function == function
        ]
        return min(natives, key=lambda other: other.key != other.capability.key, default=entry)

    def _give_turn_to_owner(self) -> None:
        owners = [entry for entry in self.firing if entry.capability.owns_turn]
        if not owners or self.ask.verbatim:
            return
        owner = max(owners, key=lambda entry: entry.capability.voice_only)
        picked = registry()[owner.key].full_name
        others = {
            entry.key: entry.capability.label
            for entry in self.entries
            if entry.capability.kind is owner.capability.kind and entry is not owner
        } | {attached.key: attached.label for attached in self.attached}
        for key, label in others.items():
            message = f"{owner.capability.label} takes the whole turn, so {label} is withheld."
            fix = f"Unpick {picked}, or move it to an agent of its own."
            self.drop(key, Obstacle(Reason.TURN_OWNED, message, fix))

    def _next_conflict(self) -> tuple[str, Obstacle] | None:
        losers = {entry: clash for entry in self.firing if (clash := self._conflict(entry))}
        # Whatever gives way only to another loser waits, and may fire once that one is gone.
        for loser in losers:
            rest = copy(self)
            rest.entries = [
                entry for entry in self.entries if entry is loser or entry not in losers
            ]
            if clash := rest._conflict(loser):
                return loser.key, clash
        return next(((loser.key, clash) for loser, clash in losers.items()), None)

    def _conflict(self, entry: Eligible) -> Obstacle | None:
        capability, target = entry.capability, self.target
        # The native tool gives way, because what an author attached has no stand-in.
        mixes = target.abilities.mixes_native_and_own_tools
        if entry.is_built_in and not mixes and self.own_tool_names:
            return conflict(
                f"{target.model} on {target.vendor} cannot use {capability.label} "
                f"beside the agent's own tools, so {capability.label} is withheld.",
                "Remove the agent's own tools, or use a model that can mix them.",
            )
        if capability.gives_way:
            around = (self.active, bool(self.own_tool_names), self.native_tools, self.reasoning)
            try:
                capability.gives_way(ConflictContext(entry.config, target, self.ask, *around))
            except Obstacle as obstacle:
                return obstacle
        return None

    def _replace(self, entry: Eligible, winner: Eligible) -> None:
        key, name = winner.capability.key, winner.capability.full_name
        why = Obstacle(
            Reason.FUNCTION_CLAIMED,
            f"{entry.capability.label} stands aside: {name} does this job here.",
            f"Unpick {registry()[winner.key].full_name} to use it.",
            by_design=True,
        )
        self.record(entry.key, Status.REPLACED, why, key)

    def mention_fallbacks(self) -> None:
        """Say of each dropped native tool that Turing's own has taken over, where it has."""
        for key, verdict in self.verdicts.items():
            lost = registry().get(key) if verdict.status is Status.DROPPED else None
            if not (lost and lost.is_native_tool and lost.function):
                continue
            for own in (entry.capability for entry in self.firing):
                if own.provider is Provider.TURING and own.function == lost.function:
                    message = f"{verdict.message} {own.label} does this job instead."
                    self.verdicts[key] = structs.replace(verdict, message=message)

    def _mention_aliases(self) -> None:
        taken = {name for entry in self.firing for name in entry.fragment.names}
        for attached in self.attached:
            if clashing := sorted(taken.intersection(attached.tool_names)):
                alias = conflict(
                    f"A native tool is also called {clashing[0]}, so {attached.label} is offered "
                    "to the model under an alias.",
                    "Rename the tool if the model confuses the two.",
                )
                alias.by_design = True
                self.accept(attached.key, attached.label, alias)


def resolve_reasoning_conflict(selection: Selection) -> None:
    """Switch reasoning off if the model refuses it beside tools, or else drop the tools."""
    target = selection.target
    abilities = target.abilities
    if abilities.tools_while_reasoning or not (selection.own_tool_names and selection.reasoning):
        return
    can_stop = "none" in abilities.efforts
    clash = Obstacle(
        Reason.CONFLICT,
        f"{target.model} refuses tools on the {target.wire} wire while it reasons, so "
        + ("reasoning is off." if can_stop else "they are withheld."),
        f"Change the wire of “{target.title}” to openai-responses, which carries both.",
        on_instance=True,
    )
    if not can_stop:
        own = [e.key for e in selection.entries if e.capability.provider is Provider.TURING]
        for key in (*own, *(attached.key for attached in selection.attached)):
            selection.drop(key, clash)
        return
    was_asked = EFFORT in selection.verdicts
    selection.drop(EFFORT, clash)
    effort, off = registry()[EFFORT], {"value": "none"}
    fragment = effort.wires[target.wire](BuildContext(off, target, selection.ask))
    selection.add(Eligible(EFFORT, effort, off, replace(fragment, caveat=clash)))
    if was_asked:
        selection.record(EFFORT, Status.DROPPED, clash)
