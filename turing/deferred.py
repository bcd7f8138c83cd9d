"""Every kind of write that may wait in the data folder, for whoever stores what others left."""

from agents.chat.store import PendingFile, PendingTurn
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
    "replay",
]
