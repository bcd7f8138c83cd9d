"""Measure Turing beside its rivals, and print a table. `make bench` runs it."""

import argparse
import math
import os
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import aiohttp
import uvloop

from tests.benchmarks.rivals import servers
from tests.benchmarks.rivals.load import Load, send
from tests.benchmarks.translation import Job

WHOLE = Load(8000, 16, stream=False, seconds=2)
BURST = Load(2500, 16, seconds=2)
PACED = Load(400, 200, paced=True, ramp=1)
SESSION = Load(500, 2, session=Job(tools=200, turns=500), seconds=math.inf)
CASES = {
    "Paced on TLS, Messages": ("messages on TLS", replace(PACED, timed=True)),
    "Paced on TLS, translated": ("translated on TLS", PACED),
    "Paced, Messages": ("messages", PACED),
    "Paced, Chat Completions": ("chat", PACED),
    "Unstreamed, Messages": ("messages", WHOLE),
    "Unstreamed, Chat Completions": ("chat", WHOLE),
    "Unstreamed, with a team, budgets and a rate limit": ("budgeted", WHOLE),
    "Burst, Messages": ("messages", BURST),
    "Burst, Chat Completions": ("chat", BURST),
    "Burst, translated": ("translated", BURST),
    "100 KB prompt, Messages": ("messages", replace(WHOLE, prompt_bytes=100_000)),
    "5 MB prompt, Messages": ("messages", Load(60, 2, False, prompt_bytes=5_000_000, seconds=2)),
    "Growing session, Messages": ("messages", SESSION),
    "Growing session, translated": ("translated", SESSION),
    "Agent turn, one tool round": ("agent", replace(BURST, requests=1200)),
}
DELAYS = {"Token delay on TLS, median (ms)": 50, "Token delay on TLS, p99 (ms)": 99}
# Each stream lasts four seconds, so by the ramp's end all of them are open.
OPEN = {
    f"First token p99, {n:,} streams (s)": Load(n, n, paced=True, ramp=3.5, patience=15)
    for n in (2000, 4000)
}
CONTENDERS = {
    "Turing": servers.turing,
    "Turing, deployed": servers.turing_deployed,
    "LiteLLM": servers.litellm,
    "LiteLLM, Rust": servers.litellm_rust,
    "Portkey": servers.portkey,
    "Floor": servers.floor,
}


def percentile(seconds, rank):
    return statistics.quantiles(seconds, n=100)[rank - 1]


def measure(server, cases):
    sent = 0

    def run(kind, load):
        nonlocal sent
        path, headers, fields = server.ways[kind]
        waits = uvloop.run(send(server.url + path, headers, fields, load))
        sent += len(waits.first_tokens) * (2 if kind == "agent" else 1)
        return waits

    def cpu(name, kind, load):
        if load.session and server.is_slow:
            load = replace(load, requests=load.requests // 20)
        run(kind, replace(load, requests=load.requests // 10, paced=False, seconds=1))
        before = server.cpu_seconds()
        waits = run(kind, load)
        rows = {name: (server.cpu_seconds() - before) * 1000 / len(waits.first_tokens)}
        if load.timed:
            rows |= {row: percentile(waits.tokens, rank) * 1000 for row, rank in DELAYS.items()}
        return rows

    def first_token(name, load):
        return {name: percentile(run("messages", load).first_tokens, 99)}

    def check_rows():
        # Of a case that failed, nobody knows how many calls were made.
        if hasattr(server, "rows") and math.inf not in column.values():
            assert server.rows() == sent, "a model call has no usage row"

    column = {"Start (s)": server.start_seconds, "Idle memory (MB)": server.megabytes()}
    for name, (kind, load) in CASES.items():
        if kind in server.ways and cases.search(name):
            column |= _tried(cpu, name, kind, load)
    check_rows()
    for name, load in OPEN.items():
        if cases.search(name) and not server.is_slow:
            column |= _tried(first_token, name, load)
            if column[name] == math.inf:
                break
    check_rows()
    return column


def _tried(case, name, *arguments):
    try:
        rows = case(name, *arguments)
    except (aiohttp.ClientError, AssertionError, TimeoutError) as error:
        print(f"  {name}: {error!r}", file=sys.stderr)
        return {name: math.inf}
    print(f"  {name}: {rows[name]:.3g}", file=sys.stderr)
    return rows


def _turing_first(contender):
    return not contender[0].startswith(("Turing", "At "))


def one_round(contenders, options):
    """Each contender's column, from servers started afresh."""
    table, rivals = {}, options.rivals
    with tempfile.TemporaryDirectory() as folder, servers.mock(scratch := Path(folder)) as mock:
        for name, start in sorted(contenders.items(), key=_turing_first):
            print(name, file=sys.stderr)
            with start(scratch, mock, rivals) as server:
                table[name] = measure(server, options.cases)
        if rivals and "pydantic-ai" in options.only and options.cases.search("Agent turn"):
            turn = [
                rivals / "pydantic-ai/bin/python",
                servers.HERE / "pydantic_ai_turn.py",
                mock.url,
            ]
            printed = subprocess.check_output(["taskset", "-c", str(servers.SERVER_CORE), *turn])
            table["pydantic-ai"] = {"Agent turn, one tool round": float(printed.split()[-1])}
    return table


def print_medians(rounds):
    names = list(rounds[0])
    print(f"| CPU ms per request | {' | '.join(names)} |\n|---{'|--:' * len(names)}|")
    for row in (*CASES, *DELAYS, *OPEN, "Idle memory (MB)", "Start (s)"):
        samples = ([table[name][row] for table in rounds if row in table[name]] for name in names)
        cells = [
            f"{statistics.median(each):.3g}".replace("inf", "failed") if each else ""
            for each in samples
        ]
        if any(cells):
            print(f"| {row} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rivals", type=Path, help="The folder that install-rivals filled.")
    add("--beside", nargs="+", default=[], help="Commits of Turing to measure too.")
    add("--cases", type=re.compile, default="", help="Only the rows that match this pattern.")
    add("--only", nargs="+", default=(names := [*CONTENDERS, "pydantic-ai"]), choices=names)
    add("--rounds", type=int, default=1, help="Measure this many times, and print the medians.")
    options = parser.parse_args()
    rivals = options.rivals = options.rivals and options.rivals.resolve()
    if rivals and [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("Portkey listens on every interface: run this with `make bench`.")
    os.sched_setaffinity(0, {servers.LOAD_CORE})
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    contenders = {
        name: start
        for name, start in CONTENDERS.items()
        if name in options.only and (rivals or name.startswith(("Turing", "Floor")))
    }
    earlier = {f"At {commit}": partial(servers.turing_at, commit) for commit in options.beside}
    print_medians([one_round(contenders | earlier, options) for _ in range(options.rounds)])


main()
