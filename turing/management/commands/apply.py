from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from turing.core import audit
from turing.core.audit import actors
from turing.management.database import require_schema
from turing.manifest.applying import MAX_ERRORS, ApplyResult, apply
from turing.manifest.errors import ConfigError
from turing.manifest.reading import ConfigFile, read_file

MAX_LISTED = 20


class Command(BaseCommand):
    help = "Load a file like those that `turing export` prints: all of it, or nothing."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="YAML or JSON. - is standard input.")
        parser.add_argument("--dry-run", action="store_true", help="Only show what would change.")
        parser.add_argument(
            "--prune", action="store_true", help="Delete what the file's sections do not list."
        )
        parser.add_argument(
            "--publish", action="store_true", help="Publish its agents' drafts, by their own rules."
        )

    def handle(self, *args: Any, file: str, dry_run: bool, prune: bool, **options: Any) -> None:
        data, document = read_file(file), None
        require_schema()
        try:
            document = ConfigFile(data)
            with audit.acting(
                actors.current()["actor"], actors.Via.COMMAND, f"turing apply {file}"
            ):
                outcome = apply(document, dry_run=dry_run, prune=prune, publish=options["publish"])
        except* ConfigError as group:
            lines = [_error_line(error, document) for error in group.exceptions]
            if more := lines[MAX_LISTED:]:
                lines[MAX_LISTED:] = [
                    f"And {len(more) if len(lines) < MAX_ERRORS else 'many'} more."
                ]
            refusal = "\n".join([f"Nothing was changed. In {file}:", *lines])
        else:
            self.stdout.write("\n".join(_report(outcome, dry_run)))
            return
        raise CommandError(refusal)


def _error_line(error: Any, document: ConfigFile | None) -> str:
    line = error.line or (document.line(error.path) if document else 0)
    field = ".".join(str(step)[:100] for step in error.path)
    return ": ".join(filter(None, [f"line {line}" if line else "", field, error.cause]))


def _report(outcome: ApplyResult, dry_run: bool) -> Iterator[str]:
    for change in outcome.changes:
        yield from change.lines()
    if outcome.effects:
        yield from ("", "Plans:", *outcome.effects)
    if outcome.changes:
        yield ""
    if outcome.unset:
        named, rest = outcome.unset[:MAX_LISTED], outcome.unset[MAX_LISTED:]
        more = f" and {len(rest)} more" if rest else ""
        yield f"Not set, so the stored secrets stay: {', '.join(named)}{more}."
    yield from outcome.drafts
    counts = Counter(change.action for change in outcome.changes)
    total = ", ".join(f"{number} {action}" for action, number in sorted(counts.items()))
    if not total:
        yield "The file is already applied." if outcome.drafts else "Nothing to change."
    else:
        yield f"Dry run, nothing saved: {total}." if dry_run else f"Applied: {total}."
