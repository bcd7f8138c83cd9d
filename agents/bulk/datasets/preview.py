"""What the first rows would send, and what all of them would cost."""

from dataclasses import dataclass

from agents.bulk.datasets.estimate import Estimate, estimate
from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.rows import expected_for, messages_for
from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from agents.revisions.running import agent_at
from capabilities.messages import Message

PREVIEW_ROWS = 3


@dataclass(frozen=True)
class PreviewRow:
    number: int
    messages: list[Message]
    expected: str


def examples(dataset: Dataset) -> list[PreviewRow]:
    return [
        PreviewRow(row.number, messages_for(dataset, row.values), expected_for(dataset, row.values))
        for row in dataset.rows.all()[:PREVIEW_ROWS]
    ]


def estimate_for(
    dataset: Dataset, agent: Agent, instance_id: str | None = None, repeats: int = 1
) -> Estimate:
    """Estimate a run on the named instance, or the agent's first. Raises `Problem`."""
    compiled = CompiledAgent(agent_at(use=False, pk=agent.pk))
    return estimate(dataset, compiled, compiled.candidates(instance_id)[0], repeats)
