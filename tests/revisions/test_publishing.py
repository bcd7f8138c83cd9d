"""A draft never reaches a client, and an author cannot get round the rules."""

import httpx
import pytest
from django.contrib.auth.models import User
from django.utils.module_loading import autodiscover_modules

from agents.bulk.batches import actions
from agents.bulk.batches.models import Batch
from agents.bulk.evals import runs
from agents.bulk.evals.models import Eval
from agents.knowledge.models import KnowledgeBase
from agents.models import Agent
from agents.tools.mcp_servers.models import McpServer
from llm_instances.dependants import sole_users
from llm_instances.usage.models import UsageRecord
from tests.revisions.conftest import CLAUDE
from tests.support.chat import http_tool, instance_on
from tests.support.datasets import make_dataset
from tests.support.distillation import work
from turing.core.models import AuditEntry, Team, Token
from turing.dashboard.survey import survey
from turing.gateway.models import Key

CALL = CLAUDE.calls(("c", "lookup", {"q": "x"}), stream=False)


@pytest.fixture
def drafted(managed):
    agent = managed()
    edited = agent.edit(publishing="manual", systemPrompt="Draft")
    assert (edited["revision"], edited["publishedRevision"]) == (2, 1)
    return agent


def evaluation(agent, expected="Hello", **fields):
    cases = make_dataset([{"q": "Hi", "expected": expected}] * 2)
    graders = [{"type": "exact"}]
    return Eval.objects.create(
        title="Greets", agent_id=agent.pk, dataset=cases, graders=graders, **fields
    )


def test_only_its_authors_reach_a_draft(drafted, customer, client_for, make_user, live, ann):
    guest = make_user("author", "guest")
    guest.teams.set([Team.objects.create(title="Guests")])
    drafted.edit(openToAll=True)
    token = Token(user=User.objects.get(username="ann"), agent_ids=[drafted.pk]).mint()
    with httpx.Client(base_url=live, headers={"authorization": f"Bearer {token}"}) as limited:
        for client in (customer, client_for(guest), limited):
            assert drafted.answers(client) == (1, "One")
            for asked, status in (({"draft": True}, 403), ({"revision": 2}, 404)):
                assert drafted.chat(client, **asked).status_code == status
                assert client.post(f"{drafted.url}/voice", json=asked).status_code == status
            for path in ("plan?draft=true", "revision", "revision/2/diff"):
                assert client.get(f"{drafted.url}/{path}").status_code in (403, 404)
    assert "Draft" not in drafted.prompts
    assert drafted.answers() == (1, "One")
    assert drafted.answers(draft=True) == (2, "Draft")
    assert ["Draft" in ann.get(f"{drafted.url}/plan{q}").text for q in ("", "?draft=true")] == [
        False,
        True,
    ]
    assert drafted.chat(draft=True, revision=1).status_code == 400


def test_the_gateway_gets_the_published_revision_or_a_pinned_one(drafted, live):
    secret = (key := Key(title="App")).mint()
    key.agents.add(drafted.pk)

    def ask(**pin):
        body = {"model": "agent/helper", "messages": [{"role": "user", "content": "Hi"}]}
        headers = {"authorization": f"Bearer {secret}"} | {
            f"x-turing-{n}": v for n, v in pin.items()
        }
        return httpx.post(f"{live}/v1/chat/completions", json=body, headers=headers).status_code

    assert [ask(), ask(revision="2"), ask(revision="draft")] == [200, 404, 400]
    drafted.do("publish", 2)
    assert [ask(), ask(revision="1")] == [200, 200]
    assert drafted.prompts == ["One", "Draft", "One"]
    assert list(UsageRecord.objects.values_list("revision", flat=True)) == [1, 2, 1]


def test_publish_pin_roll_back_and_withdraw(drafted, customer):
    assert drafted.do("publish", 2).json()["publishedBy"] == "ann"
    assert drafted.answers(customer) == (2, "Draft")
    assert drafted.answers(customer, revision=1) == (1, "One")
    assert drafted.do("withdraw", 2).status_code == 409
    drafted.do("publish", 1)
    drafted.do("withdraw", 2)
    assert drafted.answers(customer) == (1, "One")
    assert drafted.chat(customer, revision=2).json()["code"] == "revision_closed"
    entries = AuditEntry.objects.filter(kind="agent", actor="ann").order_by("-id")[:3]
    assert [entry.after for entry in entries] == [
        {"withdrawnRevision": 2},
        {"publishedRevision": 1},
        {"publishedRevision": 2},
    ]


@pytest.mark.parametrize("publishing", ["automatic", "manual"])
def test_a_pin_is_no_way_round_a_later_guard(managed, provider, customer, publishing):
    tools = [str(http_tool(provider, name).pk) for name in ("lookup", "refund")]
    agent = managed(customToolIds=tools[:1], publishing=publishing)
    agent.chat()

    def pin_after(**change):
        agent.do("publish", agent.edit(**change)["revision"]).raise_for_status()
        return agent.chat(customer, revision=1).status_code

    assert pin_after(customToolIds=tools, approvalTools=["refund"]) == 200
    assert pin_after(approvalTools=["tool:lookup"]) == 409
    assert pin_after(approvalTools=[], redact=True) == 409
    assert pin_after(redact=False, customToolIds=[]) == (200 if publishing == "manual" else 409)


def test_a_turn_that_waited_keeps_its_revision_unless_the_tool_is_gone(
    managed, provider, servers, customer
):
    tool = http_tool(site := servers())
    agent = managed(customToolIds=[str(tool.pk)], approvalTools=["lookup"])

    def approved_after(**change):
        provider.answer(CALL)
        conversation = agent.chat(customer).json()["conversationId"]
        agent.edit(**change)
        decision = [{"callId": "c", "approved": True}]
        return agent.answers(customer, message="", conversationId=conversation, approvals=decision)

    assert (approved_after(systemPrompt="Two"), len(site.requests)) == ((1, "One"), 1)
    assert (approved_after(customToolIds=[], approvalTools=[]), len(site.requests)) == (
        (3, "Two"),
        1,
    )


def test_a_draft_does_not_change_who_approves_or_what_then_runs(
    managed, provider, servers, customer, ann, bo
):
    finance, own = Team.objects.create(title="Finance"), Team.objects.get(slug="default")
    finance.members.add(User.objects.get(username="bo"))
    guards = {"approvalTools": ["lookup"], "approvalTeamId": str(finance.pk)}
    agent = managed(customToolIds=[str(http_tool(servers()).pk)], publishing="manual", **guards)
    agent.edit(approvalTeamId=str(own.pk), systemPrompt="Draft")
    provider.answer(CALL)
    assert agent.chat(customer).json()["approvals"][0]["waitsFor"] == "Finance"
    assert ann.get("/api/approval").json()["results"] == []
    [waiting] = bo.get("/api/approval").json()["results"]
    bo.post(f"/api/approval/{waiting['id']}/approve").raise_for_status()
    work()
    assert agent.prompts == ["One", "One"]
    agent.do("publish", 2)
    assert Agent.objects.get().deciding_team == own


def test_jobs_keep_their_revision_and_only_an_eval_started_by_hand_gets_the_draft(drafted, ann):
    body = {"agentId": drafted.pk, "datasetId": str(make_dataset(["Hi"]).pk), "forceLoop": True}
    batch = ann.post("/api/batch", json=body | {"start": True, "nightlyAt": "03:00"}).json()
    actions.repeat(Batch.objects.get(), "tonight")
    run = runs.start(evaluation(drafted))
    drafted.do("publish", drafted.edit(systemPrompt="Later")["revision"])
    work()
    assert (batch["revision"], run.revision) == (1, 2)
    assert sorted(drafted.prompts) == ["Draft", "Draft", "One", "One"]
    assert set(UsageRecord.objects.values_list("source", "revision")) == {("batch", 1), ("eval", 2)}


def test_it_can_need_a_passing_eval_of_that_very_revision(drafted, provider):
    drafted.edit(requirePassingEval=True)
    assert "none has run revision 2" in drafted.do("publish", 2).json()["detail"]
    other = instance_on("anthropic", provider)
    runs.start(greets := evaluation(drafted), variants=[{"llmInstanceId": str(other.pk)}])
    work()
    assert drafted.do("publish", 2).status_code == 409  # that was a variant of it
    runs.start(greets)
    work()
    drafted.edit(systemPrompt="Untested")
    assert drafted.do("publish", 3).status_code == 409
    assert drafted.do("publish", 2).status_code == 200
    runs.start(greets)
    runs.start(evaluation(drafted, "Bye"))
    work()
    assert "did not pass" in drafted.do("publish", 3).json()["detail"]
    assert drafted.do("publish", 1).status_code == 200  # it was live when the rule came


def test_an_easy_eval_does_not_stand_in_for_a_real_one(drafted):
    drafted.edit(requirePassingEval=True)
    runs.start(evaluation(drafted, "Bye", min_pass_rate=0))
    work()
    assert "pass mark above 0" in drafted.do("publish", 2).json()["detail"]
    runs.start(real := evaluation(drafted))
    work()
    drafted.do("publish", 2).raise_for_status()
    drafted.edit(systemPrompt="Worse")
    runs.start(evaluation(drafted))
    work()
    assert "as revision 2 did" in drafted.do("publish", 3).json()["detail"]
    runs.start(real)
    work()
    assert drafted.do("publish", 3).status_code == 200


def test_the_list_of_agents_says_which_is_a_draft(drafted, admin_client):
    assert "Unpublished draft: all as asked" in admin_client.get("/admin/agents/agent/").text
    drafted.do("publish", 2)
    assert "Unpublished" not in admin_client.get("/admin/agents/agent/").text


def test_the_home_page_judges_what_clients_get(managed):
    def unmet():
        return [verdict.key for verdict in survey().summaries[0].unmet]

    agent = managed(publishing="manual", nativeCapabilities=[search := "anthropic-web-search"])
    agent.edit(nativeCapabilities=[fetch := "anthropic-web-fetch"])
    assert unmet() == [search]
    agent.do("publish", 2)
    assert unmet() == [fetch]
    agent.do("publish", 1)
    assert unmet() == [search]
    agent.instance.gates.create(key=search, enabled=True)
    assert unmet() == []


@pytest.mark.parametrize("read", ["", "/revision/4"])
def test_it_can_need_a_second_person_for_everyones_changes(drafted, bo, read):
    drafted.edit(requireSecondPerson=True)
    drafted.do("approve", 2)
    assert "changes by ann" in drafted.do("publish", 2).json()["detail"]
    drafted.edit(bo, temperature=1)
    assert [drafted.do("publish", 3, by).status_code for by in (None, bo)] == [409, 409]
    drafted.do("approve", 3, bo)
    assert drafted.do("publish", 3).status_code == 200

    drafted.edit(systemPrompt="Fine")
    bo.get(drafted.url + read)
    drafted.edit(systemPrompt="Slipped in")
    assert drafted.do("publish", 4, bo).json()["settings"]["systemPrompt"] == "Fine"
    assert drafted.do("restore", 2).json()["live"] is False
    assert [drafted.do("publish", number).status_code for number in (2, 5, 6)] == [409] * 3
    assert drafted.answers() == (4, "Fine")


@pytest.mark.parametrize("rule", ["requirePassingEval", "requireSecondPerson"])
def test_only_an_operator_lifts_a_rule(drafted, ann, api, rule):
    drafted.edit(**{rule: True})
    for change in (
        {rule: False},
        {"publishing": "automatic"},
        {rule: False, "publishing": "automatic"},
    ):
        assert ann.patch(drafted.url, json=change).status_code == 400
    assert drafted.answers() == (1, "One")
    drafted.edit(api, publishing="automatic", **{rule: False})
    assert drafted.answers() == (2, "Draft")


def test_what_the_published_revision_uses_cannot_be_deleted(managed, provider, api, client):
    tool, base = http_tool(provider), KnowledgeBase.objects.create(title="Manuals")
    server = McpServer.objects.create(title="Shop", url=provider.url)
    rows = {"customToolIds": tool, "knowledgeBaseIds": base, "mcpServerIds": server}
    agent = managed(publishing="manual", **{name: [str(row.pk)] for name, row in rows.items()})
    agent.edit(
        **{name: [] for name in rows}, llmInstanceIds=[str(instance_on("anthropic", provider).pk)]
    )
    used = {
        "custom-tool": tool,
        "knowledge-base": base,
        "mcp-server": server,
        "llm": agent.instance,
    }
    autodiscover_modules("dependants")
    assert [str(row) for find in sole_users for row in find(agent.instance)] == ["Helper"]
    client.force_login(User.objects.get(username="operator"))
    for name, row in used.items():
        assert api.delete(f"/api/{name}/{row.pk}").json()["dependants"] == ["the agent “Helper”"]
        page = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/delete/"
        assert "Helper" in client.post(page, {"post": "yes"}).text
    agent.do("publish", 2)
    assert {api.delete(f"/api/{name}/{row.pk}").status_code for name, row in used.items()} == {204}
    assert api.delete(agent.url).status_code == 204
