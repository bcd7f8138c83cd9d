"""The manual's example package, installed and called."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.support.calls import KEY
from tests.support.dialects import openai_chat

ROOT = Path(__file__).parents[2]
CALLER = """
import asyncio, json, sys
import django
django.setup()
from capabilities.target import Gate
from llm_instances import transport
from tests.support.calls import connect, request_for, run

async def ask(model, **fields):
    connection = connect("acme", model, sys.argv[1], **fields)
    request = request_for(connection, options={"seed": {"seed": 7}})
    reply = (await run(connection, request)).reply
    await transport.close()
    return reply.message.text, request.plan.verdicts[0].reason

asks = ask(""), ask("acme-mini"), ask("", gates={"seed": Gate(False)})
print(json.dumps([asyncio.run(each) for each in asks]))
"""


def install_example(folder):
    page = (ROOT / "docs/extending.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    project = tomllib.loads(blocks["toml"])["project"]
    module = project["name"].replace("-", "_")
    (folder / f"{module}.py").write_text(blocks["python"])
    info = folder / f"{module}-{project['version']}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    lines = []
    for group, entries in project["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))


def test_the_example_package_adds_a_vendor_and_a_gated_capability(tmp_path, provider):
    install_example(tmp_path)
    provider.default = openai_chat.says("Hi", stream=False)
    settings = {"DJANGO_SETTINGS_MODULE": "turing.settings", "TURING_DATA_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", CALLER, provider.url],
        cwd=ROOT,
        env=os.environ | settings | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    reasons = [None, "model_unsupported", "instance_gate_off"]
    assert json.loads(done.stdout) == [["Hi", reason] for reason in reasons]
    assert [body.get("seed") for body in provider.bodies] == [7, None, None]
    assert provider.requests[0].headers["authorization"] == f"Bearer {KEY}"
    openai_chat.check(provider.bodies[0])
