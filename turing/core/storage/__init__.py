"""Where stored files are kept: the data folder, or a bucket that several machines share.

Every call of a storage blocks. From async code, make it through `run`.
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.core.files.storage import Storage

from turing.core.problems import Problem

T = TypeVar("T")

# By alias in `STORAGES`: the name of its folder, in the data folder and in the bucket alike.
FOLDERS = {"default": "files", "workspaces": "workspaces"}

# Threads of its own, so that a slow bucket holds up no call that needs only the database.
_threads = ThreadPoolExecutor(16, "storage")


class Unavailable(Problem):
    """The bucket did not do what was asked. That says nothing of whether a file exists."""

    def __init__(self, cause: str) -> None:
        detail = (
            f"The bucket that holds Turing's files cannot be used ({cause}). Try again, or have "
            "an operator check it and the TURING_S3 settings."
        )
        super().__init__(503, "storage_unavailable", detail, headers={"retry-after": "5"})
        self.cause = cause


async def run(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(_threads.submit(work))


def walk(storage: Storage, folder: str = "") -> Iterator[str]:
    """The names of all the files in a folder, which is empty or ends with a slash."""
    folders, files = storage.listdir(folder)
    yield from (folder + name for name in files)
    for name in folders:
        yield from walk(storage, f"{folder}{name}/")
