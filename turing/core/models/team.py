"""Teams, and the abstract models of what belongs to one or is limited to some."""

import uuid
from typing import Any, ClassVar

from django.contrib.auth.models import User
from django.db import models

from turing.core.models.base import Titled
from turing.core.ownership import ForTeams, OfTeam, Ownership

DEFAULT_TEAM_ID = uuid.UUID("00000000-0000-4000-8000-000000000001")


class Team(Titled):
    """A role says what kind of thing a person may do. A team says to which things."""

    members = models.ManyToManyField(User, blank=True, related_name="teams")
    # Not implied by an empty list, so that deleting its last instance never widens it to all.
    all_instances = models.BooleanField(
        default=True, help_text="It may use every instance, later ones included."
    )

    ownership = OfTeam("id")

    class Meta(Titled.Meta):
        permissions = [("reach_all_teams", "Can reach the things of every team")]

    @property
    def is_default(self) -> bool:
        return self.pk == DEFAULT_TEAM_ID

    @property
    def instance_ids(self) -> frozenset[str] | None:
        """The instances that it may use, or None for all. For many, prefetch `instance_links`."""
        if self.all_instances:
            return None
        links: Any = self.instance_links
        return frozenset(str(link.instance_id) for link in links.all())


class TeamOwned(models.Model):
    """A thing that belongs to one team, and is closed to the rest."""

    team = models.ForeignKey(Team, models.PROTECT, default=DEFAULT_TEAM_ID, related_name="+")

    ownership: ClassVar[Ownership] = OfTeam()
    # Lookups of the rows that must serve its team, and of the agents that must be open to it.
    needs: ClassVar[tuple[str, ...]] = ()
    calls: ClassVar[tuple[str, ...]] = ()
    # The foreign key whose team a new row takes, if it is not its maker's.
    team_follows: ClassVar[str] = ""
    # By field, what its form says until there are teams, if its help text speaks of them.
    help_without_teams: ClassVar[dict[str, str]] = {}

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding and self.team_follows:
            self.team_id = getattr(self, self.team_follows).team_id
        super().save(*args, **kwargs)

    def serves(self, team_id: object) -> bool:
        return str(self.team_id) == str(team_id)


class TeamLimited(models.Model):
    """An operator's thing, which serves every team unless it is limited to some."""

    all_teams = models.BooleanField(
        default=True, help_text="Every team may use it, later ones included."
    )
    teams = models.ManyToManyField(
        Team, blank=True, related_name="+", help_text="Otherwise, only these."
    )

    ownership: ClassVar[Ownership] = ForTeams()

    class Meta:
        abstract = True

    def serves(self, team_id: object) -> bool:
        """Whether that team may use it. For many, prefetch `teams`."""
        return self.all_teams or any(str(team.pk) == str(team_id) for team in self.teams.all())
