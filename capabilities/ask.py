"""What an agent or a gateway client asks for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from capabilities.messages import Json
from capabilities.verdicts import Obstacle


@dataclass(frozen=True)
class ToolChoice:
    """Whether the model may, must or must not call a tool, or which one it must call."""

    mode: Literal["auto", "none", "required", "named"] = "auto"
    name: str = ""

    @property
    def forces(self) -> bool:
        return self.mode in ("required", "named")


AUTO = ToolChoice()


@dataclass(frozen=True)
class Sampling:
    """Sampling parameters and output limits. None means "not set"; zero is a value."""

    temperature: float | None = None
    top_p: float | None = None
    max_output_tokens: int | None = None
    stop: tuple[str, ...] = ()
    enforced_stop: tuple[str, ...] = ()  # in a Plan: those that Turing itself ends a reply at
    thinking_budget: int | None = None  # the most tokens that a reasoning effort may stand for


@dataclass(frozen=True)
class AttachedTools:
    """Tools added by hand: an HTTP tool, an MCP server, a knowledge base, a client's function."""

    key: str
    label: str
    tool_names: tuple[str, ...]
    obstacle: Obstacle | None = None
    searchable: bool = False  # whether a tool search may keep them out of the prompt


@dataclass(frozen=True)
class ReviewedTools:
    """The tools of an executor that can serve some configs and not others."""

    tool_names: tuple[str, ...]
    # Pure. Given the narrowed config, it returns a caveat or None, or raises an `Obstacle`.
    review: Callable[[Json], Obstacle | None]


# For each capability that Turing itself runs: its tools' names, or why it cannot run here.
ExecutorStatuses = Mapping[str, tuple[str, ...] | ReviewedTools | Obstacle]


@dataclass(frozen=True, kw_only=True)
class Ask:
    """The resolver's input: the tools, options and parameters that a caller wants."""

    # None is the legacy agent: whatever the instance enables.
    picks: tuple[str, ...] | None = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    configs: Mapping[str, Json] = field(default_factory=dict)
    attached: tuple[AttachedTools, ...] = ()
    tool_choice: ToolChoice = AUTO
    sampling: Sampling = field(default_factory=Sampling)
    # What the conversation holds beyond text: "image", "audio", "pdf", "scan" for a PDF with no
    # text, "file" for one that only code can read, and "document" for any that code may open.
    inputs: frozenset[str] = frozenset()
    # Whether another vendor's pick may become this vendor's, by function.
    translate: bool = False
    # Whether Turing's own tool may run a hosted one that is dropped, where the operator allows it.
    fills_in: bool = False
    # Whether one more call, with no tools, may put the answer into its schema.
    may_restate: bool = False
    voice_call: bool = False
    # Whether personal data is masked on the way out.
    redacts: bool = False
    # The client wrote the provider's request itself: it runs its own tools and mixes them as it
    # likes, and may bring a config that the operator has not fixed.
    verbatim: bool = False
    executors: ExecutorStatuses = field(default_factory=dict)
    page: str = ""  # where an author edits it
    pages: Mapping[str, str] = field(default_factory=dict)  # by key, for what is edited elsewhere
