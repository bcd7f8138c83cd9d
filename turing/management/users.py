"""The user that a command names."""

from django.contrib.auth.models import User
from django.core.management import CommandError


def user_named(name: str, *, active: bool = False) -> User:
    user = User.objects.filter(username=name).first()
    if user is None or (active and not user.is_active):
        raise CommandError(f"No {'active ' * active}user is named {name}.")
    return user
