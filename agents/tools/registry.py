"""Find the tools: Turing's own, and those of other packages."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from django.db import InterfaceError, OperationalError

from agents.models import Agent
from agents.tools.base import TEAM, Attachment, Executor, Supplier, crashed
from capabilities.ask import AttachedTools, ExecutorStatuses, ReviewedTools
from capabilities.plugins import discover
from llm_instances.models import CONNECTION

logger = logging.getLogger(__name__)

BUILTIN = "agents.tools.builtin"


class BrokenSupplier(Attachment):
    """Stands for the tools of a supplier that crashed, so that the Plan has a verdict on them."""

    @classmethod
    def of(cls, module: str, error: Exception) -> Attachment:
        obstacle = crashed(f"The supplier of tools {module}", error)
        return cls(AttachedTools(f"supplier:{module}", module, (), obstacle), ())


@cache
def executors() -> Mapping[str, Executor]:
    """A plugin that cannot be imported is left out, so the Plan says that nothing can run it."""
    found = discover(Executor, BUILTIN, "turing.executors", lambda module, error: None)
    return {executor.key: executor for executor in found}


@cache
def suppliers() -> list[Supplier]:
    def stand_in(module: str, error: Exception) -> Supplier:
        return Supplier((), lambda agent: [BrokenSupplier.of(module, error)])

    return discover(Supplier, BUILTIN, "turing.suppliers", stand_in)


def attachments_of(agent: Agent) -> list[Attachment]:
    """What every supplier attaches to the agent."""
    found = [Attachment(gone, ()) for gone in agent.gone]
    for supplier in suppliers():
        try:
            found += list(supplier.attachments(agent))
        except (OperationalError, InterfaceError):
            raise  # a database that is away is no fault of the supplier's, and gives 503
        except Exception as error:
            module = supplier.attachments.__module__
            logger.exception("The supplier of tools %s failed.", module)
            found.append(BrokenSupplier.of(module, error))
    return found


def executor_statuses() -> ExecutorStatuses:
    """For each executor, the names of its tools or why it cannot run. It may query."""
    return {key: executor.status() for key, executor in executors().items()}


def for_team(statuses: ExecutorStatuses, team_id: str) -> ExecutorStatuses:
    """The same statuses, whose reviews find the agent's team in the config, under `TEAM`."""

    def told(found: ReviewedTools) -> ReviewedTools:
        return replace(found, review=lambda config: found.review(config | {TEAM: team_id}))

    return {
        key: told(found) if isinstance(found, ReviewedTools) else found
        for key, found in statuses.items()
    }


def tool_names(picks: Iterable[str]) -> set[str]:
    """The names of the tools that Turing runs for these picks."""
    picked = (executors()[key] for key in picks if key in executors())
    return {tool.spec.name for executor in picked for tool in executor.tools}


def prefetch_paths() -> list[str]:
    """All of an agent's relations that compiling it reads."""
    instances = [f"bindings__instance__{path}" for path in CONNECTION]
    return instances + [path for supplier in suppliers() for path in supplier.prefetch]
