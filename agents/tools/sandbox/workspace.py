"""The files of one conversation. Everything here blocks."""

import hashlib
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from io import BytesIO
from itertools import count
from pathlib import PurePosixPath
from typing import IO
from weakref import WeakValueDictionary

from django.conf import settings
from django.core.files import base
from django.core.files.storage import storages

from agents.tools.sandbox import results
from agents.tools.sandbox.archive import EMPTY, Archive
from agents.tools.sandbox.limits import Limits, Stopped
from agents.tools.sandbox.run import SandboxRun
from capabilities.messages import File

STORAGE = "workspaces"
FILES, KNOWN = "files.tar", "known"

# For one process only: a conversation runs one turn at a time, wherever that is.
_locks: "WeakValueDictionary[str, threading.Semaphore]" = WeakValueDictionary()
_finding_a_lock = threading.Lock()


def folder_of(scope: str) -> str:
    """`scope` is the id of a conversation, or of a turn that has none."""
    try:
        return f"{uuid.UUID(scope)}/"
    except ValueError:
        return f"{uuid.uuid5(uuid.NAMESPACE_OID, scope)}/"


@contextmanager
def opened(scope: str, limits: Limits, cancelled: threading.Event) -> Iterator["Workspace"]:
    """Fetch a workspace from the storage, and save it there afterwards."""
    with _finding_a_lock:
        lock = _locks.setdefault(scope, threading.Semaphore())
    with lock, ExitStack() as stack:
        workspace = Workspace(folder_of(scope), limits, cancelled, stack)
        try:
            yield workspace
        finally:
            # The conversation's next turn may have begun, in another process.
            if not cancelled.is_set():
                workspace.save()


class Workspace:
    """A change is saved whole or not at all."""

    def __init__(
        self, folder: str, limits: Limits, cancelled: threading.Event, stack: ExitStack
    ) -> None:
        self.limits, self.cancelled = limits, cancelled
        self._folder, self._stack = folder, stack
        # Marks of the conversation's files that have been here, so that none is copied in twice.
        self._known = set(self._open(KNOWN, b"").read().decode().split())
        self.archive = self._saved = self._reported = Archive(self._open(FILES, EMPTY), limits)

    def save(self) -> None:
        storage = storages[STORAGE]
        if self.archive is not self._saved:
            storage.save(self._folder + FILES, base.File(self.archive.file))
        # Even if it has not changed, as its date shows that the workspace is in use.
        storage.save(self._folder + KNOWN, base.ContentFile("\n".join(self._known).encode()))

    def receive(self, files: Sequence[File]) -> list[str]:
        """Copy in the conversation's new files. Returns notes for the model."""
        known, notes = self._known, []
        for file in files:
            if not file.data or file.id in known:
                continue
            if (mark := _mark(file)) not in known:
                path = self._free_path(file.name)
                try:
                    self.write({path: file.data})
                except Stopped as full:
                    notes.append(f"[{file.name} was not copied in. {full}]")
                    continue
                notes.append(f"[The conversation's file {file.name} is at {path}]")
            known.update(filter(None, (mark, file.id)))
        self._reported = self.archive
        return notes

    def write(self, files: Mapping[str, bytes | None]) -> None:
        """Add or replace files. None deletes one."""
        self._replace(lambda target: self.archive.copy(target, files))

    def run(self, files: Mapping[str, bytes]) -> SandboxRun:
        run = SandboxRun(self.limits, self.cancelled)

        def execute(target: IO[bytes]) -> None:
            self.archive.file.seek(0)
            run.execute(files, self.archive.file, target)
            if run.stopped:
                raise Stopped(run.stopped)

        try:
            self._replace(execute)
        except Stopped as stopped:
            run.stopped = str(stopped)
        return run

    def collect(self) -> tuple[list[File], list[str]]:
        """The files that are new or changed, and notes on those that stay behind."""
        files, notes = results.collect(self.archive, self._reported)
        self._known.update(map(_mark, files))
        self._reported = self.archive
        return files, notes

    def _open(self, name: str, otherwise: bytes) -> IO[bytes]:
        try:
            return self._stack.enter_context(storages[STORAGE].open(self._folder + name))
        except FileNotFoundError:
            return BytesIO(otherwise)

    def _replace(self, fill: Callable[[IO[bytes]], None]) -> None:
        # Not in /tmp, which may be memory.
        draft = self._stack.enter_context(tempfile.TemporaryFile(dir=settings.DATA_DIR))  # noqa: SIM115
        fill(draft)
        draft.flush()
        self.archive = Archive(draft, self.limits)

    def _free_path(self, name: str) -> str:
        plain = PurePosixPath(results.file_name(name.replace("\\", "/")))
        names = (f"{plain.stem}-{n}{plain.suffix}" if n > 1 else plain for n in count(1))
        paths = (f"/workspace/{name}" for name in names)
        return next(path for path in paths if path not in self.archive.members)


def _mark(file: File) -> str:
    return hashlib.sha256(file.name.encode(errors="replace") + file.data).hexdigest()
