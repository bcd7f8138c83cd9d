from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from turing.reference.tables import PAGES, regenerated


class Command(BaseCommand):
    help = "Rewrite the generated tables of the manual."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, default=Path("docs"))

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        for page in (folder / name for name in PAGES):
            if not page.is_file():
                raise CommandError(f"There is no {page}. Run this in a checkout of Turing.")
            page.write_text(regenerated(page), encoding="utf-8")
