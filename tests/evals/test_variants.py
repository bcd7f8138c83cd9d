"""Variants that are revisions or prompts."""

import pytest

from agents.bulk.evals import runs
from agents.revisions import publishing, running
from llm_instances.usage.models import UsageRecord
from tests.evals.conftest import ROWS, finish, priced, says, work
from tests.support.live import make_agent


@pytest.fixture
def evaluation(make_eval, provider, api):
    """Of an agent whose live revision is wrong, and whose draft is right."""
    agent = make_agent(priced(provider), system_prompt="Lyon", publishing="manual")
    running.find(pk=agent.pk)
    api.patch(f"/api/agent/{agent.pk}", json={"systemPrompt": "Paris"}).raise_for_status()
    provider.default = lambda seen: says(seen.json["messages"][0]["content"])
    return make_eval(ROWS[:1], agent)


def trials(agent):
    return {r.number: [t.passed for t in publishing.trials(r)] for r in agent.revisions.all()}


def test_a_draft_passes_beside_the_live_revision_that_it_fixes(evaluation, api):
    run = runs.start(evaluation, variants=[{"revision": " Live"}, {"revision": "draft"}])
    path = f"/api/agent/{evaluation.agent_id}"
    api.patch(path, json={"publishing": "automatic", "systemPrompt": "Nice"}).raise_for_status()
    assert [result.answer for result in work(run).results.all()] == ["Lyon", "Paris"]
    assert run.passed and trials(evaluation.agent) == {1: [], 2: [True], 3: []}
    assert sorted(UsageRecord.objects.values_list("revision", flat=True)) == [1, 2]


def test_a_prompt_that_passes_vouches_for_no_revision(evaluation):
    run = finish(evaluation, variants=[{"prompt": "Paris", "revision": "1"}])
    assert run.passed and run.compared[0].label == "Revision 1, Prompt “Paris”"
    assert trials(evaluation.agent) == {1: [], 2: []}


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ({"revision": 9}, "no revision 9"),
        ({"revision": 0}, "numbered from 1"),
        ({"revision": "old"}, "a number, live or draft"),
        ({"prompt": "{{turing.nope}}"}, "turing.nope"),
    ],
)
def test_a_bad_variant_is_refused(evaluation, api, variant, cause):
    reply = api.patch(f"/api/eval/{evaluation.pk}", json={"variants": [variant]})
    assert reply.status_code == 400 and cause in reply.json()["detail"]
