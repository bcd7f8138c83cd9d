"""Real PostgreSQL and Redis servers of our own, on loopback.

`python -m tests.support.services COMMAND` runs a command with TURING_TEST_DATABASE_URL set.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def postgres():
    """Yields the URL of an empty database. Some tests need its server to have pgvector."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := shutil.which("initdb") or next(reversed(debian), None)):
        pytest.skip("PostgreSQL's initdb is not on PATH")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="turing-postgres-", dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)
        create = [initdb, "-D", "data", "-U", "turing", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [*create, "--no-locale"], cwd=folder, user=user, check=True, capture_output=True
        )
        server = Path(initdb).with_name("postgres")
        command = [server, "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with _running(command, "ready to accept connections", cwd=folder, user=user):
            yield f"postgres://turing@127.0.0.1:{port}/postgres"


@contextmanager
def redis(port):
    """Yields the process, which keeps nothing on disk."""
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with _running(command, "Ready to accept connections") as process:
        yield process


@contextmanager
def _running(command, ready, **options):
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, **options) as process,
    ):
        try:
            while ready not in (said := Path(log.name).read_text()):
                assert process.poll() is None, said
                time.sleep(0.05)
            yield process
        finally:
            process.send_signal(signal.SIGINT)


if __name__ == "__main__":
    with postgres() as url:
        code = subprocess.call(sys.argv[1:], env=os.environ | {"TURING_TEST_DATABASE_URL": url})
    sys.exit(code)
