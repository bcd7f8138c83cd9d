from typing import Any

from django.core.management import BaseCommand

from turing.management.database import require_schema
from turing.manifest.snapshot import export


class Command(BaseCommand):
    help = "Print instances, gates, routes, tools and agents as YAML, with no secrets."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        self.stdout.write(export())
