"""A workspace's files as one tar archive, which is never unpacked outside a sandbox.

A name or a link in it is only text here, so none can lead to a file of the host.
"""

import sys
import tarfile
import time
from collections.abc import Mapping
from io import BytesIO
from itertools import islice
from typing import IO, Any

from agents.tools.sandbox.limits import Limits, Stopped

_PLAIN = (tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE)
_LONG_NAMES = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_LONGEST_NAME = 4096
_CHUNK = 2**17
EMPTY = bytes(tarfile.RECORDSIZE)


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # A command can forge its archive, and sparse or extended headers cost without bound.
        long_name = self.type in _LONG_NAMES and self.size <= _LONGEST_NAME
        if self.size < 0 or not (long_name or self.type in _PLAIN):
            raise tarfile.ReadError
        return super()._proc_member(archive)  # type: ignore[misc]


class Archive:
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self.file, self.limits = file, limits
        file.seek(0)
        try:
            self._tar = tarfile.TarFile(fileobj=file, tarinfo=_Member)
            members = list(islice(self._tar, limits.files + 1))
        except (tarfile.TarError, RecursionError):
            raise Stopped("Its files could not be saved.") from None
        if len(members) > limits.files:
            raise limits.too_many_files()
        self.members = {f"/{member.name}": member for member in members}

    def read(self, path: str, start: int = 0, most: int = sys.maxsize) -> bytes:
        member = self.members[path]
        self.file.seek(member.offset_data + start)
        return self.file.read(min(most, member.size - start))

    def changed_since(self, old: "Archive", path: str) -> bool:
        was, size = old.members.get(path), self.members[path].size
        if not was or was.size != size:
            return True
        starts = range(0, size, _CHUNK)
        return any(old.read(path, at, _CHUNK) != self.read(path, at, _CHUNK) for at in starts)

    def copy(self, target: IO[bytes], written: Mapping[str, bytes | None]) -> None:
        """Write it out with these files added or replaced, and without those that are None."""
        with tarfile.TarFile(
            fileobj=target, mode="w", format=tarfile.GNU_FORMAT, copybufsize=_CHUNK
        ) as tar:
            for path, member in self.members.items():
                if path not in written:
                    self.file.seek(member.offset_data)
                    tar.addfile(member, self.file if member.isreg() else None)
            for path, data in written.items():
                if data is None:
                    continue
                member = tarfile.TarInfo(path.lstrip("/"))
                member.size, member.mtime = len(data), int(time.time())
                member.mode = self.members.get(path, member).mode
                tar.addfile(member, BytesIO(data))
        if target.tell() > self.limits.disk:
            raise self.limits.too_large()
