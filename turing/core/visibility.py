"""The one rule of who reaches which rows. A model that declares no `ownership` is closed.

The base admin, the base viewset and their fields apply it. Any other query calls `visible`.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import CharField, Model, Q, QuerySet

from turing.core import teams
from turing.core.models import Team
from turing.core.ownership import ForTeams, Internal, OfTeam, OfUser, Shared, Through

Rows = TypeVar("Rows", bound=QuerySet[Any, Any])


def visible(rows: Rows, user: object) -> Rows:
    """The rows that this user may see. A queryset's own `visible_to` narrows them further."""
    if not isinstance(user, User):
        return rows.none()
    rows = rows.filter(_reached(rows.model, user))
    narrow = getattr(rows, "visible_to", None)
    return narrow(user) if narrow else rows


def usable(rows: Rows, user: object) -> Rows:
    """The agents that this user may chat with: their teams' own, and those opened to them."""
    if not isinstance(user, User):
        return rows.none()
    return rows if teams.reaches_all(user) else open_to(rows, _teams_of(user))


def open_to(rows: Rows, team_ids: Iterable[Any]) -> Rows:
    """The agents that any of these teams may chat with."""
    opened = Q(open_to_all=True) | _linked(rows.model, "audience", team_ids)
    return rows.filter(Q(team__in=team_ids) | opened)


def may_write(model: type[Model], user: Any) -> bool:
    """What mixes all teams is changed only by someone who sees them all, whatever their role."""
    mixes = isinstance(getattr(model, "ownership", Internal()), Internal)
    return not mixes or teams.sees_everything(user)


def among_visible(path: str, model: type[Model], user: object) -> Q:
    """Matches where `path` leads to a visible row, as for the `filter` of a `Count`."""
    rows = visible(model._default_manager.all(), user)
    return Q(**{f"{path}__in": rows.values("pk")}) if rows.query.has_filters() else Q()


def _reached(model: type[Model], user: User) -> Q:
    match getattr(model, "ownership", Internal()):
        case Shared():
            return Q()
        case OfUser(field):
            return Q() if user.is_superuser else Q(**{field: user})
        case Through(field):
            parent: Any = model._meta.get_field(field).related_model
            return among_visible(field, parent, user)
        case _ if teams.reaches_all(user):
            return Q()
        case OfTeam(field) if not isinstance(model._meta.get_field(field), CharField):
            return Q(**{f"{field}__in": _teams_of(user)})
        case ForTeams():
            return Q(all_teams=True) | _linked(model, "teams", _teams_of(user))
        case _ if teams.sees_everything(user):
            return Q()
        case OfTeam(field):
            return Q(**{f"{field}__in": sorted(map(str, teams.team_ids(user)))})
        case Internal(but):
            return but(user)
    raise TypeError(f"{model.__name__}.ownership is none of those in turing.core.ownership.")


def _teams_of(user: User) -> QuerySet[Any, Any]:
    """As a subquery, so that a list needs no query more."""
    return Team.members.through.objects.filter(user=user.pk).values("team")


def _linked(model: type[Model], name: str, team_ids: Iterable[Any]) -> Q:
    links = getattr(model, name).through.objects.filter(team__in=team_ids)
    return Q(pk__in=links.values(model._meta.model_name))
