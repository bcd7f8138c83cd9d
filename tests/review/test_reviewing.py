"""Who reads what, how they find it, and what is left afterwards."""

import base64
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone

from agents.models import Agent, Conversation, Feedback, SearchEntry, Turn
from agents.review import index
from agents.review.access import open_turn, readable_turns
from tests.support.chat import Talk, dialect, http_tool
from tests.support.provider import Answer
from turing.core.models import AuditEntry, Team
from turing.core.problems import Problem
from turing.jobs import delete_old_conversations


def change(api, agent, **fields):
    api.patch(f"/api/agent/{agent.pk}", json=fields).raise_for_status()


def readings():
    return list(AuditEntry.objects.filter(action="read").order_by("id"))


@pytest.mark.parametrize("stream", [False, True])
def test_review_covers_what_began_since_it_was_last_switched_on(
    agent, api, chatter, reviewer, stream
):
    def say(talk):
        reviewed = talk.say()["reviewed"]
        assert not stream or talk.events[0]["reviewed"] is reviewed
        assert (
            chatter.get(f"/api/conversation/{talk.conversation_id}").json()["reviewed"] is reviewed
        )
        opened = reviewer.get(f"/api/review/{talk.conversation_id}")
        assert opened.status_code == (200 if reviewed else 404)
        return reviewed

    first, between, last = (Talk(chatter, agent, stream) for _ in range(3))
    assert say(first)
    change(api, agent, systemPrompt="Be brief.", review=True)
    assert say(first)
    Agent.objects.update(publishing="manual")
    change(api, agent, review=False)
    assert [say(first), say(between)] == [False, False]
    assert not SearchEntry.objects.filter(conversation=between.conversation_id).exists()
    change(api, agent, review=True)  # live at once, though the agent is published by hand
    assert [say(first), say(between), say(last)] == [False, False, True]
    assert reviewer.finds() == reviewer.finds(q="refund") == [last.conversation_id]
    assert chatter.get("/api/agent/available").json()["results"][0]["review"] is True


def test_it_is_off_unless_asked_for_and_is_no_revision(agent, api):
    body = {"title": "New", "llmInstanceIds": [str(agent.bound_instances()[0].pk)]}
    made = Agent.objects.get(pk=api.post("/api/agent", json=body).json()["id"])
    before = list(made.revisions.values_list("number", "value"))
    assert (made.review, made.review_id) == (False, None)
    change(api, made, review=True)
    assert list(made.revisions.values_list("number", "value")) == before
    assert AuditEntry.objects.filter(kind="agent").first().after == {"review": True}


def test_an_old_copy_of_an_agent_cannot_reopen_what_was_closed(agent, api, chatter, reviewer):
    Talk(chatter, agent).say()
    change(api, agent, review=False)
    agent.save()
    assert reviewer.finds() == []


def test_only_the_agents_team_reviews_and_a_move_closes_the_past(
    agent, api, client_for, make_user, reviewer
):
    red, guest, theirs = (
        Team.objects.create(title="Red"),
        make_user("chat user"),
        make_user("reviewer", "r"),
    )
    red.members.add(guest, theirs)
    theirs = client_for(theirs)
    change(api, agent, openToAll=True)
    said = Talk(client_for(guest), agent).say()
    url = f"/api/review/{said['conversationId']}"

    assert said["reviewed"]
    assert [each.get(url).status_code for each in (reviewer, theirs, api)] == [200, 404, 403]
    change(api, agent, teamId=str(red.pk))
    assert [each.get(url).status_code for each in (reviewer, theirs)] == [404, 404]
    url = f"/api/review/{Talk(client_for(guest), agent).say()['conversationId']}"
    assert [each.get(url).status_code for each in (reviewer, theirs)] == [404, 200]
    api.delete(f"/api/agent/{agent.pk}").raise_for_status()
    assert theirs.get(url).status_code == 404


def test_each_filter_finds_its_conversation(agent, api, chatter, reviewer, provider, servers):
    def begin(message):
        return Talk(chatter, agent).say(message)["conversationId"]

    plain = begin("Where are my Café vouchers? 退款")
    assert reviewer.finds(rating="down") == []
    rated = {"rating": "down", "comment": "Rude"}
    chatter.post(f"/api/conversation/{plain}/feedback", json=rated).raise_for_status()

    (shop := servers()).default = Answer({"error": "Meltdown"}, 500)
    change(api, agent, customToolIds=[str(http_tool(shop).pk)])
    provider.answer(dialect("anthropic").calls(("c", "lookup", {"q": "Ångström"}), stream=False))
    tool = begin("Look it up")
    provider.answer(Answer({"error": {"message": "Gremlins"}}, 400))
    failed = Talk(chatter, agent)
    code = failed.say("A\0B")["code"]
    change(api, agent, nativeCapabilities=["anthropic-web-search"])
    dropped = begin("Search")
    failing = failed.conversation_id
    tomorrow = (timezone.now() + timedelta(days=1)).isoformat()

    for filters, expected in [
        ({"q": "VOUCHER cafe"}, [plain]),
        ({"q": "退款"}, [plain]),
        ({"q": 'rude" OR *'}, [plain]),
        ({"q": "fortnight"}, [dropped, tool, plain]),
        ({"q": "gremlins"}, [failing]),
        ({"q": "vouchers gremlins"}, []),
        ({"q": "angstrom meltdown"}, [tool]),
        ({"rating": "down"}, [plain]),
        ({"rating": "up"}, []),
        ({"revision": 2}, [failing, tool]),
        ({"tool": "lookup"}, [tool]),
        ({"tool": "true"}, [tool]),
        ({"error": "true"}, [failing, tool]),
        ({"error": "false"}, [dropped, plain]),
        ({"error": code}, [failing]),
        ({"error": "tool_failed"}, [tool]),
        ({"dropped": "anthropic-web-search"}, [dropped]),
        ({"dropped": "true", "revision": 1}, []),
        ({"since": tomorrow}, []),
        ({"until": tomorrow, "agentId": agent.pk}, [dropped, failing, tool, plain]),
    ]:
        assert reviewer.finds(**filters) == expected, filters
    assert list(reviewer.get("/api/review?q=???").json()["errors"]) == ["q"]

    turn = failed.say("", retry=True)["turnId"]
    assert reviewer.finds(error=code) == []
    [found] = reviewer.get("/api/review?revision=3&q=fortnight+b").json()["results"]
    assert found["matchingTurnIds"] == [turn]


def test_every_reading_is_audited_without_its_text(agent, chatter, reviewer, api):
    note = {"name": "a.txt", "data": base64.b64encode(b"Attached").decode()}
    said = Talk(chatter, agent).say("Quokka", attachments=[note])
    other = chatter.post("/api/file", files={"file": ("b.txt", b"Private")}).json()["id"]
    pk = said["conversationId"]
    Talk(chatter, agent, conversation_id=pk).say(f"Not {other}")
    url, browser = f"/api/review/{pk}", Client()
    browser.force_login(reviewer.user)

    assert reviewer.finds(q="quokka") == [pk]
    parts = reviewer.get(url).json()["turns"][0]["messages"][0]["parts"]
    [file] = [part["id"] for part in parts if part["type"] == "file"]
    assert "Quokka" in reviewer.get(f"{url}/trace").text
    assert reviewer.get(f"{url}/file/{file}/content").text == "Attached"
    assert reviewer.get(f"{url}/file/{other}/content").status_code == 404
    assert "Quokka" in browser.get("/review").text
    assert f"{url}/file/{file}/content" in browser.get(f"/review/{pk}/").text
    assert open_turn(reviewer.user, said["turnId"], "dataset").number == 1

    purposes = ["search", "review", "trace", "file", "search", "review", "dataset"]
    assert [entry.after["purpose"] for entry in readings()] == purposes
    assert {(e.object_id, e.team_id) for e in readings()} == {(pk, str(agent.team_id))}
    assert {entry.actor for entry in readings()[:-1]} == {"reviewer"}
    log = api.get("/api/audit?action=read").text
    assert pk in log
    assert "quokka" not in log.lower()


def test_a_superusers_reading_is_audited_too(agent, chatter, admin_user, admin_client, client_for):
    Talk(root := client_for(admin_user), agent).say("My own")
    pk = Talk(chatter, agent).say("Quokka")["conversationId"]
    for path in ("", f"/{pk}", f"/{pk}/trace"):
        assert "Quokka" in root.get(f"/api/conversation{path}").text
    for path in (
        "conversation/",
        f"conversation/{pk}/change/",
        f"agent/{agent.pk}/playground/?retelling={pk}",
    ):
        assert "Quokka" in admin_client.get(f"/admin/agents/{path}").text
    purposes = ["list", "open", "trace", "list", "open", "open"]
    assert [entry.after["purpose"] for entry in readings()] == purposes
    assert {(e.object_id, e.team_id) for e in readings()} == {(pk, str(agent.team_id))}


def test_a_turn_is_closed_to_whoever_does_not_review(agent, chatter, make_user):
    turn, operator = Talk(chatter, agent).say()["turnId"], make_user("operator")
    assert not readable_turns(operator).exists()
    with pytest.raises(Problem):
        open_turn(operator, turn)
    assert open_turn(Conversation.objects.get().user, turn).number == 1
    assert readings() == []


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_nothing_is_left_to_find(agent, chatter, reviewer, settings, how):
    pk = Talk(chatter, agent).say("Quokka", endUserId="eve")["conversationId"]
    chatter.post(f"/api/conversation/{pk}/feedback", json={"rating": "up"}).raise_for_status()
    assert reviewer.finds(q="quokka") == [pk]
    if how == "erasure":
        chatter.post("/api/end-user/erase", json={"endUserId": "eve"}).raise_for_status()
    else:
        settings.RETENTION_DAYS, then = 1, timezone.now() - timedelta(days=2)
        Conversation.objects.update(created_at=then)
        Turn.objects.update(created_at=then, lease_until=then)
        delete_old_conversations(None)
    assert [Feedback.objects.count(), SearchEntry.objects.count()] == [0, 0]
    if connection.vendor == "sqlite":
        asked = "SELECT rowid FROM review_index WHERE review_index MATCH %s"
        assert (
            connection.cursor()
            .execute(asked, [*index._hashed(["quokka"], index._keys()[0])])
            .fetchall()
            == []
        )


def test_a_configuration_file_switches_it(agent, tmp_path, capsys):
    call_command("export")
    exported, begun_under = capsys.readouterr().out, agent.review_id
    (file := tmp_path / "turing.yaml").write_text(exported.replace("title: Helper", "title: Aide"))
    call_command("apply", file)
    assert Agent.objects.values_list("title", "review_id").get() == ("Aide", begun_under)
    file.write_text(exported.replace("review: true", "review: false"))
    call_command("apply", file)
    assert Agent.objects.values_list("review", "review_id").get() == (False, None)
