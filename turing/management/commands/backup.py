import os
import sqlite3
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import storages
from django.core.management import BaseCommand, CommandError, CommandParser

from turing.core.storage import FOLDERS, Unavailable, walk
from turing.management import datafolder
from turing.management.datafolder import DATABASE, FORMAT, MARKER


class Command(BaseCommand):
    help = (
        "Write the SQLite database, the data folder and the bucket's files to a new .tar.gz file, "
        "even while serving."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--files-only", action="store_true", help="With a database that you dump yourself."
        )
        parser.add_argument(
            "--without-bucket", action="store_true", help="With a bucket that you copy yourself."
        )

    def handle(self, *args: Any, file: Path, files_only: bool, **options: Any) -> str:
        if os.path.lexists(file):
            raise CommandError(f"{file} exists. Name a new file.")
        if file.resolve().is_relative_to(settings.DATA_DIR):
            raise CommandError("Put the backup outside the data folder.")
        if files_only == datafolder.holds_database():
            raise CommandError(
                "The database is in the data folder, so leave out --files-only."
                if files_only
                else "The database is not in the data folder. Dump it with its own tool, such as "
                "pg_dump, then run this with --files-only."
            )
        if not (files_only or (settings.DATA_DIR / DATABASE).exists()):
            raise CommandError(f"{settings.DATA_DIR} has no database. Check TURING_DATA_DIR.")
        try:
            with datafolder.in_use():
                self.write(file, bool(settings.S3_BUCKET) and not options["without_bucket"])
        except (OSError, sqlite3.Error, Unavailable) as error:
            raise CommandError(f"No backup was written to {file}: {error}") from error
        keys = (
            "It does not hold TURING_ENCRYPTION_KEYS, which its secrets need."
            if settings.ENCRYPTION_KEYS
            else "It holds the key to the secrets, so keep it private."
        )
        return f"Wrote {file} ({file.stat().st_size / 2**20:,.1f} MB). {keys}"

    def write(self, file: Path, with_bucket: bool) -> None:
        with (
            tempfile.TemporaryDirectory(prefix=".staging-", dir=settings.DATA_DIR) as folder,
            tempfile.NamedTemporaryFile(dir=file.parent) as draft,
        ):
            staging = Path(folder)
            datafolder.snapshot(staging)
            copied = sorted(staging.iterdir())
            (staging / MARKER).write_text(FORMAT)
            with tarfile.open(fileobj=draft, mode="w:gz", compresslevel=1) as archive:
                for path in (staging / MARKER, *copied):
                    archive.add(path, path.name)
                if with_bucket:
                    _add_bucket(archive)
            draft.flush()
            os.fsync(draft.fileno())
            # The name appears only once the file is whole, and never in another's place.
            os.link(draft.name, file)


def _add_bucket(archive: tarfile.TarFile) -> None:
    """Add its files where the data folder would have them, so that either can take them back."""
    for alias, folder in FOLDERS.items():
        for name in walk(storages[alias]):
            with suppress(FileNotFoundError), storages[alias].open(name) as file:  # just deleted
                member = tarfile.TarInfo(f"{folder}/{name}")
                member.size, member.mode, member.mtime = file.size, 0o600, int(time.time())
                archive.addfile(member, file)
