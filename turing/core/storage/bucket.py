"""Stored files in an S3 bucket. It is imported only if one is set."""

import logging
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache, cached_property
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files import File

from turing.core.storage import Unavailable, walk
from turing.core.storage.folder import FolderStorage

try:
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
    from storages.backends.s3 import S3Storage
except ImportError as error:
    raise ImproperlyConfigured("TURING_S3_BUCKET needs Turing's `s3` extra.") from error

logger = logging.getLogger(__name__)

WAIT_SECONDS = 10.0
# A load balancer waits for the answer to a health check.
CHECK_SECONDS = 1.0
# After a call that timed out, the next ones fail at once for this long.
REST_SECONDS = 5.0
IN_MEMORY_BYTES = 4 * 2**20


class BucketStorage(S3Storage):
    """Raises `Unavailable` for any failure. A file that has yet to move is read from `folder`."""

    # `S3Storage` sets these from its options.
    bucket_name: str
    location: str

    def __init__(
        self, folder: str, seconds: float = WAIT_SECONDS, attempts: int = 2, **options: Any
    ) -> None:
        config = Config(  # type: ignore[no-untyped-call]
            connect_timeout=min(seconds, 3),
            read_timeout=seconds,
            retries={"mode": "standard", "total_max_attempts": attempts},
            max_pool_connections=32,
            # What every server that speaks S3 takes.
            request_checksum_calculation="when_required",
            s3={"addressing_style": "path" if options.get("endpoint_url") else "auto"},
        )
        transfer = TransferConfig(use_threads=False)  # type: ignore[no-untyped-call]
        super().__init__(client_config=config, transfer_config=transfer, **options)  # type: ignore[no-untyped-call]
        self.folder = FolderStorage(location=folder)
        self._rests_until = 0.0

    @cached_property
    def connection(self) -> Any:
        # One for all threads: each request has a new thread, and making one takes 0.1 s.
        return super().connection

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        with suppress(FileNotFoundError):
            return self.download(name)
        with suppress(FileNotFoundError):
            return self.folder.open(name)
        return self.download(name)  # it may have been moved between those two looks

    def _save(self, name: str, content: "File[bytes]") -> str:
        with self._asking():
            super()._save(name, content)  # type: ignore[no-untyped-call]
        self.folder.delete(name)  # an older version
        return name

    def download(self, name: str) -> "File[bytes]":
        """The bucket's own copy, read whole, so that nothing can fail later."""
        copy = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(settings.DATA_DIR))  # noqa: SIM115
        with self._asking():
            shutil.copyfileobj(self._object(name).get()["Body"], copy, 2**20)
        file = File(copy, name)
        file.size = copy.tell()
        copy.seek(0)
        return file

    def add(self, name: str, content: IO[bytes]) -> None:
        """Upload a file, unless the bucket has one of that name: that may be a newer version."""
        with suppress(FileExistsError), self._asking():
            self._object(name).put(Body=content, IfNoneMatch="*")

    def delete(self, name: str) -> None:
        """A name that ends with a slash is a folder, which goes with all that is in it."""
        self.folder.delete(name)
        for each in list(walk(self, name)) if name.endswith("/") else [name]:
            with suppress(FileNotFoundError), self._asking():
                self._object(each).delete()

    def exists(self, name: str) -> bool:
        with self._asking():
            return self.folder.exists(name) or super().exists(name)  # type: ignore[no-untyped-call]

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with self._asking():
            folders, files = super().listdir(name)  # type: ignore[no-untyped-call]
        own_folders, own_files = self.folder.listdir(name)
        return sorted({*folders, *own_folders}), sorted({*files, *own_files})

    def get_modified_time(self, name: str) -> datetime:
        with suppress(FileNotFoundError), self._asking():
            modified: datetime = self._object(name).last_modified
            return modified
        return self.folder.get_modified_time(name)

    def check(self) -> None:
        with self._asking():
            client = self.connection.meta.client
            client.list_objects(Bucket=self.bucket_name, Prefix=f"{self.location}/", MaxKeys=1)

    def _object(self, name: str) -> Any:
        return self.bucket.Object(self._normalize_name(name))  # type: ignore[no-untyped-call]

    @contextmanager
    def _asking(self) -> Iterator[None]:
        if (began := time.monotonic()) < self._rests_until:
            raise Unavailable("it is not answering")
        try:
            yield
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code", "")
            if code in ("NoSuchKey", "404"):
                raise FileNotFoundError from None
            if code == "PreconditionFailed":
                raise FileExistsError from None
            logger.warning("The bucket refused a call: %s", error)
            raise Unavailable(f"it answers {code}") from None
        except BotoCoreError as error:
            logger.warning("The bucket cannot be reached: %s", error)
            if time.monotonic() - began > 2 * CHECK_SECONDS:
                self._rests_until = time.monotonic() + REST_SECONDS
            raise Unavailable(type(error).__name__) from None


def fault() -> str:
    """Why the bucket cannot be used, or "" if it can."""
    try:
        _impatient().check()
    except Unavailable as error:
        return error.cause
    return ""


@cache
def _impatient() -> BucketStorage:
    options: Any = settings.STORAGES["default"]["OPTIONS"]
    return BucketStorage(seconds=CHECK_SECONDS, attempts=1, **options)
