import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from django.apps import apps
from django.conf import settings
from django.core.files.storage import storages
from django.core.management import BaseCommand, CommandError
from django.db.models import FileField

from turing.core.storage import FOLDERS, Unavailable, walk
from turing.management.database import require_database
from turing.management.datafolder import in_use

if TYPE_CHECKING:
    from turing.core.storage.bucket import BucketStorage

AT_ONCE = 8
MOVED, DIFFERS, GONE = "moved", "differs", "gone"


class Command(BaseCommand):
    help = "Move this machine's stored files to the bucket, even while serving."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> str:
        if not settings.S3_BUCKET:
            raise CommandError("Set TURING_S3_BUCKET, here and for every server and worker.")
        require_database()
        self.counts: Counter[str] = Counter()
        try:
            with in_use():
                for alias in FOLDERS:
                    self.move_all(alias)
        except (Unavailable, OSError) as error:
            said = f"Stopped after {self.counts[MOVED]:,} files. Run it again to go on."
            raise CommandError(f"{said} {error}") from None
        said = f"Files moved to {settings.S3_BUCKET}: {self.counts[MOVED]:,}."
        if unused := self.counts["unused"]:
            said += f" Left in {settings.MEDIA_ROOT}, as nothing uses them: {unused:,}."
        if differing := self.counts[DIFFERS]:
            raise CommandError(f"{said} Left, as the bucket's copy differs: {differing:,}.")
        return said

    def move_all(self, alias: str) -> None:
        bucket = cast("BucketStorage", storages[alias])
        names = set(walk(bucket.folder))
        if alias == "default":
            # What was erased through another machine must not come back in the bucket.
            unused = names - _names_in_use()
            self.counts["unused"] += len(unused)
            names -= unused
        with ThreadPoolExecutor(AT_ONCE) as threads:
            for name, outcome in zip(names, threads.map(partial(move, bucket), names), strict=True):
                self.counts[outcome] += 1
                if outcome == DIFFERS:
                    self.stderr.write(f"The bucket has other content: {bucket.folder.path(name)}")
                elif self.counts[outcome] % 1000 == 0:
                    self.stdout.write(f"{self.counts[outcome]:,} {outcome}")


def move(bucket: "BucketStorage", name: str) -> str:
    """Delete the file here only once the bucket has given back the very same bytes."""
    try:
        file = open(bucket.folder.path(name), "rb")  # noqa: SIM115
    except FileNotFoundError:
        return GONE
    with file:
        digest = hashlib.file_digest(file, "sha256").digest()
        file.seek(0)
        bucket.add(name, file)
    with bucket.download(name) as copy:
        stored = hashlib.sha256()
        for chunk in copy.chunks():
            stored.update(chunk)
    if stored.digest() != digest:
        return DIFFERS
    bucket.folder.delete(name)
    return MOVED


def _names_in_use() -> set[str]:
    return {
        name
        for model in apps.get_models()
        for field in model._meta.fields
        if isinstance(field, FileField)
        for name in model._base_manager.order_by().values_list(field.name, flat=True).iterator()
    }
