"""A running Turing with two instances on the mock provider, an agent and a gateway key."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx

from tests.benchmarks.rivals import servers


@contextmanager
def install(**env):
    with tempfile.TemporaryDirectory() as folder, servers.mock(scratch := Path(folder)) as mock:
        env |= {"TURING_DATA_DIR": f"{folder}/data", "DATABASE_URL": "", "REDIS_URL": ""}
        env["PYTHONPATH"] = str(servers.ROOT)
        turing = [sys.executable, "-m", "turing.cli"]
        cores = ",".join(map(str, servers.CORES))
        with servers.serving([*turing, "up", "--port", "{port}"], scratch, cores, **env) as server:
            token = subprocess.check_output([*turing, "token", "admin"], env=os.environ | env)
            login = {"authorization": f"Bearer {token.decode().strip()}"}
            with httpx.Client(base_url=f"{server.url}/api", headers=login, timeout=120) as api:

                def make(path, **body):
                    return api.post(path, json=body).raise_for_status().json()

                site = {"url": mock.url, "apiKey": "mock-key"}
                chat = {"vendor": "openai", "wire": "openai-chat", "modelName": "gpt-4o-mini"}
                gpt = make("/llm", title="gpt", **chat, **site)
                make(
                    "/llm", title="claude", vendor="anthropic", modelName="claude-haiku-4-5", **site
                )
                key = make("/gateway/key", title="Test", budgetUsd=10**6)["key"]
                yield SimpleNamespace(
                    server=server,
                    api=api,
                    login=login,
                    key={"authorization": f"Bearer {key}"},
                    agent=make("/agent", title="Helper", llmInstanceIds=[gpt["id"]])["id"],
                    scratch=scratch,
                    log=scratch / f"{server.url.rpartition(':')[2]}.log",
                )
