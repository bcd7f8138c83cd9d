"""A draft answers real turns again, and nothing happens in the world."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from agents.bulk.replays.models import Case, Replay
from agents.bulk.replays.sealed import acts_at_provider
from agents.models import Conversation, Memory, Turn
from agents.tools.mcp_servers.models import McpServer
from agents.tools.registry import executors
from capabilities.registry import registry
from llm_instances.budgets.models import Budget
from llm_instances.usage.models import UsageRecord
from tests.evals.conftest import PRICES
from tests.mcp_servers.conftest import host  # noqa: F401
from tests.mcp_servers.hosting import make_server
from tests.mcp_servers.test_oauth import connect, mail  # noqa: F401
from tests.support.chat import Talk, dialect, http_tool, instance_on
from tests.support.live import make_agent
from tests.support.provider import Answer
from turing.core.jobs.runner import claim, perform
from turing.core.models import AuditEntry
from turing.erasure import erase
from turing.jobs import delete_old_conversations

CLAUDE = dialect("anthropic")


def says(text):
    return CLAUDE.says(text, stream=False)


def calls(name, **arguments):
    return CLAUDE.calls(("c1", name, arguments), stream=False)


@pytest.fixture
def me(live, make_user):
    return make_user("author")


@pytest.fixture
def api(client_for, me):
    return client_for(me)


@pytest.fixture
def make(provider, live):
    provider.default = says("Old")

    def make(gates=(), **fields):
        instance = instance_on("anthropic", provider, gates=gates, prices_json=PRICES)
        return make_agent(instance, publishing="manual", **{"system_prompt": "Be old."} | fields)

    return make


def edit(api, agent, **fields):
    fields = fields or {"systemPrompt": "Be new."}
    api.patch(f"/api/agent/{agent.pk}", json=fields).raise_for_status()


def start(api, agent, **fields):
    reply = api.post("/api/replay", json={"agentId": str(agent.pk), **fields})
    assert reply.status_code == 202, reply.text
    return reply.json()


def finish(api, started):
    perform(claim(started["job"]["id"]))
    path = f"/api/replay/{started['id']}"
    return api.get(path).json(), api.get(f"{path}/case").json()["results"]


@pytest.fixture
def replay(api, provider):
    def replay(agent, *answers, **fields):
        edit(api, agent)
        provider.requests.clear()
        provider.answer(*answers).default = says("New")
        done, cases = finish(api, start(api, agent, **fields))
        assert done["job"]["error"] == ""
        return cases

    return replay


def test_the_cost_comes_first_and_the_draft_gets_each_turns_history(make, api, provider):
    talk = Talk(api, agent := make(system_prompt="Be old, {{turing.var.name}}."))
    talk.say("First", variables={"name": "Ann"})
    talk.say("Second")
    edit(api, agent, systemPrompt="Be new, {{turing.var.name}} and {{turing.user.username}}.")
    Talk(api, agent).say("A try of the draft", draft=True)
    provider.requests.clear()
    expected = api.get(f"/api/replay/estimate?agentId={agent.pk}").json()
    assert (expected["revision"], expected["turns"], provider.requests) == (2, 2, [])
    assert expected["costUsd"] > 0

    provider.default, started = says("New"), start(api, agent)
    edit(api, agent, systemPrompt="Edited while it waits.")
    done, (second, first) = finish(api, started)
    sent = json.dumps(max(provider.bodies, key=lambda body: len(body["messages"])))
    assert re.search(r'\\"Ann\\".*\\"author\\".*First.*Old.*Second', sent) and "Be new" in sent
    assert (first["question"], second["question"], first["outcome"]) == (
        "First",
        "Second",
        "changed",
    )
    sides = [(s["revision"], s["text"], s["costUsd"]) for s in (first["old"], first["new"])]
    assert sides == [(1, "Old", 0.00002), (2, "New", 0.00002)]
    assert done["summary"]["spentUsd"] == 0.00004
    assert [*UsageRecord.objects.filter(source="replay").values_list("revision")] == [(2,), (2,)]
    assert Turn.objects.count() == 3


@pytest.mark.parametrize(
    ("again", "why"),
    [
        ([("lookup", "a")], ""),
        ([("lookup", "b")], "lookup with other arguments"),
        ([("lookup", "a"), ("lookup", "a")], "lookup more often"),
        ([("refund", "a")], "refund, which the turn did not"),
    ],
)
def test_no_http_tool_is_called(make, api, provider, servers, replay, again, why):
    shop = servers().answer(Answer({"stock": 7}))
    agent = make(tools=[http_tool(shop), http_tool(shop, "refund")], approval_tools=["refund"])
    provider.answer(calls("lookup", q="a"))
    Talk(api, agent).say()
    [case] = replay(agent, *(calls(name, q=q) for name, q in again))

    assert len(shop.requests) == 1
    assert why in case["why"] and case["outcome"] == ("diverged" if why else "changed")
    assert case["new"]["toolCalls"][-1]["source"] == ("nowhere" if why else "record")
    # After a divergence nothing more is paid for.
    assert len(provider.requests) == len(again) + (not why)
    assert why or "stock" in str(CLAUDE.tool_results(provider.bodies[-1]))


@pytest.mark.parametrize(("number", "outcome"), [(1, "changed"), (2, "diverged")])
def test_no_mcp_tool_is_called(make, api, provider, replay, host, number, outcome):  # noqa: F811
    from mcp.server.mcpserver import MCPServer

    ordered = []

    def depot():
        server = MCPServer("depot")

        @server.tool()
        def order(number: int) -> str:
            ordered.append(number)
            return "Ordered"

        return server

    server, agent = McpServer.objects.create(title="Depot", url=host(depot).url), make()
    agent.mcp_servers.add(server)
    provider.answer(calls("order", number=1))
    Talk(api, agent).say()
    [case] = replay(agent, calls("order", number=number))
    assert (ordered, case["outcome"]) == ([1], outcome)


def test_nothing_is_written_to_memory(make, api, replay):
    agent = make(gates=["anthropic-memory"], picks=["anthropic-memory"])
    Talk(api, agent).say()
    [case] = replay(agent, calls("memory", command="create", path="/memories/a", file_text="x"))
    assert (case["outcome"], Memory.objects.count()) == ("diverged", 0)


def test_no_code_is_run(make, api, replay, monkeypatch):
    key, ran = "turing-code-interpreter", []
    [tool] = executors()[key].tools
    stand_in = replace(
        executors()[key], tools=(replace(tool, run=ran.append),), obstacle=lambda: None
    )
    monkeypatch.setitem(executors(), key, stand_in)
    Talk(api, agent := make(picks=[key])).say()
    [case] = replay(agent, calls(tool.spec.name, code="print(1)"))
    assert (case["outcome"], ran) == ("diverged", [])


def test_nobodys_own_login_is_used(make, api, me, provider, replay, mail):  # noqa: F811
    server, agent = make_server(url=mail.url, oauth="person"), make()
    agent.mcp_servers.add(server)
    connect(me, server)
    provider.answer(calls("whoami"))
    assert Talk(api, agent).say()["toolCalls"][0]["result"] == "ann"
    [case] = replay(agent)
    assert (case["outcome"], provider.requests) == ("diverged", [])
    assert "cannot log in as its person" in case["why"]


def test_only_lookups_may_run():
    tools = (tool for executor in executors().values() for tool in executor.tools)
    running = {key for key, found in executors().items() if any(t.read_only for t in found.tools)}
    assert running == {
        *("turing-date-time", "turing-dsl-search", "turing-web-search"),
        *("turing-tool-search", "anthropic-wait"),
    }
    assert not any(tool.read_only and tool.serial for tool in tools)
    withheld = {registry()[key].function for key in filter(acts_at_provider, registry())}
    assert withheld == {"remote_mcp", "hosted_shell", "realtime_voice"}


def test_a_lookup_that_the_turn_did_not_make_runs(make, api, replay):
    Talk(api, agent := make(picks=["turing-date-time"])).say()
    [case] = replay(agent, calls("get_current_time"))
    assert (case["outcome"], case["new"]["toolCalls"][0]["source"]) == ("changed", "tool")


def test_a_providers_remote_mcp_is_withheld_even_from_a_strict_agent(make, api, provider, replay):
    remote = {"serverUrl": f"{provider.url}/mcp", "serverLabel": "shop"}
    agent = make(gates={"anthropic-mcp": remote}, picks=["anthropic-mcp"], strict=True)
    use = {"type": "mcp_tool_use", "id": "m1", "name": "pay", "server_name": "shop", "input": {}}
    result = {"type": "mcp_tool_result", "tool_use_id": "m1", "is_error": False, "content": []}
    provider.answer(CLAUDE.reply(use, result, {"type": "text", "text": "Paid"}, stream=False))
    talk = Talk(api, agent)
    talk.say("Pay")
    talk.say("Thanks")
    assert "mcp_servers" in provider.bodies[-1]

    thanks, pay = replay(agent)
    assert (pay["outcome"], thanks["outcome"]) == ("diverged", "changed")
    assert pay["old"]["fired"] == ["anthropic-mcp"]
    assert "withheld in a replay" in thanks["new"]["degraded"][0]["message"]
    [request] = provider.requests
    assert b"mcp_" not in request.data


def _prefers_new(seen):
    first = re.search(r"<answer-a-\w+>\\n(\w+)", seen.data.decode())[1]
    return says(json.dumps({"reason": "Newer.", "verdict": "A" if first == "New" else "B"}))


@pytest.mark.parametrize(
    ("habit", "preference"),
    [(_prefers_new, "new"), (says('{"verdict": "a"}'), "tie"), (says("Both are nice."), "error")],
)
def test_a_winner_must_win_in_both_orders(make, api, replay, servers, habit, preference):
    bench = servers()
    bench.default = habit
    judge = instance_on("anthropic", bench, title="Judge", prices_json=PRICES)
    Talk(api, agent := make()).say()
    [case] = replay(agent, judgeId=str(judge.pk), criteria="Brevity")
    assert (case["preference"], case["judgeCostUsd"]) == (preference, 0.00004)
    assert [b"Brevity" in request.data for request in bench.requests] == [True, True]


def test_it_takes_and_shows_only_what_each_person_may_read(
    make, api, me, client_for, make_user, replay, client
):
    agent = make(review=True)
    Talk(client_for(make_user("chat user")), agent).say("Private")
    edit(api, agent)
    assert api.post("/api/replay", json={"agentId": str(agent.pk)}).status_code == 409

    me.groups.add(Group.objects.get(name="reviewer"))
    assert [case["question"] for case in replay(agent)] == ["Private"]
    entries = AuditEntry.objects.filter(action="read", actor="author").order_by("pk")
    assert [e.after["purpose"] for e in entries] == ["start a replay", "read a replay"]

    colleague, made = make_user("author", "colleague"), Replay.objects.get()
    assert client_for(colleague).get(f"/api/replay/{made.pk}/case").json()["results"] == []
    for user, sees in ((colleague, False), (me, True)):
        client.force_login(user)
        page = client.get(made.get_absolute_url()).text
        assert ("Private" in page, "that you may not read" in page) == (sees, not sees)


def test_a_budget_stops_it_and_it_resumes(make, api, provider):
    Talk(api, agent := make()).say()
    edit(api, agent)
    budget = Budget.objects.create(scope="agent", subject=str(agent.pk), max_requests=1)
    started = start(api, agent)
    done, [case] = finish(api, started)
    assert (done["job"]["status"], case["outcome"], len(provider.requests)) == (
        "failed",
        "pending",
        1,
    )
    budget.delete()
    api.post(f"/api/replay/{started['id']}/retry").raise_for_status()
    assert finish(api, started)[1][0]["outcome"] == "same"


def test_a_free_model_costs_nothing_and_is_not_unknown(make, api, replay):
    Talk(api, agent := make()).say()
    replay(agent)
    Case.objects.update(old_cost_usd=0, new_cost_usd=0)
    summary = api.get(f"/api/replay/{Replay.objects.get().pk}").json()["summary"]
    assert (summary["oldMeanCostUsd"], summary["newMeanCostUsd"]) == (0, 0)


def test_a_repeated_request_starts_one_replay(make, api):
    Talk(api, agent := make()).say()
    edit(api, agent)
    body, headers = {"agentId": str(agent.pk)}, {"idempotency-key": "once"}
    ids = {api.post("/api/replay", json=body, headers=headers).json()["id"] for _ in range(2)}
    assert len(ids) == Replay.objects.count() == 1


@pytest.mark.parametrize("way", ["erasure", "retention"])
def test_a_case_goes_with_its_turn(make, api, replay, settings, way):
    Talk(api, agent := make()).say("Secret", endUserId="ann")
    [case] = replay(agent, Answer({"error": {"message": "Refused: Secret"}}, 400))
    assert case["outcome"] == "failed" and "Refused" in case["why"]
    if way == "erasure":
        erase("ann")
        assert not UsageRecord.objects.filter(error__contains="Secret")
    else:
        settings.RETENTION_DAYS, then = 1, timezone.now() - timedelta(days=2)
        Conversation.objects.update(created_at=then)
        Turn.objects.update(created_at=then, lease_until=then)
        delete_old_conversations(None)
    assert not Case.objects.exists()
    assert api.get(f"/api/replay/{Replay.objects.get().pk}").json()["summary"]["cases"] == 0
