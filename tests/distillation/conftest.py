import json

import pytest
from django.contrib.auth.models import User

from tests.support.distillation import Tuner, store, work
from tests.support.live import make_agent, make_instance


class Distilled:
    """A distillation, through REST."""

    def __init__(self, api, agent, **fields):
        self.api = api
        body = {"title": "Small helper", "agentId": str(agent.pk)} | fields
        response = api.post("/api/distillation", json=body)
        assert response.status_code == 201, response.text
        self.id = response.json()["id"]
        self.url = f"/api/distillation/{self.id}"
        self.page = f"/admin/distillation/distillation/{self.id}/"

    def get(self, path=""):
        return self.api.get(self.url + path).json()

    def post(self, path, **body):
        return self.api.post(self.url + path, json=body)

    def lines(self, side="train"):
        response = self.api.get(f"{self.url}/{side}")
        assert response.status_code == 200, response.text
        return [json.loads(line) for line in response.content.splitlines()]

    @property
    def left_out(self):
        return {row["reason"]: row["count"] for row in self.get()["leftOut"]}


@pytest.fixture
def operator(api):
    return User.objects.get(username="operator")


@pytest.fixture
def teacher(provider, live):
    return make_instance("openai-compatible", provider.url, title="Teacher")


@pytest.fixture
def agent(teacher):
    return make_agent(teacher, system_prompt="Be brief.")


@pytest.fixture
def distil(api):
    def make(agent, build=True, **fields):
        made = Distilled(api, agent, **fields)
        if build:
            work()
        return made

    return make


@pytest.fixture
def ready(agent, operator, distil):
    """18 examples to train on, and 2 held out."""
    for number in range(20):
        store(agent, operator, (f"What is {number} doubled?", str(2 * number)))
    return distil(agent)


@pytest.fixture
def tuner(servers, live):
    server = servers()
    server.default = tuner = Tuner()
    tuner.server = server
    tuner.instance = make_instance(
        "openai", server.url, title="Tuner", model_name="base-1", wire="openai-chat"
    )
    yield tuner
    assert tuner.faults == []
