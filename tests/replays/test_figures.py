"""Ratings, cost, errors and drops, by revision."""

from agents.models import Feedback, StoredFile
from tests.chat.test_attachments import PNG, attach
from tests.evals.conftest import PRICES
from tests.support.chat import Talk, dialect, instance_on
from tests.support.live import make_agent
from tests.support.provider import Answer


def test_each_revision_has_its_own_figures(api, provider):
    provider.default = dialect("anthropic").says("Hi", stream=False)
    agent = make_agent(instance_on("anthropic", provider, prices_json=PRICES))
    path, talk = f"/api/agent/{agent.pk}", Talk(api, agent)
    for rating in ("up", "down", "down"):
        Feedback.objects.create(turn_id=talk.say()["turnId"], rating=rating)
    api.patch(path, json={"nativeCapabilities": ["anthropic-web-search"]}).raise_for_status()
    talk.say()
    provider.answer(Answer({"error": {"message": "No."}}, 400))
    talk.say()

    new, old = api.get(f"{path}/figures").json()["results"]
    assert old == {
        "revision": 1,
        "ratedUp": 1,
        "ratedDown": 2,
        "turns": 3,
        "calls": 3,
        "failedCalls": 0,
        "callsWithDrops": 0,
        "dropped": {},
        "costUsd": 0.00006,
    }
    assert (new["failedCalls"], new["callsWithDrops"], new["costUsd"]) == (1, 2, 0.00002)
    assert new["dropped"] == {"anthropic-web-search": 2}


def test_a_drop_that_no_plan_foresaw_counts(api, provider):
    provider.default = dialect("anthropic").says("Hi", stream=False)
    talk = Talk(api, agent := make_agent(instance_on("anthropic", provider)))
    talk.say(attachments=attach("a.png", PNG))
    content = StoredFile.objects.get().content
    content.storage.delete(content.name)
    [lost] = talk.say()["degraded"]
    [figures] = api.get(f"/api/agent/{agent.pk}/figures").json()["results"]
    assert (figures["calls"], figures["callsWithDrops"]) == (2, 1)
    assert figures["dropped"] == {lost["key"]: 1}
