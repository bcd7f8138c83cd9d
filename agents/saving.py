"""Save an agent with its relations. The admin, REST and everything else call `save_agent`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agents.models import Agent
from agents.relations import relations
from agents.revisions import recording
from llm_instances.models import LlmInstance
from turing.core import audit


@audit.together()
def save_agent(
    agent: Agent,
    *,
    update_fields: Iterable[str] | None = None,
    instances: Sequence[LlmInstance] | None = None,
    related: Mapping[str, Any] | None = None,
    restored_from: int | None = None,
) -> None:
    """Save the row, its instances and its `related` values by name, as one audited change.

    Whatever is None or left out stays as it is. The agent's revisions follow.
    """
    recording.before_save(agent)
    agent.save(update_fields=None if update_fields is None else [*update_fields, "updated_at"])
    if instances is not None:
        agent.bind(instances)
    for relation in relations():
        if (value := (related or {}).get(relation.name)) is not None:
            relation.write(agent, value)
    recording.after_save(agent, restored_from)
