from typing import Any
from uuid import UUID

from django.core.management import BaseCommand, CommandError, CommandParser

from turing import erasure
from turing.core.models import DiscardedFile
from turing.core.problems import Problem
from turing.management.database import require_database, user_named


class Command(BaseCommand):
    help = "Erase an end user's conversations, files, memories and workspaces."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("end_user_id")
        whose = parser.add_mutually_exclusive_group()
        whose.add_argument("--user", help="The name of the user whose token served them.")
        whose.add_argument("--key", type=UUID, help="The id of the gateway key that served them.")
        whose.add_argument("--everywhere", action="store_true", help="Under every user and key.")

    def handle(
        self,
        *args: Any,
        end_user_id: str,
        user: str | None,
        key: UUID | None,
        everywhere: bool,
        **options: Any,
    ) -> str:
        require_database()
        user_id = None if user is None else user_named(user).pk
        try:
            counts = erasure.erase(
                end_user_id, user_id=user_id, key_id=str(key or ""), everywhere=everywhere
            )
        except Problem as problem:
            raise CommandError(problem.detail) from None
        if not any(counts.values()):
            raise CommandError("Nothing is stored under this id. Letter case and spaces count.")
        said = (
            "Erased conversations: {conversations}, files: {files}, memories: {memories}. Usage "
            "rows that lost the id: {usageRows}. Dataset rows emptied: {datasetRows}. Stored "
            "responses erased: {responses}. Budgets that still name it: {budgetsLeft}."
        ).format(**counts)
        if owed := DiscardedFile.objects.count():
            said += f" Files that a job will delete once the bucket answers: {owed}."
        return said
