"""What a tool is given and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from capabilities.ask import Attached
from capabilities.messages import File, Json, Source, ToolSpec
from llm_instances.usage.ledger import Payer


class ToolError(Exception):
    """A failure that the model is told about, in these words."""


@dataclass(frozen=True)
class Context:
    config: Json  # the capability's, as the Plan narrowed it
    payer: Payer


@dataclass
class Output:
    text: str
    files: list[File] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    # Is called only with arguments that fit `spec.parameters`.
    run: Callable[[Json, Context], Awaitable[Output]]


@dataclass(frozen=True)
class Executor:
    """Runs the capability `key`: one of Turing's tool groups, or a native tool left to clients."""

    key: str
    tools: tuple[Tool, ...]


@dataclass(frozen=True)
class Attachment:
    """Tools that an author attached by hand, and how the resolver is told of them."""

    attached: Attached
    tools: tuple[Tool, ...]
