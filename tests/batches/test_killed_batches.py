"""Real processes, killed midway through the loop and between a submission and its saving."""

import json
import os
import signal

import pytest

from tests.deployment.conftest import postgres, turing  # noqa: F401
from tests.support import services
from tests.support.instant import Instant
from tests.support.provider import Answer

SET_UP = """
from tests.support.datasets import make_dataset
from tests.support.live import make_agent, make_instance
print(make_dataset([f"<{{n}}>" for n in range(1, {rows} + 1)]).pk)
print(make_agent(make_instance("openai-compatible", "{instant}")).pk)
print(make_agent(make_instance("{vendor}", "{host}")).pk)
"""
CONCURRENCY = 32


class Both:
    """The same rows as two batches, each of which gets stuck where a kill hurts most."""

    def __init__(self, deployment, provider, host, vendor, rows):
        self.turing, self.api, self.host, self.rows = deployment, deployment.api, host, rows
        self.instant = Instant(stall_after=rows // 2)
        host.on_create = lambda answer: Answer((600, answer.body))
        code = SET_UP.format(rows=rows, instant=self.instant.url, vendor=vendor, host=provider.url)
        dataset, *agents = deployment.python(code).split()
        body = {"datasetId": dataset, "start": True, "concurrency": CONCURRENCY}
        made = [self.api.post("/api/batch", json=body | {"agentId": agent}) for agent in agents]
        self.urls = [f"/api/batch/{response.json()['id']}" for response in made]

    def stuck(self):
        stalled = self.instant.stall_after + CONCURRENCY
        self.turing.wait_for(lambda: self.instant.calls >= stalled and self.host.batches)
        self.instant.stall_after = None

    def finish(self):
        for url, way in zip(self.urls, ("loop", "provider"), strict=True):
            self.turing.wait_for(lambda url=url: self.api.get(url).json()["job"]["finishedAt"])
            batch = self.api.get(url).json()
            assert (batch["way"], batch["succeeded"], batch["failed"]) == (way, self.rows, 0)
            lines = map(json.loads, self.api.get(f"{url}/export?format=jsonl").text.splitlines())
            assert [line["text"] for line in lines] == [f"{n + 1}!" for n in range(self.rows)]
        assert len(self.host.batches) == 1
        assert self.api.get(f"/api/usage?agentId={batch['agentId']}").json()["count"] == self.rows
        # Only the calls in flight, and the answers of the last moment, are made again.
        assert self.instant.calls < 1.4 * self.rows
        self.instant.close()


@pytest.mark.timeout(400)
def test_batches_outlive_their_celery_workers_and_redis(turing, postgres, provider, host):  # noqa: F811
    port = services.free_port()
    turing.env["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
    with services.redis(port) as redis:
        workers = [turing.start("worker"), turing.start("worker")]
        turing.up()
        turing.start("beat")
        both = Both(turing, provider, host, "anthropic", 10_000)
        both.stuck()
        for worker in workers:
            os.killpg(worker.pid, signal.SIGKILL)
        redis.kill()
    with services.redis(port):
        turing.start("worker"), turing.start("worker")
        both.finish()


@pytest.mark.timeout(400)
def test_batches_outlive_a_restart(turing, provider, host):  # noqa: F811
    turing.env["TURING_JOB_CONCURRENCY"] = "4"
    server = turing.up()
    both = Both(turing, provider, host, "openai", 2_000)
    both.stuck()
    server.kill()
    turing.up()
    both.finish()
