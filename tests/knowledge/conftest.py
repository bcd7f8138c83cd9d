import pytest

from tests.support.live import make_instance
from tests.support.provider import Answer
from turing.core.jobs.queue import due
from turing.core.jobs.runner import claim, perform

MEANINGS = [("ferry", "boat"), ("dog", "puppy"), ("tax", "levy")]


class Base:
    """A knowledge base, through REST."""

    def __init__(self, api, **fields):
        self.api = api
        response = api.post("/api/knowledge-base", json={"title": "Harbour"} | fields)
        assert response.status_code == 201, response.text
        self.id = response.json()["id"]
        self.url = f"/api/knowledge-base/{self.id}"

    def upload(self, name, data):
        return self.api.post(f"{self.url}/document", files={"file": (name, data)})

    def work(self):
        for job in due():
            perform(claim(job.pk))

    def add(self, name, data):
        document = self.upload(name, data).json()
        self.work()
        return self.api.get(f"{self.url}/document/{document['id']}").json()

    def documents(self):
        return self.api.get(f"{self.url}/document").json()["results"]

    def search(self, query, **fields):
        response = self.api.post(f"{self.url}/search", json={"query": query} | fields)
        assert response.status_code == 200, response.text
        return response.json()

    def titles(self, query):
        return [hit["title"] for hit in self.search(query)["results"]]


@pytest.fixture
def make_base(api):
    return lambda **fields: Base(api, **fields)


@pytest.fixture
def base(make_base):
    return make_base()


@pytest.fixture
def embedder(servers):
    """An OpenAI-shaped host that knows three pairs of synonyms."""

    def answer(seen):
        data = [
            {"index": i, "embedding": [0.1, *(sum(w in text for w in ws) for ws in MEANINGS)]}
            for i, text in enumerate(seen.json["input"])
        ]
        return Answer({"data": data, "usage": {"prompt_tokens": 1000 * len(data)}})

    server = servers()
    server.default = answer
    return server


@pytest.fixture
def instance(embedder, live):
    return make_instance("openai", embedder.url, model_name="text-embedding-3-small")


@pytest.fixture
def hybrid(make_base, instance):
    return make_base(embeddingInstanceId=str(instance.pk))
