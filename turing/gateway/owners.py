"""What a person may do with a key, and what a key may do for the person who owns it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet

from agents.models import Agent
from turing.core import teams
from turing.core.models import Team
from turing.core.roles import OWN_KEYS
from turing.core.visibility import open_to
from turing.gateway.models import Key

MAX_OWN_KEYS = 50
ONLY_OPERATORS = "Only an operator can do this."


def manages(user: User, key: Key | None) -> bool:
    """Whether the user may set anything on this key, or on a new one, and not only as its owner."""
    adding = key is None or key._state.adding
    return user.has_perm("gateway.add_key" if adding else "gateway.change_key")


def may_own(user: User) -> bool:
    return user.has_perm(OWN_KEYS) or user.has_perm("gateway.add_key")


def why_unusable(key: Key) -> str:
    """Why its owner can no longer use a personal key. Empty if they can, or if it has none."""
    if (owner := key.owner) is None:
        return ""
    if not owner.is_active:
        return "Its owner has been deactivated."
    if not may_own(owner):
        return "Its owner no longer has a role that allows keys."
    if not teams.reaches(owner, key.team_id):
        return "Its owner is not in its team."
    return ""


def working_keys(user: User) -> QuerySet[Key]:
    return Key.objects.filter(owner=user, enabled=True)


def switch_off(key: Key) -> None:
    """End a key. It is kept, so that the ledger names it and an operator can hand it on."""
    key.enabled = False
    key.save(update_fields=["enabled", "updated_at"])


def switch_off_on_leaving(
    instance: Team | User, action: str, pk_set: set[Any] | None, **signal: Any
) -> None:
    """End the personal keys that people have in a team which they are leaving."""
    if action not in ("pre_remove", "pre_clear"):
        return
    this, other = ("team", "owner") if isinstance(instance, Team) else ("owner", "team")
    keys = Key.objects.filter(enabled=True, team__members=F("owner"), **{this: instance})
    for key in keys if pk_set is None else keys.filter(**{f"{other}__in": pk_set}):
        switch_off(key)


def agents_for(key: Key) -> QuerySet[Agent]:
    """The agents that a key may be given: those open to its team, if its owner may chat."""
    if key.owner and not key.owner.has_perm("agents.chat_with_agent"):
        return Agent.objects.none()
    return open_to(Agent.objects.all(), [key.team_id])


def assign(key: Key, user: User, service: bool | None) -> None:
    """Make a new key its maker's, or any key a service key. None means "not said"."""
    if service is None or (not key._state.adding and service == key.is_service):
        key.owner = user if key._state.adding else key.owner
    elif service and not manages(user, key):
        raise ValidationError("Only an operator can make a service key.")
    elif not (service or key._state.adding):
        raise ValidationError("A service key cannot become a person's. Make a new key.")
    else:
        key.owner = None if service else user


def register(key: Key, user: User, value: str) -> None:
    """Give a key a value of the user's choice. Call `assign` first."""
    # Anyone else could pick a weak value, or try whether one is taken.
    if not (manages(user, key) and user.has_perm("gateway.add_key")):
        raise ValidationError(ONLY_OPERATORS)
    if key.owner not in (None, user):
        raise ValidationError(
            "Whoever knew the value could act as the key's owner. Make a new key."
        )
    key.register(value)


def check(key: Key, user: User, data: Mapping[str, Any]) -> None:
    """Refuse, by field, a key that would gain someone anything. `data` holds limits and agents."""
    stored = Key() if key._state.adding else Key.objects.get(pk=key.pk)
    errors = {} if manages(user, key) else dict(_beyond_an_owner(key, stored, user, data))
    anew = key._state.adding or not stored.enabled or key.team_id != stored.team_id
    if key.enabled and anew and (why := why_unusable(key)):
        errors["enabled" if not stored.enabled else "team"] = f"The key would not work. {why}"
    if closed := _closed(key, stored, data.get("agents", ())):
        errors["agents"] = f"The key's owner or team may not chat with “{closed[0]}”."
    if errors:
        raise ValidationError(errors)


def _closed(key: Key, stored: Key, agents: Iterable[Agent]) -> list[Agent]:
    """Of the agents being added, those that are not for this key."""
    added = set(agents) - set(stored.agents.all())
    return [*added - set(agents_for(key).filter(pk__in=[agent.pk for agent in added]))]


def _beyond_an_owner(
    key: Key, stored: Key, user: User, data: Mapping[str, Any]
) -> Iterator[tuple[str, str]]:
    """An owner can tighten their key. Whatever would loosen it may undo an operator's word."""
    if set(key.provider_ids) - set(stored.provider_ids):
        yield "provider_ids", ONLY_OPERATORS
    if key.stores_responses and not stored.stores_responses:
        yield "stores_responses", ONLY_OPERATORS
    if key._state.adding:
        if Key.objects.filter(owner=user).count() >= MAX_OWN_KEYS:
            yield "title", f"You have {MAX_OWN_KEYS} keys, which is the most. Revoke one first."
        return
    if key.team_id != stored.team_id:
        yield "team", "Only an operator can move a key. Make a new one."
    if key.enabled and not stored.enabled:
        yield "enabled", "Only an operator can switch a key on again. Make a new one."
    wanted = {name: data.get(name, getattr(stored, name)) for name in Key.LIMITS}
    if stored.budget and wanted["budget_period"] != stored.budget_period:
        yield "budget_period", ONLY_OPERATORS
    del wanted["budget_period"]
    for name, new in (wanted | {"expires_at": key.expires_at}).items():
        if (old := getattr(stored, name)) is not None and (new is None or new > old):
            yield name, "Only an operator can raise or remove this limit."
