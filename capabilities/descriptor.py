"""The one declaration of a capability: its form, its validation and its fragment on each wire."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from capabilities.ask import Ask
from capabilities.messages import Json
from capabilities.target import Abilities, Target
from capabilities.verdicts import Obstacle


class Kind(StrEnum):
    TOOL = "TOOL"
    REQUEST_OPTION = "REQUEST_OPTION"
    PLATFORM = "PLATFORM"


class Provider(StrEnum):
    OPENAI = "OPENAI"
    ANTHROPIC = "ANTHROPIC"
    GEMINI = "GEMINI"
    BEDROCK = "BEDROCK"
    TURING = "TURING"
    ANY = "ANY"


@dataclass(frozen=True)
class Fragment:
    """A capability's share of a request."""

    # Merged into the wire's body: objects by key, lists by appending.
    body: Json = field(default_factory=dict)
    betas: tuple[str, ...] = ()
    # Tool names that it occupies; an own tool of the same name is sent under an alias.
    names: tuple[str, ...] = ()
    # Whether it turns reasoning on or off, if it does either.
    reasoning: bool | None = None
    # Whether it lets PDFs go to the model whole.
    reads_pdf: bool = False
    # It fires, but with less than was asked for.
    caveat: Obstacle | None = None


@dataclass(frozen=True)
class BuildContext:
    """What a fragment is built from. `config` is the agent's, narrowed by the instance's."""

    config: Json
    target: Target
    ask: Ask

    @property
    def abilities(self) -> Abilities:
        return self.target.abilities

    def given(self, *names: str) -> Json:
        return {name: self.config[name] for name in names if name in self.config}

    def by_operator(self, key: str, *names: str) -> bool:
        """Whether the instance's row for that capability sets any of these."""
        gate = self.target.gates.get(key)
        return bool(gate and any(gate.config.get(name) for name in names))


@dataclass(frozen=True)
class ConflictContext(BuildContext):
    """A `BuildContext` plus all else that the request holds, for finding conflicts."""

    active: Mapping[str, Json]
    own_tools: bool
    native_tools: bool
    reasoning: bool


@dataclass(frozen=True)
class Triggers:
    """All that switches a capability on in a client's raw request, so that it can be gated."""

    tool_types: tuple[str, ...] = ()  # prefixes: "web_search" covers its dated versions
    fields: tuple[str, ...] = ()  # dotted paths into the body
    betas: tuple[str, ...] = ()  # prefixes
    # In a list that capabilities share: its path, and a prefix of the entry or of its "type".
    entries: tuple[tuple[str, str], ...] = ()


def schema(**properties: Json) -> Json:
    """The JSON Schema of an object with these properties and no others."""
    return {"type": "object", "properties": properties, "additionalProperties": False}


def no_fragment(context: BuildContext) -> Fragment:
    """Add nothing to the request: a wire or a call step reads the Plan and does the work."""
    return Fragment()


@dataclass(frozen=True, kw_only=True, eq=False)
class Capability:
    """Declares one tool or request option: its label, its config and its request body."""

    key: str
    label: str
    description: str
    kind: Kind
    provider: Provider
    category: str
    function: str = ""
    owns_turn: bool = False
    voice_only: bool = False
    # Picked like a tool, but on the wire a kind of output: it is never called.
    output_only: bool = False
    # It runs code where the conversation's attachments are.
    opens_files: bool = False
    # How attachments get to the provider's machine on which it runs code.
    takes_files: Literal["", "upload", "inline"] = ""
    # A request option's dropdown; the choice arrives as `config["value"]`.
    options: tuple[str, ...] = ()
    # See `capabilities.config` for the keywords that Turing adds to JSON Schema.
    config_schema: Json = field(default_factory=schema)

    # By wire id. A builder raises `Obstacle` for a config or model that it cannot serve.
    wires: Mapping[str, Callable[[BuildContext], Fragment]] = field(default_factory=dict)
    # Raises `Obstacle` to give way to something else in the mix. Only the loser declares it.
    gives_way: Callable[[ConflictContext], None] | None = None
    # Set if Turing has to run it: what to do when no executor is there.
    executor_fix: str = ""
    # Keys whose veto stops this one too.
    implies: tuple[str, ...] = ()
    # A setting that, once the instance's open row has it, makes this option fire unasked.
    imposed_by: str = ""
    triggers: Triggers = field(default_factory=Triggers)

    @property
    def is_native_tool(self) -> bool:
        return self.kind is Kind.TOOL and self.provider is not Provider.TURING

    @property
    def value_type(self) -> str | None:
        if self.kind is not Kind.REQUEST_OPTION:
            return None
        return "SELECT" if self.options else "BOOLEAN"

    def fits(self, target: Target) -> bool:
        """Whether the target's matrix has a row for it."""
        if self.kind is Kind.PLATFORM or self.key in target.lacks:
            return False
        if self.provider is Provider.ANY:
            return not self.wires or target.wire in self.wires
        return self.provider in (Provider.TURING, target.family.upper(), target.host.upper())

    @property
    def full_name(self) -> str:
        """For a message that both people and programs' authors read."""
        return f"{self.label} ({self.key})"

    def allowed(self, target: Target) -> bool:
        """Whether the instance's gate is open. With no row, only native tools are off."""
        gate = target.gates.get(self.key)
        return gate.enabled if gate else not self.is_native_tool


def merge(base: Json, extra: Mapping[str, Any]) -> Json:
    """A copy of `base` with a fragment's body merged in. Neither argument changes."""
    merged = dict(base)
    for name, value in extra.items():
        present = merged.get(name)
        if isinstance(present, dict) and isinstance(value, dict):
            merged[name] = merge(present, value)
        elif isinstance(present, list) and isinstance(value, list):
            merged[name] = present + [item for item in value if item not in present]
        else:
            merged[name] = value
    return merged
