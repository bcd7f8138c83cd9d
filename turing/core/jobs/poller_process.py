"""Keep one poller running beside the server."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

HEAD_START_SECONDS = 0.3  # for the server, which may have to share a core with it
RESTART_SECONDS = 1.0
STOP_SECONDS = 10.0


@contextmanager
def polling_child() -> Iterator[None]:
    """Run the poller in a child process, and start another if it dies.

    The child reads a pipe that only this process holds open, so it never outlives us.
    """
    child_end, our_end = os.pipe()
    command = [sys.executable, "-P", "-m", "turing.cli", "poll", "--until-eof"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    stopping = threading.Event()

    def supervise() -> None:
        stopping.wait(HEAD_START_SECONDS)
        while not stopping.is_set():
            # In its own session, Ctrl-C reaches it only through the pipe.
            code = subprocess.call(
                command, stdin=child_end, env=environment, start_new_session=True
            )
            if not stopping.wait(RESTART_SECONDS):
                logger.error("The job process ended with code %s. Starting another.", code)

    thread = threading.Thread(target=supervise, name="job-supervisor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(our_end)
        thread.join(STOP_SECONDS)
        os.close(child_end)
