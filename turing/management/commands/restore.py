import gzip
import os
import tarfile
import tempfile
import zlib
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from turing.management import datafolder
from turing.management.datafolder import DATABASE, FORMAT, MARKER


class Command(BaseCommand):
    help = "Fill the data folder from a file that `turing backup` wrote."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="Move what the folder holds aside first."
        )

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> str:
        home = settings.DATA_DIR
        with (
            datafolder.in_use(alone=True),
            tempfile.TemporaryDirectory(prefix=".staging-", dir=home) as folder,
        ):
            present = datafolder.contents()
            # Starting this very command has made a secret.key, if there was none.
            has_data = any(path.name != "secret.key" for path in present)
            if has_data and not replace:
                raise CommandError(
                    f"{home} holds data. Set TURING_DATA_DIR to an empty folder, or pass "
                    "--replace to move that data aside."
                )
            staging = Path(folder)
            self.unpack(file, staging)
            said = f"Restored {file} to {home}."
            if has_data:
                aside = home / f"replaced-{timezone.now():%Y%m%dT%H%M%S.%f}"
                aside.mkdir(mode=0o700)
                for path in present:
                    path.rename(aside / path.name)
                said += f" What was there is in {aside}."
            for path in list(staging.iterdir()):
                path.replace(home / path.name)
        if settings.S3_BUCKET:
            said += " Run `turing movefiles` to put its files in the bucket."
        return said

    def unpack(self, file: Path, staging: Path) -> None:
        try:
            with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
                if (first := archive.next()) is None or first.name != MARKER:
                    raise CommandError(f"{file} was not written by `turing backup`.")
                # Debian 12's Python has no tar filters, so `_as_ours` does not rely on one.
                archive.extraction_filter = getattr(tarfile, "tar_filter", None)
                archive.extractall(staging, (_as_ours(member, staging) for member in archive))
                stream.read()  # gzip compares its checksum only at the very end
        except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
            raise CommandError(f"Nothing was changed. Cannot unpack {file}: {error}") from error
        if (staging / MARKER).read_text() != FORMAT:
            raise CommandError(f"{file} was written by a newer Turing. Upgrade this one first.")
        (staging / MARKER).unlink()
        if (staging / DATABASE).exists() != datafolder.holds_database():
            raise CommandError(
                f"{file} holds no database. Set DATABASE_URL to the one that goes with it."
                if datafolder.holds_database()
                else f"{file} holds an SQLite database, which DATABASE_URL would hide. Unset it."
            )


def _as_ours(member: tarfile.TarInfo, folder: Path) -> tarfile.TarInfo:
    """Keep a member inside the folder, owned by whoever restores it."""
    for name in (member.name, member.linkname) if member.islnk() else (member.name,):
        if not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve()):
            raise tarfile.TarError(f"{name} leads out of the data folder.")
    member.mode &= 0o755
    member.uid, member.gid, member.uname, member.gname = -1, -1, "", ""
    return member
