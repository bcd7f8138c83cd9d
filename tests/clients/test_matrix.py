"""Other people's clients, unchanged, on other vendors and on an agent.

Each program in programs/ asks two questions, runs a tool for each, and parses typed output.
"""

import json
import os
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from tests.support.chat import dialect, http_tool, instance_on
from tests.support.live import make_agent
from tests.support.provider import Answer

pytestmark = pytest.mark.heavy

PROGRAMS = Path(__file__).parent / "programs"
# By program: its environment, and the two wires that its own vendor does not speak.
CLIENTS = {
    "by_openai.py": ("python", "anthropic", "gemini"),
    "by_anthropic.py": ("python", "openai-responses", "gemini"),
    "by_google_genai.py": ("python", "anthropic", "openai-responses"),
    "by_langchain.py": ("python", "gemini", "bedrock-converse"),
    "by_pydantic_ai.py": ("python", "gemini", "bedrock-converse"),
    "by_openai_agents.py": ("openai-agents", "anthropic", "gemini"),
    "by_vercel.mjs": ("vercel", "anthropic", "gemini"),
}
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}
REPORTS = [{"city": "Lima", "degrees": 4}, {"city": "Quito", "degrees": 5}]


def forecast(wire, seen):
    """A model that knows only what its request holds."""
    model, text = dialect(wire), seen.data.decode()
    stream = bool(seen.json.get("stream")) or "stream" in seen.path
    city = "Quito" if "Quito?" in text else "Lima"
    found = re.findall(r"(\w+) has (\d) degrees", text)
    known = {name: {"city": name, "degrees": int(degrees)} for name, degrees in found}
    if city == "Quito" and "Lima" not in known:
        return model.says("I have lost the first turn.", stream=stream)
    if city not in known:
        calls = [(f"weather{city}", "get_weather", {"city": city})]
        if '"lookup"' in text:
            calls.insert(0, (f"lookup{city}", "lookup", {"q": city}))
        return model.calls(*calls, stream=stream)
    if '"lookup"' in text and f"{city} is in stock" not in text:
        return model.says("I have lost the agent's own result.", stream=stream)
    if final := re.search(r'"name": ?"(Report|final_result)"', json.dumps(_tools(seen.json))):
        return model.calls((f"report{city}", final[1], known[city]), stream=stream)
    has_schema = re.search(r'degrees\\?":\s*\{', text)
    return model.says(json.dumps(known[city]) if has_schema else "It is mild.", stream=stream)


def _tools(body):
    return body.get("tools") or body.get("toolConfig")


def run(program, environment, gateway, models, home):
    folder = Path(os.environ.get("TURING_TEST_CLIENTS", "")) / environment
    if not (os.environ.get("TURING_TEST_CLIENTS") and folder.is_dir()):
        pytest.skip(
            f"TURING_TEST_CLIENTS does not name a folder with {environment}: see .ci/clients"
        )
    command, source = [folder / "bin/python", PROGRAMS / program], None
    if program.endswith(".mjs"):
        # Read from stdin, its imports are looked up from the working directory.
        command = [
            shutil.which("node") or pytest.skip("node is not on PATH"),
            "--input-type=module",
            "-",
        ]
        source = (PROGRAMS / program).read_text()
    variables = NO_TELEMETRY | {"HOME": str(home), "PATH": os.environ["PATH"]}
    variables |= {"GATEWAY_URL": gateway.url, "OPENAI_BASE_URL": f"{gateway.url}/v1"}
    variables |= {"GATEWAY_KEY": gateway.secret, "OPENAI_API_KEY": gateway.secret}
    done = subprocess.run(
        [*command, *models], input=source, cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr[-3000:]}"
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("program", CLIENTS)
def test_a_client_runs_unchanged(gateway, servers, tmp_path, program):
    environment, *wires = CLIENTS[program]
    providers, site = {wire: servers() for wire in wires}, servers()
    site.default = lambda seen: Answer(f"{seen.json['q']} is in stock")
    instances = []
    for wire, provider in providers.items():
        provider.default = partial(forecast, wire)
        instances.append(instance_on(wire, provider))
    gateway.key.agents.add(agent := make_agent(instances[0], tools=[http_tool(site)]))
    models = [*(instance.slug for instance in instances), f"agent/{agent.slug}"]

    runs = run(program, environment, gateway, models, tmp_path)

    assert [*dict.fromkeys(each["model"] for each in runs)] == models
    for each in runs:
        assert (each["reports"], each["ran"]) == (REPORTS, ["Lima", "Quito"]), each
    ways = len(runs) // len(models)
    assert [body["q"] for body in site.bodies] == ["Lima", "Quito"] * ways
    for wire, provider in providers.items():
        for body in provider.bodies:
            dialect(wire).check(body)
