"""Buttons beside each turn of a transcript and of the playground. Higher apps register theirs."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.urls import reverse


@dataclass(frozen=True)
class TurnAction:
    """A link to a page, which gets the turn's id as `?turn=` and must check who may read it."""

    label: str
    url_name: str
    permission: str


_actions: dict[str, TurnAction] = {}


def register(action: TurnAction) -> None:
    _actions[action.url_name] = action


def offered_to(user: User) -> list[dict[str, str]]:
    """Each has a `label`, and a `url` that lacks only the turn's id at its end."""
    return [
        {"label": action.label, "url": f"{reverse(action.url_name)}?turn="}
        for action in _actions.values()
        if user.has_perm(action.permission)
    ]
