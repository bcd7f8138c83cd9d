"""Measure Turing beside its rivals, and print a table. `make bench` runs it."""

import argparse
import math
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import aiohttp
import uvloop

from tests.benchmarks.rivals import servers
from tests.benchmarks.rivals.load import Load, send
from tests.benchmarks.translation import Job

WHOLE = Load(8000, 16, stream=False, seconds=5)
BURST = Load(2500, 16, seconds=5)
PACED = Load(400, 200, paced=True, ramp=1)
SESSION = Load(400, 4, session=Job(tools=200, turns=500), seconds=3)
CASES = {
    "Unstreamed, Chat Completions": ("chat", WHOLE),
    "Unstreamed, Messages": ("messages", WHOLE),
    "Unstreamed, with a budget and a rate limit": ("budgeted", WHOLE),
    "Burst, Chat Completions": ("chat", BURST),
    "Burst, Messages": ("messages", BURST),
    "Burst, translated": ("translated", BURST),
    "Paced, Chat Completions": ("chat", PACED),
    "Paced, Messages": ("messages", PACED),
    "100 KB prompt, Messages": ("messages", replace(WHOLE, prompt_bytes=100_000, seconds=3)),
    "5 MB prompt, Messages": ("messages", Load(60, 2, False, prompt_bytes=5_000_000, seconds=3)),
    "200 tools and 500 turns, Messages": ("messages", SESSION),
    "200 tools and 500 turns, translated": ("translated", SESSION),
    "Agent turn, one tool round": ("agent", replace(BURST, requests=1200)),
}
# Each stream lasts four seconds, so by the ramp's end all of them are open.
OPEN = {
    f"First token p99, {n:,} streams (s)": Load(n, n, paced=True, ramp=3.5) for n in (1000, 2000)
}
CONTENDERS = {
    "Turing": servers.turing,
    "Turing, deployed": servers.turing_deployed,
    "LiteLLM": servers.litellm,
    "LiteLLM, Rust": servers.litellm_rust,
    "Portkey": servers.portkey,
    "Floor": servers.floor,
}


def measure(server, cases):
    sent = 0

    def run(kind, load):
        nonlocal sent
        path, headers, fields = server.ways[kind]
        waits = uvloop.run(send(server.url + path, headers, fields, load))
        sent += len(waits) * (2 if kind == "agent" else 1)
        return waits

    column = {"Start (s)": server.start_seconds, "Idle memory (MB)": server.megabytes()}
    for name, (kind, load) in CASES.items():
        if kind in server.ways and cases in name:
            run(kind, replace(load, requests=load.requests // 8, paced=False, seconds=2))
            before = server.cpu_seconds()
            count = len(run(kind, load))
            column[name] = (server.cpu_seconds() - before) * 1000 / count
            print(f"  {name}: {column[name]:.3g} ms over {count} requests", file=sys.stderr)
    # A server that 200 streams already saturate would take minutes over these.
    if column.get("Paced, Messages", 99) < 20:
        for name, load in OPEN.items():
            try:
                column[name] = statistics.quantiles(run("messages", load), n=100)[-1]
            except (aiohttp.ClientError, AssertionError, TimeoutError):
                column[name] = math.inf
                break
    if rows := getattr(server, "rows", None):
        assert rows() == sent, "a model call has no usage row"
    return column


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rivals", type=Path, help="The folder that install-rivals filled.")
    parser.add_argument("--cases", default="", help="Only the cases whose name holds this.")
    parser.add_argument("--only", default="", help="Only the contenders whose name holds this.")
    options = parser.parse_args()
    rivals = options.rivals and options.rivals.resolve()
    if rivals and [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("Portkey listens on every interface: run this with `make bench`.")
    os.sched_setaffinity(0, {servers.LOAD_CORE})
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    table = {}
    with tempfile.TemporaryDirectory() as folder, servers.mock(scratch := Path(folder)) as mock:
        for name, start in CONTENDERS.items():
            if options.only in name and (rivals or name.startswith(("Turing", "Floor"))):
                print(name, file=sys.stderr)
                with start(scratch, mock.url, rivals) as server:
                    table[name] = measure(server, options.cases)
        if rivals and options.only in "pydantic-ai":
            turn = [
                rivals / "pydantic-ai/bin/python",
                servers.HERE / "pydantic_ai_turn.py",
                mock.url,
            ]
            printed = subprocess.check_output(["taskset", "-c", str(servers.SERVER_CORE), *turn])
            table["pydantic-ai"] = {"Agent turn, one tool round": float(printed.split()[-1])}

    print(f"| CPU ms per request | {' | '.join(table)} |\n|---{'|--:' * len(table)}|")
    for row in (*CASES, *OPEN, "Idle memory (MB)", "Start (s)"):
        cells = [
            f"{column[row]:.3g}".replace("inf", "failed") if row in column else ""
            for column in table.values()
        ]
        if any(cells):
            print(f"| {row} | {' | '.join(cells)} |")


main()
