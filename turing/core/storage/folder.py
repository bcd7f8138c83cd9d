"""Stored files on this machine's disk."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class FolderStorage(FileSystemStorage):
    """As in a bucket, a file is replaced whole or not at all, and any folder can be listed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def _save(self, name: str, content: "File[bytes]") -> str:
        path = Path(self.path(name))
        Path(self.location).mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(".new", dir=path.parent)
        try:
            with open(handle, "wb") as file:
                file.writelines(content.chunks(2**20))
            os.replace(draft, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)
        return name

    def listdir(self, path: Any) -> tuple[list[str], list[str]]:
        try:
            return super().listdir(path)
        except FileNotFoundError:
            return [], []

    def delete(self, name: str) -> None:
        """A name that ends with a slash is a folder, which goes with all that is in it."""
        if name.endswith("/"):
            with suppress(FileNotFoundError):
                shutil.rmtree(self.path(name))
        else:
            super().delete(name)
