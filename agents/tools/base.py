"""What a tool is given and what it gives back."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from django.db import InterfaceError, OperationalError

from agents.models import Agent
from capabilities.ask import AttachedTools, ReviewedTools
from capabilities.messages import File, Json, Source, Tab, ToolCall, ToolSpec
from capabilities.plan import Plan
from capabilities.schemas import checker
from capabilities.verdicts import Obstacle, Reason
from llm_instances.usage.ledger import Payer
from turing.core.models.team import TeamLimited

logger = logging.getLogger(__name__)

# In the config that a reviewer is given: the id of the agent's team.
TEAM = "teamId"


class ToolError(Exception):
    """A failure that the model is told about, in these words."""

    code = ""


class UsedUp(ToolError):
    code = "max_uses_exceeded"


class OutsideDomains(ToolError):
    code = "url_not_allowed"


class Numberer(Protocol):
    """Gives a source the number that the model is to cite it by, which the tool then shows it.

    A page keeps its number through the conversation. Each `passage` of a document has its own.
    """

    def __call__(self, source: Source, *, passage: bool = False) -> Source: ...


def _unnumbered(source: Source, *, passage: bool = False) -> Source:
    return source


@dataclass(frozen=True)
class Context:
    config: Json  # the capability's, as the Plan narrowed it
    payer: Payer  # names the agent, the user, the end user and the conversation
    plan: Plan
    call: ToolCall
    files: Sequence[File] = ()  # what the user attached and tools made, oldest first
    # Masks personal data if the agent redacts. An `in_house` tool calls it on what it sends out.
    mask: Callable[[str], str] = str
    number: Numberer = _unnumbered
    use: int = 1  # which of the turn's runs of this tool it is
    searchable: Sequence[ToolSpec] = ()  # the tools that wait for a tool search

    def require_use_left(self, noun: str) -> None:
        if (most := self.config.get("maxUses")) and self.use > most:
            raise UsedUp(f"This turn has used its {noun} (maxUses is {most}). Answer without more.")


@dataclass
class Output:
    text: str
    files: list[File] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    # A search that found nothing. None for a tool that is no search.
    empty: bool | None = None
    found_tools: list[str] = field(default_factory=list)
    tabs: list[Tab] = field(default_factory=list)


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    # Is called only with arguments that fit `spec.parameters`.
    run: Callable[[Json, Context], Awaitable[Output]]
    # Strangers wrote what it returns, so the model is told to treat it as data.
    untrusted: bool = False
    # It acts on state, such as a shell or a page, so its calls run one by one, in order.
    serial: bool = False
    # It runs on this server or on the operator's own, so redaction gives it the real values.
    in_house: bool = False
    # Its names with and without a twin. An approval by either holds.
    aliases: tuple[str, ...] = ()
    # Tells it from a tool that takes its name later: the id of its row, if it has one.
    origin: str = ""
    # It only looks things up, so a replay may run it. Any other tool gets a recorded result.
    read_only: bool = False

    @cached_property
    def violation(self) -> Callable[[Json], str]:
        """Says how arguments break the schema, or "" if they do not."""
        return checker(self.spec.parameters)


@dataclass(frozen=True)
class Executor:
    """Runs the capability `key`: one of Turing's tool groups, or a native tool left to clients."""

    key: str
    tools: tuple[Tool, ...]
    # Why it cannot run on this install. It may query the database.
    obstacle: Callable[[], Obstacle | None] = lambda: None
    # Gives a `ReviewedTools.review`, if it cannot serve every config. It may query the database.
    reviewer: Callable[[], Callable[[Json], Obstacle | None]] | None = None

    def status(self) -> tuple[str, ...] | ReviewedTools | Obstacle:
        """Its tools' names, or why it cannot run."""
        names = tuple(tool.spec.name for tool in self.tools)
        try:
            with self._checking():
                if obstacle := self.obstacle():
                    return obstacle
                if not self.reviewer:
                    return names
                return ReviewedTools(names, self._checking()(self.reviewer()))
        except Obstacle as obstacle:
            return obstacle

    @contextmanager
    def _checking(self) -> Iterator[None]:
        """Turn a check's crash into an obstacle, so that one broken backend stops nothing else."""
        try:
            yield
        except (Obstacle, OperationalError, InterfaceError):
            raise  # a database that is away is no fault of the backend's, and gives 503
        except Exception as error:
            logger.exception("The check of the executor %r failed.", self.key)
            raise crashed(f"What runs {self.key}", error) from None


def crashed(what: str, error: Exception) -> Obstacle:
    """The obstacle for a backend that raised. It leaves out the error's text, maybe a secret."""
    return Obstacle(
        Reason.EXECUTOR_UNAVAILABLE,
        f"{what} is broken on this server ({type(error).__name__}).",
        "An operator can find the cause in the server's log.",
    )


@dataclass(frozen=True)
class Attachment:
    """Tools that an author attached by hand, and how the resolver is told of them."""

    attached: AttachedTools
    tools: tuple[Tool, ...]
    # For tools that take I/O to list. Asked before each turn; gives the same object while
    # nothing has changed.
    latest: Callable[[], Awaitable["Attachment"]] | None = None
    # For tools that depend on who is asking. Asked before each turn, after `latest`.
    personal: Callable[[Payer], Awaitable["Attachment"]] | None = None

    @property
    def names(self) -> set[str]:
        """All that an author may call it, or one of its tools."""
        return {self.attached.key, *self.attached.tool_names}

    def limited(self, row: TeamLimited, agent: Agent) -> "Attachment":
        """Itself if `row` serves the agent's team. Otherwise it is withheld, and never listed."""
        if row.serves(agent.team_id):
            return self
        obstacle = Obstacle(
            Reason.TEAM_LIMIT,
            f"{self.attached.label} is limited to other teams.",
            "Detach it, or have an operator add the agent's team to its teams.",
        )
        withheld = replace(self.attached, obstacle=obstacle)
        return replace(self, attached=withheld, latest=None, personal=None)

    async def refreshed(self) -> "Attachment":
        """What `latest` gives, or an obstacle for as long as that crashes."""
        try:
            return await self.latest() if self.latest else self
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            logger.exception("The tools of %r could not be listed.", self.attached.key)
            obstacle = crashed(f"What lists the tools of {self.attached.label}", error)
            return replace(self, attached=replace(self.attached, obstacle=obstacle))


@dataclass(frozen=True, kw_only=True)
class ServerTools(Attachment):
    """One server's tools, for one agent. Those whose names clash get `slug` as a prefix."""

    slug: str
    # Its tools' names even while it is down, so that an outage renames nobody else's.
    claims: Sequence[str]
    # Tools that are asked for and cannot be given, each with a verdict of its own.
    withheld: Sequence[AttachedTools] = ()

    @property
    def names(self) -> set[str]:
        return super().names.union(*map(self.aliases, self.claims))

    def aliases(self, name: str) -> tuple[str, str]:
        return name, f"{self.slug}_{name}"


@dataclass(frozen=True)
class Supplier:
    """One kind of attachment. `attachments` reads only what `prefetch` has loaded."""

    prefetch: tuple[str, ...]
    attachments: Callable[[Agent], Iterable[Attachment]]
