from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser

from turing.core import lockout
from turing.management.database import require_database


class Command(BaseCommand):
    help = "Let a user who is locked out log in again at once."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")

    def handle(self, *args: Any, user: str, **options: Any) -> str:
        require_database()
        if not User.objects.filter(username=user).exists():
            raise CommandError(f"No user is named {user}.")
        return f"Failed logins forgotten: {lockout.unlock(user)}."
