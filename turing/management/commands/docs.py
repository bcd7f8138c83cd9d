from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from turing.reference.tables import regenerated


class Command(BaseCommand):
    help = "Rewrite the generated tables of the manual."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, default=Path("docs"))

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        if not (reference := folder / "reference").is_dir():
            raise CommandError(f"There is no {reference}. Run this in a checkout of Turing.")
        for page in reference.glob("*.md"):
            page.write_text(regenerated(page), encoding="utf-8")
