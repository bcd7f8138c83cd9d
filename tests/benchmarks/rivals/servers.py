"""Start each contender on one core, as its users would, against the mock provider."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from tests.support import services

HERE = Path(__file__).parent
CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages"
CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, LOAD_CORE = CORES[0], CORES[-1]


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    start_seconds: float
    # By kind of traffic: the path, the headers and the body's own fields.
    ways: dict = field(default_factory=dict)

    def cpu_seconds(self):
        return sum(map(_cpu_seconds, _family(self.process.pid)))

    def megabytes(self):
        """Of its largest process."""
        sizes = (Path(f"/proc/{pid}/statm").read_text() for pid in _family(self.process.pid))
        return max(int(size.split()[1]) for size in sizes) * os.sysconf("SC_PAGE_SIZE") / 2**20


def _family(pid):
    """A process and all that it started."""
    yield pid
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in path.read_text().split():
            yield from _family(child)


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(command, scratch, core=SERVER_CORE, **env):
    """`{port}` in the command is a free port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = ["taskset", "-c", str(core), *(str(word).format(port=port) for word in command)]
    started, log = time.monotonic(), scratch / f"{port}.log"
    with (
        log.open("wb") as out,
        subprocess.Popen(
            words, env=os.environ | env, cwd=scratch, stdout=out, stderr=out
        ) as process,
    ):
        try:
            while not _answers(port):
                assert process.poll() is None and time.monotonic() < started + 180, log.read_text()
                time.sleep(0.02)
            yield Server(process, f"http://127.0.0.1:{port}", time.monotonic() - started)
        finally:
            process.terminate()


def _answers(port):
    try:
        with socket.create_connection(("127.0.0.1", port), 60) as probe:
            probe.sendall(b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n")
            return bool(probe.recv(1))
    except OSError:
        return False


def mock(scratch):
    return serving([sys.executable, HERE / "mock.py", "{port}"], scratch, LOAD_CORE)


def _ways(headers, gpt, claude):
    claude = claude | {"max_tokens": 1000}
    versioned = headers | {"anthropic-version": "2023-06-01"}
    return {
        "chat": (CHAT, headers, gpt),
        "messages": (MESSAGES, versioned, claude),
        "translated": (CHAT, headers, claude),
    }


@contextmanager
def turing(scratch, provider, rivals, workers=1, **env):
    command = [sys.executable, "-m", "turing.cli"]
    up = [*command, "up", "--port", "{port}", "--workers", workers]
    env["TURING_DATA_DIR"] = str(scratch / f"data-{workers}")
    with serving(up, scratch, **env):
        token = subprocess.check_output(
            [*command, "token", "admin"], env=os.environ | env, text=True
        )
    # Started again, so that the time is that of an ordinary start.
    with serving(up, scratch, **env) as server:
        login = {"authorization": f"Bearer {token.strip()}"}
        with httpx.Client(base_url=f"{server.url}/api", headers=login, timeout=60) as api:

            def make(path, **body):
                return api.post(path, json=body).raise_for_status().json()

            site = {"url": provider, "apiKey": "mock-key"}
            openai = {"vendor": "openai", "wire": "openai-chat", "modelName": "gpt-4o-mini"}
            gpt = make("/llm", title="gpt", **openai, **site)
            make("/llm", title="claude", vendor="anthropic", modelName="claude-haiku-4-5", **site)
            tools = {"llmInstanceIds": [gpt["id"]], "nativeCapabilities": ["turing-date-time"]}
            agent = make("/agent", title="Clock", **tools)
            key, capped = (
                {"authorization": f"Bearer {make('/gateway/key', title='bench', **limits)['key']}"}
                for limits in ({}, {"budgetUsd": 10**6, "requestsPerMinute": 10**8})
            )
            server.ways = _ways(key, {"model": "gpt"}, {"model": "claude"}) | {
                "budgeted": (CHAT, capped, {"model": "gpt"}),
                "agent": (f"/api/agent/{agent['id']}/chat", login, {}),
            }
            server.rows = lambda: api.get("/usage?status=ok").json()["count"]
            yield server


@contextmanager
def turing_deployed(scratch, provider, rivals):
    """Two workers, on PostgreSQL and Redis, which share the load's core and are not counted."""
    with services.postgres() as database, services.redis(port := services.free_port()):
        stores = {"DATABASE_URL": database, "REDIS_URL": f"redis://127.0.0.1:{port}"}
        with turing(scratch, provider, rivals, workers=2, **stores) as server:
            yield server


@contextmanager
def floor(scratch, provider, rivals):
    command = [sys.executable, HERE / "floor.py", "{port}", provider.rpartition(":")[2]]
    with serving(command, scratch) as server:
        server.ways = _ways({}, {"model": "gpt"}, {"model": "claude"})
        del server.ways["translated"]
        yield server


@contextmanager
def litellm(scratch, provider, rivals, rust=False):
    models = {
        "gpt": {"model": "openai/gpt-4o-mini", "api_base": f"{provider}/v1"},
        "claude": {"model": "anthropic/claude-haiku-4-5", "api_base": provider},
    }
    listed = [
        {"model_name": name, "litellm_params": site | {"api_key": "mock-key"}}
        for name, site in models.items()
    ]
    config = {"model_list": listed, "general_settings": {"master_key": "sk-bench-0123456789abcdef"}}
    (scratch / "litellm.yaml").write_text(json.dumps(config))
    local = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"
    offline = "OFFLINE_MODE TELEMETRY_DISABLED DISABLE_LATEST_RELEASE_CHECK"
    env = {f"LITELLM_LOCAL_{name}": "True" for name in local.split()}
    env |= {f"LITELLM_{name}": "true" for name in offline.split()}
    env |= {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"}
    env |= {"LITELLM_RUST_FIRST": "true", "RUST_LOG": "error"} if rust else {}
    command = [rivals / "litellm/bin/litellm", "--config", "litellm.yaml"]
    with serving([*command, "--host", "127.0.0.1", "--port", "{port}"], scratch, **env) as server:
        key = {"authorization": f"Bearer {config['general_settings']['master_key']}"}
        ways = _ways(key, {"model": "gpt"}, {"model": "claude"})
        server.ways = {"messages": ways["messages"]} if rust else ways
        yield server


def litellm_rust(scratch, provider, rivals):
    return litellm(scratch, provider, rivals, rust=True)


@contextmanager
def portkey(scratch, provider, rivals):
    program = rivals / "portkey/node_modules/@portkey-ai/gateway/build/start-server.js"
    with serving(["node", program, "--headless", "--port={port}"], scratch) as server:
        key = {"authorization": "Bearer mock-key", "x-portkey-custom-host": f"{provider}/v1"}
        ways = _ways(key, {"model": "gpt-4o-mini"}, {"model": "claude-haiku-4-5"})
        for kind, (path, headers, fields) in ways.items():
            vendor = "openai" if kind == "chat" else "anthropic"
            server.ways[kind] = path, headers | {"x-portkey-provider": vendor}, fields
        yield server
