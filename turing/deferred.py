"""Every kind of write that may wait in the data folder, for whoever stores what others left."""

from agents.chat.store import PendingFile, PendingTurn
from llm_instances.usage import running
from llm_instances.usage.backlog import PendingRow
from turing.core.backlog import replay
from turing.gateway.keeping import PendingExchange
from turing.gateway.state import PendingOwner, PendingState

__all__ = [
    "PendingExchange",
    "PendingFile",
    "PendingOwner",
    "PendingRow",
    "PendingState",
    "PendingTurn",
    "record_leftovers",
    "replay",
]


def record_leftovers() -> None:
    """For a machine with a data folder of its own. It makes no query if nothing waits."""
    replay()
    running.record_abandoned()
