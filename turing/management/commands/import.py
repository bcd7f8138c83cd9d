from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from turing.manifest.litellm.converting import convert
from turing.manifest.litellm.source import UnreadableFile


class Command(BaseCommand):
    help = "Print another gateway's configuration as a file for `turing apply`. It saves nothing."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("gateway", choices=["litellm"])
        parser.add_argument("file", help="Its config.yaml. - is standard input.")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        try:
            conversion = convert(file)
        except UnreadableFile as error:
            raise CommandError(error) from None
        self.stdout.write(str(conversion))
        if not self.stdout.isatty():  # or the notes would go unseen into a file
            self.stderr.write("\n".join(conversion.notes), style_func=str)
