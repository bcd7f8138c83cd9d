"""What the first rows would send, and what all of them would cost."""

from dataclasses import dataclass

from agents.chat.blueprint import Blueprint
from agents.datasets.estimate import Estimate, estimate
from agents.datasets.models import Dataset
from agents.datasets.rows import expected_for, messages_for
from agents.models import Agent
from capabilities.messages import Message

PREVIEW_ROWS = 3


@dataclass(frozen=True)
class Example:
    number: int
    messages: list[Message]
    expected: str


def examples(dataset: Dataset) -> list[Example]:
    return [
        Example(row.number, messages_for(dataset, row.values), expected_for(dataset, row.values))
        for row in dataset.rows.all()[:PREVIEW_ROWS]
    ]


def estimate_for(
    dataset: Dataset, agent: Agent, instance_id: str | None = None, repeats: int = 1
) -> Estimate:
    """On the agent's first enabled instance, unless one is named. Raises `Problem`."""
    blueprint = Blueprint(Blueprint.agents().get(pk=agent.pk))
    return estimate(dataset, blueprint, blueprint.candidates(instance_id)[0], repeats)
