from typing import Any

from django.core.management import BaseCommand, CommandParser

from turing.management.database import require_schema
from turing.manifest.snapshot import export


class Command(BaseCommand):
    help = "Print instances, gates, routes, tools and agents as YAML, with no secrets."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--published", action="store_true", help="Agents as clients get them, not their drafts."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        self.stdout.write(export(published=options["published"]))
