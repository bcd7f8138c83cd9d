"""Memory, threads and connections under clients that dawdle and hang up. Linux only.

python -m tests.benchmarks.soak --minutes 10
"""

import argparse
import asyncio
import json
import os
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.benchmarks.install import install

HABITS = ("reads all", "leaves midway", "reads slowly", "sends slowly", "leaves mid-body")


def request(turing, dice, paced):
    text = "PACED" if paced else "Hello"
    body = {"stream": True, "max_tokens": 500, "messages": [{"role": "user", "content": text}]}
    path, login, body = dice.choice(
        [
            ("/v1/chat/completions", turing.key, body | {"model": "gpt"}),
            ("/v1/chat/completions", turing.key, body | {"model": "claude"}),
            ("/v1/messages", turing.key, body | {"model": "claude"}),
            (f"/api/agent/{turing.agent}/chat", turing.login, {"message": text, "stream": True}),
            ("/api/token", turing.login, {"title": "Soak"}),
        ]
    )
    data = json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: {login['authorization']}\r\n"
        f"content-type: application/json\r\ncontent-length: {len(data)}\r\n"
        "connection: close\r\n\r\n"
    )
    return head.encode(), data


async def visit(turing, dice):
    habit = dice.choice(HABITS)
    head, data = request(turing, dice, paced=habit == "leaves midway")
    port = int(turing.server.url.rpartition(":")[2])
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2048)
    try:
        writer.write(head + data[:10])
        if habit in ("sends slowly", "leaves mid-body"):
            await asyncio.sleep(dice.uniform(0, 3))
        if habit == "leaves mid-body":
            return habit, "-"
        writer.write(data[10:])
        status = (await reader.readline()).split()[1].decode()
        if habit == "leaves midway":
            await asyncio.sleep(dice.uniform(0, 1))
        else:
            while await reader.read(2048):
                if habit == "reads slowly":
                    await asyncio.sleep(0.3)
        return habit, status
    finally:
        writer.transport.abort()


def measure(server):
    process, opened = Path(f"/proc/{server.process.pid}"), []
    for descriptor in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            opened.append(os.readlink(descriptor))
    sockets = sum(name.startswith("socket:") for name in opened)
    threads = len(os.listdir(process / "task"))
    return f"{server.megabytes():6.1f} {threads:7} {sockets:7} {len(opened) - sockets:5}"


async def soak(turing, minutes, clients):
    outcomes, end = Counter(), time.monotonic() + minutes * 60

    async def client(seed):
        dice = random.Random(seed)
        while time.monotonic() < end:
            outcomes[await visit(turing, dice)] += 1
            await asyncio.sleep(dice.uniform(0, 1))

    print("minute requests     MB threads sockets files")
    load = asyncio.gather(*map(client, range(clients)))
    for step in range(1, 11):
        await asyncio.sleep(minutes * 6)
        print(f"{minutes * step / 10:6g} {outcomes.total():8} {measure(turing.server)}", flush=True)
    await load
    await asyncio.sleep(5)
    print(f" after {outcomes.total():8} {measure(turing.server)}")
    for (habit, status), count in sorted(outcomes.items()):
        print(f"{habit}: {count} with status {status}")
    print("Errors in the log:", turing.log.read_text().count(" ERROR "))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--clients", type=int, default=16)
    with install() as running:
        asyncio.run(soak(running, **vars(parser.parse_args())))
