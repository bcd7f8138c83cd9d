import pytest

from tests.support.batch_host import BatchHost
from tests.support.datasets import make_dataset
from tests.support.live import make_agent, make_instance
from turing.core.jobs.runner import claim, perform
from turing.core.models import Job

PRICES = {"inputPerMillion": 2, "outputPerMillion": 10}


class Running:
    """A batch over REST, whose jobs run on the test's own thread."""

    def __init__(self, api, body):
        self.api = api
        made = api.post("/api/batch", json=body)
        assert made.status_code == 201, made.text
        self.id = made.json()["id"]
        self.url = f"/api/batch/{self.id}"

    def get(self, path=""):
        return self.api.get(self.url + path).json()

    def post(self, action):
        return self.api.post(f"{self.url}/{action}")

    def tick(self):
        """Each unfinished job gets one go, however long it asked to wait."""
        queued = Job.objects.filter(status="queued").order_by("created_at")
        for pk in list(queued.values_list("pk", flat=True)):
            Job.objects.filter(pk=pk).update(run_after=None)
            perform(claim(pk))
        return self.get()

    def finish(self):
        for _ in range(30):
            batch = self.tick()
            if not Job.objects.filter(finished_at=None).exists():
                return batch
        raise AssertionError(self.log)

    @property
    def log(self):
        return self.get("/log")["log"]

    @property
    def rows(self):
        return self.get("/result")["results"]

    @property
    def texts(self):
        return [row["text"] for row in self.rows]


@pytest.fixture
def host(provider):
    return BatchHost(provider)


@pytest.fixture
def batch_on(api, provider):
    def make(wire, prompts="abc", *, agent=None, instance=None, **fields):
        vendor = "openai" if wire.startswith("openai-") else wire
        options = {"vendor": vendor, "wire": wire, "prices_json": PRICES} | (instance or {})
        helper = make_agent(make_instance(url=provider.url, **options), **agent or {})
        dataset = make_dataset([f"<{text}>" for text in prompts])
        ids = {"agentId": str(helper.pk), "datasetId": str(dataset.pk)}
        return Running(api, ids | {"start": True} | fields)

    return make
