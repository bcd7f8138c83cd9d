"""Run a reader in a process of its own.

The parsers are native code, and the files are anyone's. Only a process can be held to a limit
of memory and time, or can crash without taking the server along.
"""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Generator
from contextlib import suppress
from importlib import import_module
from tempfile import TemporaryFile

import msgspec

from agents.documents.base import Gaps, Page, UnreadableDocument
from agents.documents.ocr import Ocr

MAX_MEMORY_BYTES = 2 * 2**30
MAX_CPU_SECONDS = 300
MAX_TEXT_BYTES = 64 * 2**20


class Line(msgspec.Struct, omit_defaults=True):
    """What the process writes: each page, and then a warning or an error."""

    page: Page | None = None
    warning: str = ""
    error: str = ""


def read(reader: str, content: bytes, ocr_seconds: int) -> Generator[Page, None, str]:
    """Yield the pages, and return the warning."""
    command = [sys.executable, "-P", "-m", __name__, reader, str(ocr_seconds)]
    threads = {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment = os.environ | threads | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        process = subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, env=environment)
    with process:
        try:
            for written in process.stdout or ():
                if not written.endswith(b"\n"):
                    break
                line = msgspec.json.decode(written, type=Line)
                if line.error:
                    raise UnreadableDocument(line.error)
                if line.page is None:
                    return line.warning
                yield line.page
        finally:
            process.kill()
    raise UnreadableDocument(
        f"it is damaged, or takes over {MAX_CPU_SECONDS} seconds or {MAX_MEMORY_BYTES >> 30} GB"
    )


def serve(reader: str, ocr_seconds: int) -> None:
    limits = {resource.RLIMIT_AS: MAX_MEMORY_BYTES, resource.RLIMIT_CPU: MAX_CPU_SECONDS}
    for kind, most in (limits | {resource.RLIMIT_CORE: 0}).items():
        with suppress(ValueError):  # it is lower already, or macOS cannot limit it
            resource.setrlimit(kind, (most, most))
    signal.alarm(ocr_seconds + 4 * MAX_CPU_SECONDS)
    gaps, room = Gaps(), MAX_TEXT_BYTES
    try:
        module = import_module(f"agents.documents.{reader}")
        for page in module.read(sys.stdin.buffer.read(), gaps, Ocr(gaps, ocr_seconds)):
            for block in page.blocks:
                block.text, block.header = _storable(block.text), _storable(block.header)
            if (room := room - len(written := msgspec.json.encode(Line(page)))) < 0:
                raise ValueError(f"its text is over {MAX_TEXT_BYTES >> 20} MB")
            sys.stdout.buffer.write(written + b"\n")
            sys.stdout.buffer.flush()
        last = Line(warning=_storable(str(gaps)))
    except MemoryError:
        last = Line(error=f"it takes over {MAX_MEMORY_BYTES >> 30} GB of memory")
    except Exception as error:  # a damaged file can raise almost anything
        last = Line(error=_storable(str(error))[:300].rstrip(".") or "it is damaged")
    sys.stdout.buffer.write(msgspec.json.encode(last) + b"\n")


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
