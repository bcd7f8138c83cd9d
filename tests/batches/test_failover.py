"""Every cause of failure, through every door: chat, a route, embeddings and a batch all agree."""

import time
from dataclasses import dataclass

import pytest
from django.contrib.auth.models import User

from llm_instances import failover
from llm_instances.budgets.models import Budget
from llm_instances.usage.models import UsageRecord
from llm_instances.wires.errors import Cause
from tests.batches.conftest import Running
from tests.support.chat import Talk, dialect, instance_on
from tests.support.datasets import make_dataset
from tests.support.gateway import make_route
from tests.support.live import make_agent
from tests.support.provider import Answer
from turing.core.http_client import pool

WIRE = "openai-responses"
NEXT, STOP = True, False


def refusal(status, message="No.", **error):
    return Answer({"error": {"message": message, **error}}, status)


def failed(code):
    """A Response that failed after HTTP 200."""
    return Answer({"id": "r", "status": "failed", "error": {"code": code, "message": "No."}})


def hang_up(seen):
    raise ConnectionResetError


def works(seen):
    if seen.path.endswith("/embeddings"):
        return Answer({"data": [{"index": 0, "embedding": [0.5]}]})
    return dialect(WIRE).says("Hi", stream=False)


# For each cause: whether the next instance is asked, and what the first may have answered.
TABLE = {
    Cause.BAD_REQUEST: (STOP, refusal(400), failed("invalid_image_url")),
    Cause.CONTEXT_OVERFLOW: (STOP, refusal(400, code="context_length_exceeded")),
    Cause.POLICY: (STOP, failed("bio_policy"), failed("data_residency_mismatch")),
    Cause.UNKNOWN: (STOP, failed("never_heard_of")),
    Cause.CREDENTIAL: (NEXT, refusal(401), refusal(403, "This key is suspended.")),
    Cause.NO_CREDIT: (NEXT, refusal(402), refusal(400, "Your credit balance is too low.")),
    Cause.MODEL_MISSING: (NEXT, refusal(404)),
    Cause.RATE_LIMIT: (NEXT, refusal(429)),
    Cause.TIMEOUT: (NEXT, refusal(504)),
    Cause.OUTAGE: (NEXT, hang_up, refusal(503)),  # in this order, the socket is a new one
    Cause.BAD_OUTPUT: (NEXT, failed("invalid_output")),
}


@dataclass
class Doors:
    """Each door makes one call, and returns whether it was answered and the causes that it gave."""

    api: object
    gateway: object
    agent: object
    model: str

    def chat(self):
        reply = Talk(self.api, self.agent).say()
        return reply.get("text") == "Hi", [each["cause"] for each in reply["fallbacks"]]

    def route(self, path="/responses", model=None):
        reply = self.gateway.post(path, {"model": model or self.model, "input": "Hello"})
        told = reply.headers.get("x-gateway-fallbacks", "").split(", ")
        return reply.status_code == 200, [each.partition("=")[2] for each in told if each]

    def agent_as_model(self):
        return self.route(model=f"agent/{self.agent.slug}")

    def embeddings(self):
        return self.route("/embeddings")

    def batch(self):
        ids = {"agentId": str(self.agent.pk), "datasetId": str(make_dataset(["Hello"]).pk)}
        batch = Running(self.api, ids | {"start": True, "forceLoop": True})
        return batch.finish()["succeeded"] == 1, self.recorded()

    def recorded(self):
        return [
            each["cause"] for each in self.api.get("/api/usage").json()["results"][0]["fallbacks"]
        ]

    def __iter__(self):
        return iter((self.chat, self.route, self.agent_as_model, self.embeddings, self.batch))


@pytest.fixture
def first(servers):
    return servers()


@pytest.fixture
def second(servers):
    server = servers()
    server.default = works
    return server


@pytest.fixture
def instances(first, second, monkeypatch):
    monkeypatch.setattr(failover, "FIRST_BACKOFF", 0.001)
    return instance_on(WIRE, first), instance_on(WIRE, second)


@pytest.fixture
def doors(api, gateway, instances):
    gateway.key.agents.add(agent := make_agent(*instances))
    return Doors(api, gateway, agent, make_route(*instances))


@pytest.mark.parametrize("cause", Cause)
def test_every_door_treats_a_cause_alike(doors, first, second, cause):
    moves_on, *answers = TABLE[cause]
    causes = [cause] * moves_on
    for first.default in answers:
        for door in doors:
            for forgotten in (first.requests, second.requests, failover._failures):
                forgotten.clear()
            assert (door(), doors.recorded()) == ((moves_on, causes), causes), door.__name__
            assert (len(first.requests), len(second.requests)) == (1, moves_on), door.__name__


def test_every_door_rests_an_instance_and_says_so(doors, first, monkeypatch):
    first.default = refusal(503)
    assert [doors.chat() for _ in range(3)] == [(True, ["outage"])] * 3
    assert [door() for door in doors] == [(True, ["resting"])] * 5
    assert len(first.requests) == 3

    first.default = works
    monkeypatch.setattr(failover, "REST_SECONDS", 0)
    assert doors.chat() == (True, [])


@pytest.mark.parametrize("period", ["minute", "month"])
def test_every_door_passes_over_a_full_instance(doors, instances, first, period):
    Budget.objects.create(scope="instance", subject=instances[0].pk, max_requests=0, period=period)
    assert [door() for door in doors] == [(True, ["instance_full"])] * 5
    assert first.requests == []


def test_the_callers_own_limit_stops_the_call(doors, second):
    Budget.objects.create(scope="install", max_requests=0)
    assert [doors.chat(), doors.route(), doors.embeddings()] == [(False, [])] * 3
    assert second.requests == []


@pytest.mark.parametrize("retries", [0, 2])
def test_a_dropped_request_is_sent_as_often_as_max_retries_says(doors, first, retries):
    first.default = hang_up
    alone = instance_on(WIRE, first, max_retries=retries)
    for path in ("/responses", "/embeddings"):
        first.requests.clear()
        assert (doors.route(path, alone.slug), len(first.requests)) == ((False, []), retries + 1)


def test_an_idle_socket_that_the_server_closes_costs_no_retry(doors, first, monkeypatch):
    monkeypatch.setattr(pool, "STALE_SOCKET_SECONDS", 60)  # however busy the machine is
    first.answer(works, hang_up, works)
    alone = instance_on(WIRE, first, max_retries=0)
    assert [doors.route(model=alone.slug) for _ in range(2)] == [(True, [])] * 2


def test_a_reused_socket_that_drops_after_some_work_gets_no_free_resend(doors, first):
    def work_then_hang_up(seen):
        time.sleep(1)
        hang_up(seen)

    first.answer(works, work_then_hang_up, works)
    alone = instance_on(WIRE, first, max_retries=0)
    assert [doors.route(model=alone.slug) for _ in range(2)] == [(True, []), (False, [])]
    assert len(first.requests) == 2


def test_a_retried_call_is_one_call_to_a_budget_and_the_ledger(doors, first):
    alone = instance_on(WIRE, first, max_retries=2)
    Budget.objects.create(scope="install", max_requests=2)
    for path in ("/responses", "/embeddings"):
        first.answer(refusal(503), refusal(429), works)
        assert doors.route(path, alone.slug) == (True, [])
    assert [row.status for row in UsageRecord.objects.all()] == ["ok", "ok"]


def test_a_job_waits_for_a_busy_instance_though_the_next_is_broken(doors, first, second):
    first.answer(Answer({"error": "Slow down."}, 429, headers={"retry-after": "0"}), works)
    second.default = refusal(401)
    assert doors.batch() == (True, [])


def test_the_admin_says_who_was_passed_over(doors, instances, first, client):
    first.default = refusal(402)
    doors.chat()
    client.force_login(User.objects.get(username="operator"))
    page = client.get(f"/admin/usage/usagerecord/{UsageRecord.objects.first().pk}/change/")
    assert f"{instances[0].title}: no credit" in page.text
