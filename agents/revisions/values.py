"""An agent as a revision's value, and a revision as an agent again."""

import json
from collections.abc import Iterator
from copy import copy, deepcopy
from typing import Any

from django.db.models import prefetch_related_objects

from agents.models import Agent, AgentRevision, Binding
from agents.relations import relations
from agents.tools.registry import prefetch_paths
from capabilities.ask import AttachedTools
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason
from llm_instances.models import LlmInstance
from turing.core.models import Team
from turing.core.models.team import TeamOwned

# The rest of an agent says what it is called and who may use it, and holds for every revision.
FROZEN = (
    "system_prompt",
    "native_capabilities",
    "request_options_json",
    "capability_config_json",
    "tool_choice",
    "strict",
    "temperature",
    "top_p",
    "max_output_tokens",
    "max_iterations",
    "max_tool_calls",
    "max_seconds",
    "max_turn_tokens",
    "max_result_characters",
    "approval_tools",
    "redact",
    "redact_terms",
)


def freeze(agent: Agent) -> Json:
    """Its fields, and the ids of what it uses. Those things are an operator's, and not frozen."""
    value = {name: getattr(agent, name) for name in FROZEN}
    value["approval_team"] = agent.approval_team_id and str(agent.approval_team_id)
    value["instances"] = [str(row.pk) for row in agent.bound_instances()]
    for relation in relations():
        value |= relation.freeze(agent)
    return value


def names_in(agent: Agent) -> dict[str, str]:
    attached = [row for relation in relations() for row in relation.rows(agent)]
    rows = [*agent.bound_instances(), *attached, agent.approval_team]
    return {str(row.pk): str(row) for row in rows if row}


def same(one: Json, other: Json) -> bool:
    # As text, because the order of a schema's properties matters to a model.
    return all(json.dumps(one.get(name)) == json.dumps(other.get(name)) for name in one | other)


def thaw(revision: AgentRevision) -> Agent:
    """The agent as the revision has it, ready to compile. It cannot be saved."""
    agent, value = copy(revision.agent), deepcopy(revision.settings)
    agent.revision = revision.number
    for field in Agent._meta.fields:
        if field.name in FROZEN:  # one that is newer than the revision has its default
            setattr(agent, field.name, value.get(field.name, field.get_default()))

    team_id = value["approval_team"]
    agent.approval_team = Team.objects.filter(pk=team_id).first() if team_id else None
    instances = _rows(LlmInstance, value["instances"])
    bindings = [
        Binding(agent=agent, instance=instances[pk]) for pk in value["instances"] if pk in instances
    ]
    agent.hold("bindings", bindings)
    gone = [*_gone(revision, LlmInstance, value["instances"], instances)]
    for relation in relations():
        ids = value.get(relation.name, [])
        rows = {pk: row for pk, row in _rows(relation.model, ids).items() if _stays(row, agent)}
        relation.thaw(agent, [*rows.values()], value)
        gone += _gone(revision, relation.model, ids, rows)
    agent.gone = tuple(gone)
    prefetch_related_objects([agent], "deciding_team", *prefetch_paths())
    return agent


def _rows(model: Any, ids: list[str]) -> dict[str, Any]:
    return {str(row.pk): row for row in model.objects.filter(pk__in=ids)}


def _stays(row: object, agent: Agent) -> bool:
    """An operator's thing that is limited to other teams has a verdict of its own."""
    return not isinstance(row, TeamOwned) or row.serves(agent.team_id)


def _gone(
    revision: AgentRevision, model: Any, ids: list[str], found: dict[str, Any]
) -> Iterator[AttachedTools]:
    for pk in ids:
        if pk not in found:
            label = f"The {model._meta.verbose_name} “{revision.names[pk]}”"
            obstacle = Obstacle(
                Reason.CONFIG_MISSING,
                f"{label} of revision {revision.number} was deleted, or moved to another team.",
                "Use a later revision of the agent.",
            )
            yield AttachedTools(f"gone:{pk}", label, (), obstacle)
