"""An agent's guarded calls, decided by a team."""

import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.test import Client
from playwright.sync_api import expect

from agents.chat.transcript import DECLINED
from llm_instances.usage.models import UsageRecord
from tests.support.chat import dialect, http_tool, talk_on
from tests.support.distillation import work
from tests.support.live import log_in
from tests.support.provider import Answer
from turing.alerts.models import Channel, Delivery
from turing.core.models import AuditEntry, Job, Team

CLAUDE = dialect("anthropic")
REFUND = ("c", "refund", {"q": "order 7"})
SECRET = "My private reason"


@pytest.fixture
def desk(make_user, client_for, provider, servers):
    """Ann chats with an agent whose refunds Finance approves. She and Bo are both in Finance."""
    (shop := servers()).default = Answer("Refunded")
    ann, bo = make_user("chat user", "ann"), make_user("chat user", "bo")
    finance = Team.objects.create(title="Finance")
    finance.members.add(ann, bo)
    bo.teams.set([finance])
    guards = {"approval_tools": ["refund"], "approval_team": finance}
    talk = talk_on(
        client_for(ann), "anthropic", provider, tools=[http_tool(shop, "refund")], **guards
    )
    approver = client_for(bo)

    def script(*replies):
        calls = (CLAUDE.calls(*reply, stream=False) for reply in replies)
        provider.answer(*calls, CLAUDE.says("Done", stream=False))

    def waiting():
        return [
            f"/api/approval/{row['id']}" for row in approver.get("/api/approval").json()["results"]
        ]

    def stored():
        return talk.api.get(f"/api/conversation/{talk.conversation_id}").json()

    return SimpleNamespace(**locals())


@pytest.mark.parametrize(("verb", "result"), [("approve", "Refunded"), ("decline", DECLINED)])
def test_a_member_decides_and_the_turn_goes_on_at_the_callers_cost(desk, verb, result):
    desk.script([REFUND])
    [needed] = desk.talk.say(SECRET, endUserId="e1", tags=["q3"])["approvals"]
    listed = desk.approver.get("/api/approval")
    [row] = listed.json()["results"]
    assert (needed["waitsFor"], SECRET in listed.text) == ("Finance", False)
    assert (row["name"], row["arguments"], row["username"]) == ("refund", REFUND[2], "ann")
    assert desk.approver.get(f"/api/conversation/{desk.talk.conversation_id}").status_code == 404

    [url] = desk.waiting()
    assert desk.approver.post(f"{url}/{verb}").json()["approved"] == (verb == "approve")
    assert desk.approver.post(f"{url}/approve").status_code == 404
    work()
    reply = desk.stored()["turns"][0]["reply"]
    assert (reply["toolCalls"][0]["result"], reply["text"]) == (result, "Done")
    assert len(desk.shop.requests) == (verb == "approve")
    first, second = UsageRecord.objects.values_list("user_id", "end_user_id", "team_id", "tags")
    assert first == second
    entry = AuditEntry.objects.get(kind="approval")
    assert (entry.actor, entry.after) == ("bo", {"decision": f"{verb}d"})


def test_nobody_else_can_decide(desk, make_user, client_for):
    desk.script([REFUND])
    desk.talk.say()
    [url] = desk.waiting()
    own = desk.talk.say("", approvals=[{"callId": "c", "approved": True}])
    assert (own["code"], desk.talk.api.post(f"{url}/approve").status_code) == (
        "not_an_approver",
        403,
    )
    assert desk.talk.say("", retry=True)["finishReason"] == "approval"
    for role, status in [("chat user", 404), ("operator", 404), ("admin", 403)]:
        assert client_for(make_user(role)).post(f"{url}/approve").status_code == status
    (browser := Client()).force_login(desk.ann)
    page = browser.post("/approvals", {"approve": url.rpartition("/")[2]}, follow=True)
    assert "This call is your own" in page.text
    work()
    assert (desk.waiting(), desk.shop.requests) == ([url], [])


def test_each_call_needs_its_own_decision_even_under_an_id_that_was_approved(desk):
    desk.script([REFUND, ("d", "refund", {"q": "order 8"})], [("c", "refund", {"q": "all"})])
    desk.talk.say()
    first, second = desk.waiting()
    desk.approver.post(f"{first}/approve")
    work()
    assert ([call["callId"] for call in desk.stored()["approvals"]], desk.shop.requests) == (
        ["d"],
        [],
    )
    desk.approver.post(f"{second}/decline")
    work()
    assert desk.talk.say("", retry=True)["finishReason"] == "approval"
    assert (desk.shop.bodies, len(desk.waiting())) == ([REFUND[2]], 1)


def test_an_approval_does_not_run_another_tool_that_took_the_name(desk):
    renamed, heir = desk.talk.agent.custom_tools.get(), http_tool(desk.shop, "close", "/close")
    desk.talk.agent.custom_tools.add(heir)
    desk.script([REFUND])
    desk.talk.say()
    renamed.name, heir.name = "repay", "refund"
    renamed.save()
    heir.save()
    desk.approver.post(f"{desk.waiting()[0]}/approve")
    work()
    [call] = desk.stored()["turns"][0]["reply"]["toolCalls"]
    assert ("another tool took the name" in call["result"], desk.shop.requests) == (True, [])


def test_the_team_gets_one_alert_with_nothing_of_the_conversation(desk):
    Channel.objects.create(title="Ops", kind="slack", slack_url=desk.shop.url)
    desk.script([REFUND])
    desk.talk.say(SECRET, endUserId="guest")
    desk.talk.say("", retry=True, endUserId="guest")
    [alert] = Delivery.objects.values_list("alert", flat=True)
    assert (alert["type"], alert["url"].endswith("/approvals")) == ("approval.requested", True)
    assert "“Finance”" in alert["cause"]
    assert not re.search(rf"order 7|{SECRET}|guest|\bann\b", str(alert))


def test_another_message_withdraws_the_call(desk):
    desk.script([REFUND])
    desk.talk.say()
    [url] = desk.waiting()
    desk.talk.say("Never mind")
    assert (desk.waiting(), desk.approver.post(f"{url}/approve").status_code) == ([], 404)
    assert desk.talk.api.delete(f"/api/conversation/{desk.talk.conversation_id}").is_success


def test_no_call_runs_for_someone_who_has_left(desk):
    desk.script([REFUND])
    desk.talk.say()
    desk.ann.is_active = False
    desk.ann.save()
    desk.approver.post(f"{desk.waiting()[0]}/approve")
    work()
    assert ("no longer chat" in Job.objects.get().error, desk.shop.requests) == (True, [])


def test_a_turn_that_cannot_go_on_says_why_and_keeps_its_approval(desk):
    desk.script([REFUND])
    desk.talk.say()
    [instance] = desk.talk.agent.bound_instances()
    instance.enabled = False
    instance.save()
    desk.approver.post(f"{desk.waiting()[0]}/approve")
    work()
    assert desk.stored()["turns"][0]["reply"]["error"]["code"] == "no_instance"
    instance.enabled = True
    instance.save()
    assert (desk.talk.say("", retry=True)["text"], len(desk.shop.requests)) == ("Done", 1)


def test_an_author_names_any_team(desk, make_user, client_for):
    author, url = make_user("author"), f"/api/agent/{desk.talk.agent.pk}"
    author.teams.set([desk.talk.agent.team])
    for team in (None, str(desk.finance.pk)):
        assert (
            client_for(author).patch(url, json={"approvalTeamId": team}).json()["approvalTeamId"]
            == team
        )
    (browser := Client()).force_login(author)
    assert (
        f'value="{desk.finance.pk}" selected'
        in browser.get(desk.talk.agent.get_absolute_url()).text
    )


@pytest.mark.parametrize("reload", [False, True])
def test_the_playground_waits_and_picks_up_the_result(desk, page, live, provider, reload):
    provider.answer(CLAUDE.calls(REFUND, stream=True), CLAUDE.says("Done", stream=False))
    log_in(page, desk.ann)
    page.goto(f"/admin/agents/agent/{desk.talk.agent.pk}/playground/")
    page.fill("#message", SECRET)
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#log")).to_contain_text("refund waits for the team “Finance”")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    if reload:
        page.reload()
        expect(page.locator("#log")).to_contain_text("waits for the team")

    with page.context.browser.new_context(base_url=live) as context:
        log_in(other := context.new_page(), desk.bo)
        other.get_by_role("link", name="Approvals").click()
        expect(other.locator(".a-approval")).to_contain_text("order 7")
        other.get_by_role("button", name="Approve").click()
        expect(other.get_by_text("Nothing waits for you")).to_be_visible()
    with ThreadPoolExecutor(1) as worker:  # a job needs a thread without the browser's loop
        worker.submit(work).result()
    expect(page.locator("#log")).to_contain_text("Done")
    expect(page.locator("#log")).not_to_contain_text("waits for")
