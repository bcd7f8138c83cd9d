"""Which instances a team may use, and whose limits bind a call."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from capabilities.verdicts import Reason
from llm_instances.models import LlmInstance
from turing.core import config_cache
from turing.core.models import Team
from turing.core.problems import Problem

FIX = "Choose another instance, or have an operator add this one to the team's."

# Each gives the id of every agent of some teams, with its team's. Agents are a layer above.
agent_finders: list[Callable[[Collection[str]], Iterable[tuple[Any, Any]]]] = []


class Limit(NamedTuple):
    team: str  # its title
    instance_ids: frozenset[str]


class Limits(tuple[Limit, ...]):
    """The limits that bind one call. An instance has to be within them all."""

    def allow(self, instance_id: object) -> bool:
        return all(str(instance_id) in limit.instance_ids for limit in self)

    def why_not(self, instance_id: object, title: str) -> str:
        """Say which team may not use the instance, or "" if all may."""
        for limit in self:
            if str(instance_id) not in limit.instance_ids:
                return f"The team “{limit.team}” may not use the instance “{title}”."
        return ""

    def require(self, instance_id: object, title: str) -> None:
        if why := self.why_not(instance_id, title):
            raise Problem(403, Reason.TEAM_LIMIT.value, f"{why} Nothing was sent to it. {FIX}")


NO_LIMITS = Limits()


@dataclass
class TeamLimits:
    """Every limited team, with its agents and its members. All keys are ids."""

    by_team: dict[str, Limit] = field(default_factory=dict)
    team_of_agent: dict[str, str] = field(default_factory=dict)
    teams_of_user: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls) -> "TeamLimits":
        """From the database: one query, unless a team is limited."""
        by_team = _limits_of(Team.objects.all())
        if not by_team:
            return cls()
        agents = {str(pk): str(team) for find in agent_finders for pk, team in find(by_team)}
        memberships, users = Team.members.through.objects, defaultdict(list)
        bound = memberships.filter(team__in=by_team).values("user")
        for user, team in memberships.filter(user__in=bound).values_list("user", "team"):
            users[str(user)].append(str(team))
        return cls(by_team, agents, dict(users))

    @classmethod
    async def load(cls) -> "TeamLimits":
        return await config_cache.cached("team limits", cls.read)

    def on(self, team_id: object, agent_id: object = "", user_id: object = "") -> Limits:
        """The limits of the team that pays and of the agent's team.

        A person who is not in the paying team brings the limits of all their own teams along.
        """
        if not self.by_team:
            return NO_LIMITS
        teams = [str(team_id), self.team_of_agent.get(str(agent_id), "")]
        if teams[0] not in (own := self.teams_of_user.get(str(user_id), ())):
            teams += own
        return Limits(self.by_team[team] for team in teams if team in self.by_team)


def _limits_of(teams: QuerySet[Team]) -> dict[str, Limit]:
    """By id, for those that are limited."""
    allowed = defaultdict(set)
    links = teams.filter(all_instances=False).values_list("pk", "title", "instance_links__instance")
    for pk, title, instance_id in links.order_by():
        allowed[pk, title].add(instance_id)
    return {
        str(pk): Limit(title, frozenset(map(str, ids - {None})))
        for (pk, title), ids in allowed.items()
    }


def check_instances(team_id: object, **chosen: Iterable[LlmInstance | None]) -> None:
    """Raise a `ValidationError` for each field that names an instance outside the team's limit."""
    named = [(name, row) for name, rows in chosen.items() for row in rows if row]
    own = _limits_of(Team.objects.filter(pk=str(team_id))) if named and team_id else {}
    limits, errors = Limits(own.values()), defaultdict(list)
    for name, instance in named:
        if why := limits.why_not(instance.pk, instance.title):
            errors[name].append(f"{why} {FIX}")
    if errors:
        raise ValidationError(dict(errors))
