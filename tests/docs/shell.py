"""A reader's shell, in which `turing` is the real command and every provider is the mock."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.docs.examples import ROOT
from tests.docs.pip import install
from tests.support.services import free_port

KEYS = {"ANTHROPIC_API_KEY": "sk-ant-manual", "OPENAI_API_KEY": "sk-manual"}
NEXT = "--- the next example ---"
PRELUDE = """
set -euo pipefail
trap 'kill $(jobs -p) 2> /dev/null || true; wait' EXIT

# A reader leaves the server running in another terminal.
turing() {
    if [ "$1" != up ]; then command turing "$@"; return; fi
    touch up.log
    "$(type -P turing)" "$@" --port "$PORT" >> up.log 2>&1 &
    until grep -q '^Turing is at' up.log; do
        kill -0 $! || { cat up.log; return 1; }
        sleep 0.05
    done
    cat up.log
}

# The real one would fetch a build tool, and change the tests' own environment.
pip() { python -m tests.docs.pip "${@: -1}"; }
"""


class Shell:
    def __init__(self, folder, provider_url):
        self.folder, self.provider_url, self.port = folder, provider_url, free_port()
        site = folder / "site"
        install(site, "mock-hosts", {"turing.vendors": {"mock": "tests.docs.mock_hosts"}})
        self.env = KEYS | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": f"{ROOT}:{site}",
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "PORT": str(self.port),
            "SITE": str(site),
            "MOCK_URL": provider_url,
            "TURING_DATA_DIR": str(folder / "data"),
        }

    def follow(self, examples, before="", after=""):
        """Runs the examples in order, in one shell, and checks what each one prints."""
        scripts = [before, *(example.script for example in examples), after]
        status, printed = self.run(f"\necho {NEXT}\n".join(scripts))
        outputs = printed.split(f"{NEXT}\n")
        for example, output in zip(examples, outputs[1:], strict=False):
            example.check(output)
        assert (status, len(outputs)) == (0, len(scripts)), printed
        return outputs[-1]

    def run(self, script):
        script = script.replace("127.0.0.1:8000", f"127.0.0.1:{self.port}")
        script = re.sub(r'(?<="url": ")https://', f"{self.provider_url}/", script)
        log = self.folder / "shell.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                ["bash", "-c", PRELUDE + script],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            status = process.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        printed = log.read_text().replace(f"{self.provider_url}/", "https://")
        return status, printed.replace(f"127.0.0.1:{self.port}", "127.0.0.1:8000")
