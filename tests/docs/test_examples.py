"""The manual's examples, run in a shell beside the live server. A mock plays the provider."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.db import connection

from agents.models import Agent
from tests.support.calls import KEY
from tests.support.dialects import anthropic

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def swapped(text, old, new):
    assert old in text
    return text.replace(old, new)


@pytest.fixture
def shell(live, tmp_path, provider):
    """Runs a script in which `turing` shares the server's database."""
    provider.default = lambda seen: anthropic.says("Not much.", stream=seen.json.get("stream"))
    name = connection.settings_dict["NAME"]
    url = urlsplit(os.environ.get("TURING_TEST_DATABASE_URL", ""))
    database = url._replace(path=f"/{name}").geturl() if url.scheme else f"sqlite:///{name}"
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "turing.settings",
        "DATABASE_URL": database,
        "PYTHONPATH": str(ROOT),
        "ANTHROPIC_API_KEY": KEY,
        "no_proxy": "127.0.0.1",
    }

    def run(script):
        turing = f'turing() {{ "{sys.executable}" -m turing.cli "$@"; }}\n'
        command = ["bash", "-eo", "pipefail", "-c", turing + script]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run


def test_the_rest_example_gets_an_answer_with_web_search(shell, live, provider, make_user):
    make_user("admin")
    [script] = blocks("rest.md", "sh")
    script = swapped(script, "http://127.0.0.1:8000", live)
    script = swapped(script, '"vendor":', f'"url": "{provider.url}", "vendor":')
    assert "Not much." in shell(script)
    [request] = provider.requests
    assert request.headers["x-api-key"] == KEY
    assert [(tool["name"], tool["max_uses"]) for tool in request.json["tools"]] == [
        ("web_search", 3)
    ]


def test_the_rest_error_is_as_shown(api):
    [shown] = blocks("rest.md", "json")
    assert api.post("/api/llm", json={"model_name": "any"}).json() == json.loads(shown)


def test_the_configuration_examples_print_what_is_shown(shell, tmp_path, provider, api):
    [file] = blocks("configuration.md", "yaml")
    mocked = swapped(file, "    vendor:", f"    url: {provider.url}/v1\n    vendor:")
    (tmp_path / "turing.yaml").write_text(mocked)
    lines = "".join(blocks("configuration.md", "console")).splitlines(keepends=True)
    script = "".join(line[2:] for line in lines if line.startswith("$ "))
    shown = "".join(line for line in lines if not line.startswith("$ "))
    assert shell(script) == swapped(shown, "https://api.anthropic.com", provider.url)

    reply = api.post(f"/api/agent/{Agent.objects.get().pk}/chat", json={"message": "News?"})
    assert "Not much." in reply.text
    assert provider.requests[0].headers["x-api-key"] == KEY
    assert [tool["name"] for tool in provider.bodies[0]["tools"]] == ["web_search"]
