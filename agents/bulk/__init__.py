"""Many turns inside a job."""

from agents.bulk.crew import each
from agents.bulk.turns import NOTHING_ASKED, Answer, Turns, asks_nothing

__all__ = ["NOTHING_ASKED", "Answer", "Turns", "asks_nothing", "each"]
