"""Start each contender on one core, as its users would, against the mock provider."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import trustme

from tests.support import services

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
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
    # 200 streams saturate it. It gets each twentieth turn of a session, and no more streams.
    is_slow: bool = False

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
    port = services.free_port()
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


@contextmanager
def mock(scratch):
    """It also answers at `tls_url`, for those whose environment has its `trust`."""
    authority, port = trustme.CA(), services.free_port()
    authority.cert_pem.write_to_path(trusted := scratch / "authority.pem")
    issued = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    issued.write_to_path(certificate := scratch / "mock.pem")
    command = [sys.executable, HERE / "mock.py", "{port}", port, certificate]
    with serving(command, scratch, LOAD_CORE) as server:
        server.tls_url = f"https://127.0.0.1:{port}"
        server.trust = {"SSL_CERT_FILE": str(trusted), "NODE_EXTRA_CA_CERTS": str(trusted)}
        yield server


def _ways(headers, gpt="gpt", claude="claude", claude_on_tls="claude-tls", for_tls=()):
    ways = {"chat": (CHAT, headers, {"model": gpt})}
    for on, model, more in (("", claude, ()), (" on TLS", claude_on_tls, for_tls)):
        sent, fields = headers | dict(more), {"model": model, "max_tokens": 1000}
        ways[f"messages{on}"] = MESSAGES, sent | {"anthropic-version": "2023-06-01"}, fields
        ways[f"translated{on}"] = CHAT, sent, fields
    return ways


@contextmanager
def turing(scratch, provider, rivals, workers=1, tree=ROOT, **env):
    command = [sys.executable, "-m", "turing.cli"]
    up = [*command, "up", "--port", "{port}", "--workers", workers]
    env |= provider.trust | {"TURING_DATA_DIR": tempfile.mkdtemp(dir=scratch)}
    env |= {"PYTHONPATH": str(tree), "PYTHONDONTWRITEBYTECODE": ""}
    with serving(up, scratch, **env):
        token = subprocess.check_output(
            [*command, "token", "admin"], env=os.environ | env, cwd=scratch, text=True
        )
    # Started again, so that the time is that of an ordinary start, with bytecode compiled.
    with serving(up, scratch, **env) as server:
        login = {"authorization": f"Bearer {token.strip()}"}
        with httpx.Client(base_url=f"{server.url}/api", headers=login, timeout=60) as api:

            def make(path, **body):
                return api.post(path, json=body).raise_for_status().json()

            site = {"url": provider.url, "apiKey": "mock-key"}
            openai = {"vendor": "openai", "wire": "openai-chat", "modelName": "gpt-4o-mini"}
            gpt = make("/llm", title="gpt", **openai, **site)
            claude = site | {"vendor": "anthropic", "modelName": "claude-haiku-4-5"}
            make("/llm", title="claude", **claude)
            make("/llm", title="claude-tls", **claude | {"url": provider.tls_url})
            tools = {"llmInstanceIds": [gpt["id"]], "nativeCapabilities": ["turing-date-time"]}
            agent = make("/agent", title="Clock", **tools)
            limited = {"budgetUsd": 10**6, "requestsPerMinute": 10**8}
            if api.get("/team").is_success:  # the first release has no teams
                limited["teamId"] = team = make("/team", title="Bench")["id"]
                make("/budget", scope="team", subject=str(team), maxUsd=10**6)
            key, capped = (
                {"authorization": f"Bearer {make('/gateway/key', title='bench', **limits)['key']}"}
                for limits in ({}, limited)
            )
            server.ways = _ways(key) | {
                "budgeted": (CHAT, capped, {"model": "gpt"}),
                "agent": (f"/api/agent/{agent['id']}/chat", login, {}),
            }
            server.rows = lambda: api.get("/usage?status=ok").json()["count"]
            yield server


def turing_at(revision, scratch, provider, rivals):
    tree = tempfile.mkdtemp(dir=scratch)
    archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
    # Where the first release finds bubblewrap, its agents need `os.memfd_create`, which some builds
    # of Python lack. No case uses the sandbox, so it is given no program but `taskset`.
    programs = Path(tempfile.mkdtemp(dir=scratch))
    (programs / "taskset").symlink_to(shutil.which("taskset"))
    return turing(scratch, provider, rivals, tree=tree, PATH=str(programs))


@contextmanager
def turing_deployed(scratch, provider, rivals):
    """Two workers, on PostgreSQL and Redis, which share the load's core and are not counted."""
    with services.postgres() as database, services.redis(port := services.free_port()):
        stores = {"DATABASE_URL": database, "REDIS_URL": f"redis://127.0.0.1:{port}"}
        with turing(scratch, provider, rivals, workers=2, **stores) as server:
            yield server


@contextmanager
def floor(scratch, provider, rivals):
    command = [sys.executable, HERE / "floor.py", "{port}", provider.url, provider.tls_url]
    with serving(command, scratch, PYTHONPATH=str(ROOT), **provider.trust) as server:
        server.ways = _ways({}, for_tls={"x-tls": "true"})
        del server.ways["translated"], server.ways["translated on TLS"]
        yield server


@contextmanager
def litellm(scratch, provider, rivals, rust=False):
    models = {
        "gpt": {"model": "openai/gpt-4o-mini", "api_base": f"{provider.url}/v1"},
        "claude": {"model": "anthropic/claude-haiku-4-5", "api_base": provider.url},
        "claude-tls": {"model": "anthropic/claude-haiku-4-5", "api_base": provider.tls_url},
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
    env |= {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"} | provider.trust
    env |= {"LITELLM_RUST_FIRST": "true", "RUST_LOG": "error"} if rust else {}
    command = [rivals / "litellm/bin/litellm", "--config", "litellm.yaml"]
    with serving([*command, "--host", "127.0.0.1", "--port", "{port}"], scratch, **env) as server:
        key = {"authorization": f"Bearer {config['general_settings']['master_key']}"}
        ways, server.is_slow = _ways(key), not rust
        server.ways = {kind: way for kind, way in ways.items() if not rust or "messages" in kind}
        yield server


def litellm_rust(scratch, provider, rivals):
    return litellm(scratch, provider, rivals, rust=True)


@contextmanager
def portkey(scratch, provider, rivals):
    program = rivals / "portkey/node_modules/@portkey-ai/gateway/build/start-server.js"
    with serving(
        ["node", program, "--headless", "--port={port}"], scratch, **provider.trust
    ) as server:
        host, claude = "x-portkey-custom-host", "claude-haiku-4-5"
        key = {"authorization": "Bearer mock-key", host: f"{provider.url}/v1"}
        ways = _ways(key, "gpt-4o-mini", claude, claude, {host: f"{provider.tls_url}/v1"})
        for kind, (path, headers, fields) in ways.items():
            vendor = "openai" if kind == "chat" else "anthropic"
            server.ways[kind] = path, headers | {"x-portkey-provider": vendor}, fields
        yield server
