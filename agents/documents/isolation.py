"""Run a reader in a process of its own.

The parsers are native code, and the files are anyone's. Only a process can be held to a limit
of memory and time, or can crash without taking the server along.
"""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import Any

import msgspec

from agents.documents.base import UnreadableDocument

MAX_MEMORY_BYTES = 2 * 2**30
MAX_CPU_SECONDS = 300
MAX_SECONDS = 3600  # with OCR, and with waiting for the CPU

# A line from the process is one of these, and then JSON.
_ITEM, _END = b"+", b"."


def run(generator: str, kind: Any, content: bytes, *arguments: str | int) -> Iterator[Any]:
    """What `module:function` yields for the content and the arguments, which is of that kind."""
    command = [sys.executable, "-P", "-m", __name__, generator]
    threads = {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment = os.environ | threads | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with TemporaryFile() as file:
        file.writelines([msgspec.json.encode(arguments), b"\n", content])
        file.seek(0)
        process = subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, env=environment)
    with process:
        try:
            for line in process.stdout or ():
                if not line.endswith(b"\n"):
                    break
                if line.startswith(_ITEM):
                    yield msgspec.json.decode(line[1:], type=kind)
                elif error := msgspec.json.decode(line[1:]):
                    raise UnreadableDocument(error)
                else:
                    return
        finally:
            process.kill()
    raise UnreadableDocument(
        f"it is damaged, or takes over {MAX_CPU_SECONDS} seconds or {MAX_MEMORY_BYTES >> 30} GB"
    )


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


def _serve(generator: str) -> None:
    limits = {resource.RLIMIT_AS: MAX_MEMORY_BYTES, resource.RLIMIT_CPU: MAX_CPU_SECONDS}
    for kind, most in (limits | {resource.RLIMIT_CORE: 0}).items():
        with suppress(ValueError):  # it is lower already, or macOS cannot limit it
            resource.setrlimit(kind, (most, most))
    signal.alarm(MAX_SECONDS)
    arguments, cause = msgspec.json.decode(sys.stdin.buffer.readline()), ""
    try:
        for item in resolve_name(generator)(sys.stdin.buffer.read(), *arguments):
            _send(_ITEM, item)
    except MemoryError:
        cause = f"it takes over {MAX_MEMORY_BYTES >> 30} GB of memory"
    except Exception as error:  # a damaged file can raise almost anything
        cause = storable(str(error))[:300].rstrip(".") or "it is damaged"
    _send(_END, cause)


def _send(mark: bytes, value: object) -> None:
    sys.stdout.buffer.writelines([mark, msgspec.json.encode(value), b"\n"])
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
