"""What other apps need of instances. Each app answers for itself in a `dependants` module."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.utils.module_loading import autodiscover_modules

from capabilities.ask import Ask
from capabilities.descriptor import Capability, Kind
from capabilities.plan import Plan
from capabilities.registry import label_of
from capabilities.target import Gate, Target
from llm_instances.connection import WILDCARD, Connection
from llm_instances.models import LlmInstance
from turing.core import teams


@dataclass(frozen=True)
class GateClosure:
    """A gate that an operator is about to close."""

    connection: Connection
    key: str

    @cached_property
    def after(self) -> Target:
        return with_gate(self.connection.target, self.key, enabled=False)


@dataclass(frozen=True)
class Loss:
    """What one agent or route would lose."""

    kind: str  # "Agent", "Route", …
    name: str
    url: str
    instance: str
    what: str
    then: str  # what happens instead
    team_id: UUID | None = None  # whose it is, if it is one team's


# Given the closings by instance id.
Finder = Callable[[Mapping[str, GateClosure]], Iterable[Loss]]
_finders: list[Finder] = []
# Each gives the ids of instances that an app keeps to itself.
reservations: list[Callable[[], QuerySet[Any, Any]]] = []
# Each gives an app's things that can use no enabled instance but this one.
sole_users: list[Callable[[LlmInstance], Iterable[Model]]] = []


def finder(find: Finder) -> Finder:
    """Register a function that lists an app's losses."""
    _finders.append(find)
    return find


def losses(closings: Sequence[GateClosure]) -> list[Loss]:
    """Ask every app what it would lose. Takes at most one closing for each instance."""
    autodiscover_modules("dependants")
    by_instance = {closing.connection.id: closing for closing in closings}
    return [loss for find in _finders for loss in find(by_instance)]


def as_seen_by(user: User, lost: Sequence[Loss]) -> list[Loss]:
    """The losses, with one line that names nothing in place of those of other teams."""
    own = [loss for loss in lost if not loss.team_id or teams.reaches(user, loss.team_id)]
    others = Loss(
        "Agents", "of other teams", "", "these instances", "It", "An operator sees which."
    )
    return own if len(own) == len(lost) else [*own, others]


def stranded_without(instance: LlmInstance) -> list[Model]:
    """What could no longer answer if the instance were switched off."""
    autodiscover_modules("dependants")
    return [row for find in sole_users for row in find(instance)]


def other_enabled(instance: LlmInstance) -> QuerySet[LlmInstance]:
    return LlmInstance.objects.filter(enabled=True).exclude(pk=instance.pk)


def unreserved() -> QuerySet[LlmInstance]:
    """The instances that a client may name directly."""
    autodiscover_modules("dependants")
    instances = LlmInstance.objects.exclude(model_name__contains=WILDCARD)
    for reserved in reservations:
        instances = instances.exclude(pk__in=reserved())
    return instances


def with_gate(target: Target, key: str, *, enabled: bool) -> Target:
    config = target.gates[key].config if key in target.gates else {}
    return replace(target, gates={**target.gates, key: Gate(enabled, config)})


def single_asks(capability: Capability) -> Iterator[Ask]:
    """Each way to ask for this and nothing else."""
    key = capability.key
    ask = partial(Ask, executors={key: ()}, voice_call=capability.voice_only)
    if capability.kind is Kind.TOOL:
        yield ask(picks=(key,))
    else:
        yield from (ask(options={key: value}) for value in capability.options or (True,))


def stopped(before: Plan, after: Plan) -> list[str]:
    """The keys that fire in the one and not in the other."""
    return [key for key in before.active if key not in after.active]


def labels(keys: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(map(label_of, keys)))
