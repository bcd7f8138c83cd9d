import pytest

from tests.support.chat import dialect, instance_on

CLAUDE = dialect("anthropic")


class Managed:
    """An agent, as its authors reach it over REST."""

    def __init__(self, ann, provider, **fields):
        self.ann, self.provider = ann, provider
        self.instance = instance_on(
            "anthropic", provider, title="Claude", gates=fields.pop("gates", ())
        )
        body = {"title": "Helper", "systemPrompt": "One", "nativeCapabilities": []} | fields
        made = ann.post("/api/agent", json=body | {"llmInstanceIds": [str(self.instance.pk)]})
        assert made.status_code == 201, made.text
        self.pk = made.json()["id"]
        self.url = f"/api/agent/{self.pk}"

    def edit(self, by=None, **fields):
        return (by or self.ann).patch(self.url, json=fields).raise_for_status().json()

    def do(self, action, number, by=None):
        return (by or self.ann).post(f"{self.url}/revision/{number}/{action}")

    def chat(self, by=None, **fields):
        return (by or self.ann).post(f"{self.url}/chat", json={"message": "Hi"} | fields)

    def answers(self, by=None, **fields):
        """The revision that a reply names, and the prompt that the model got."""
        return self.chat(by, **fields).raise_for_status().json()["revision"], self.prompts[-1]

    @property
    def prompts(self):
        return [prompt_in(body) for body in self.provider.bodies]

    @property
    def history(self):
        listed = self.ann.get(f"{self.url}/revision").json()["results"]
        return [(r["number"], r["author"], r["settings"]["systemPrompt"]) for r in listed]


def prompt_in(body):
    system = body["system"]
    return system if isinstance(system, str) else system[0]["text"]


@pytest.fixture
def ann(client_for, make_user):
    return client_for(make_user("author", "ann"))


@pytest.fixture
def bo(client_for, make_user):
    return client_for(make_user("author", "bo"))


@pytest.fixture
def customer(client_for, make_user):
    return client_for(make_user("chat user"))


@pytest.fixture
def managed(ann, provider):
    provider.default = CLAUDE.says("Hello", stream=False)
    return lambda **fields: Managed(ann, provider, **fields)
