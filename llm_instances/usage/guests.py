"""Keep the end users of a team's guests apart from the team's own."""

from functools import partial
from uuid import UUID

from django.contrib.auth.models import User

from turing.core import config_cache, teams

PREFIX = "user-"


async def end_user_scope(user_id: int, team_id: str) -> str:
    """The `Payer.end_user_scope` of a user who calls this team's agent."""
    key = ("end user scope", user_id, team_id)
    return await config_cache.cached(key, partial(scope_of, user_id, team_id))


def scope_of(user_id: int, team_id: str) -> str:
    user = User.objects.filter(pk=user_id).first()
    is_guest = user and team_id and not teams.reaches(user, UUID(team_id)) and teams.several()
    return f"{PREFIX}{user_id}" if is_guest else ""
