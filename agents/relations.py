"""The kinds of rows that an author attaches to an agent."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django import forms

from agents.models import Agent
from capabilities.messages import Json
from turing.core.discovery import discover_after_pages


@dataclass(frozen=True)
class Relation:
    """Rows that an author attaches to an agent, and the fields that edit them.

    An app registers its own in an `agent_relation` module, so the runtime need not import it.
    """

    name: str  # the agent's attribute
    form_name: str
    form_field: forms.Field
    serializer_fields: Mapping[str, Callable[[], Any]] = field(default_factory=dict)

    @property
    def model(self) -> Any:
        return Agent._meta.get_field(self.name).related_model

    def rows(self, agent: Agent) -> list[Any]:
        return list(getattr(agent, self.name).all())

    def read(self, agent: Agent) -> Any:
        return self.rows(agent)

    def write(self, agent: Agent, value: Any) -> None:
        getattr(agent, self.name).set(value)

    def form_initial(self, agent: Agent) -> Any:
        return self.read(agent)

    def from_serializer(self, agent: Agent, data: dict[str, Any]) -> Any:
        """The value to write for a request's validated data, or None to leave it as it is."""
        return data.get(self.name)

    def freeze(self, agent: Agent) -> Json:
        """Its part of a revision's value. Under its `name` are the ids of the rows."""
        return {self.name: sorted(str(row.pk) for row in self.rows(agent))}

    def thaw(self, agent: Agent, rows: Sequence[Any], value: Json) -> None:
        """Give the agent these rows, in memory alone."""
        agent.hold(self.name, rows)

    def describe(self, value: Json, names: Mapping[str, str]) -> list[str]:
        """A line for each row that a revision's value has."""
        return sorted(names[pk] for pk in value.get(self.name, ()))


_relations: dict[str, Relation] = {}


def register(relation: Relation) -> None:
    _relations[relation.name] = relation


@cache
def relations() -> Iterable[Relation]:
    discover_after_pages("agent_relation")
    return _relations.values()
