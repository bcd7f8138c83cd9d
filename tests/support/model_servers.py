"""Real model servers on loopback, with the tiny model that `.ci/models` makes."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

MODEL = "smollm2"


@dataclass(frozen=True)
class ModelServer:
    url: str
    model: str = MODEL


@pytest.fixture(scope="session")
def ollama_server(tmp_path_factory):
    folder, port = _models_for("ollama"), _free_port()
    home = tmp_path_factory.mktemp("ollama")
    env = {
        "HOME": str(home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(folder / "ollama"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
    }
    with _serving(["ollama", "serve"], port, "/api/version", home, env) as server:
        yield server


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    folder, port = _models_for("llama-server"), _free_port()
    command = [
        *("llama-server", "--model", folder / f"{MODEL}.gguf", "--alias", MODEL),
        *("--host", "127.0.0.1", "--port", str(port), "--jinja", "--chat-template", "chatml"),
        *("--ctx-size", "4096", "--parallel", "1", "--threads", "1"),
    ]
    with _serving(command, port, "/health", tmp_path_factory.mktemp("llama"), {}) as server:
        yield server


@pytest.fixture
def llama_embedder(tmp_path):
    """It refuses a text of over 64 tokens."""
    folder, port = _models_for("llama-server"), _free_port()
    command = [
        *("llama-server", "--model", folder / f"{MODEL}.gguf", "--port", str(port)),
        *("--host", "127.0.0.1", "--embeddings", "--pooling", "mean", "--ctx-size", "64"),
        *("--batch-size", "64", "--ubatch-size", "64", "--parallel", "1", "--threads", "1"),
    ]
    with _serving(command, port, "/health", tmp_path, {}) as server:
        yield server


def _models_for(program):
    if not (folder := os.environ.get("TURING_TEST_MODELS")):
        pytest.skip("TURING_TEST_MODELS does not name the folder that .ci/models filled")
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    return Path(folder).resolve()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _serving(command, port, health, scratch, env):
    url, log = f"http://127.0.0.1:{port}", scratch / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=os.environ | env, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not _answers(url + health):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield ModelServer(url)
        finally:
            process.terminate()


def _answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False
