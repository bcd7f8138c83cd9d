from agents.models import Turn
from capabilities.messages import Echo, Message, Text
from tests.api.rows import make_conversation, make_long_conversation
from tests.support.live import make_agent


def test_a_conversation_is_read_with_its_messages_and_no_provider_state(author, agent):
    answer = Message("assistant", [Text("Hi")], Echo("anthropic", [{"signature": "sig-canary"}]))
    made = make_conversation(agent, author.user, [Message("user", [Text("Hello")]), answer])
    reply = author.get(f"/api/conversation/{made.pk}")
    assert reply.json()["turns"][0]["messages"][1] == {
        "role": "assistant",
        "text": "Hi",
        "parts": [{"type": "text", "text": "Hi"}],
    }
    assert "sig-canary" not in reply.text


def test_a_long_conversation_is_read_whole_or_from_its_end(author, agent):
    path = f"/api/conversation/{make_long_conversation(agent, author.user, 5).pk}"

    def numbers(query):
        return [turn["number"] for turn in author.get(f"{path}?{query}").json()["turns"]]

    assert numbers("") == numbers("last=9") == [1, 2, 3, 4, 5]
    assert (numbers("last=2"), numbers("last=2&before=4")) == ([4, 5], [2, 3])
    assert numbers("before=1") == []
    for query in ("last=0", "last=x", f"before={10**30}"):
        assert author.get(f"{path}?{query}").status_code == 400


def test_only_the_title_changes(author, agent):
    path = f"/api/conversation/{make_conversation(agent, author.user, end_user_id='ann').pk}"
    shown = author.get(path).json()
    saved = author.put(path, shown | {"title": "Trip", "endUserId": "bob"})
    assert saved.json() == shown | {"title": "Trip"}


def test_conversations_are_filtered_by_agent_and_end_user(author, agent, instance):
    wanted = make_conversation(agent, author.user, end_user_id="ann")
    make_conversation(agent, author.user, end_user_id="bob")
    make_conversation(make_agent(instance), author.user, end_user_id="ann")
    found = author.get(f"/api/conversation?agentId={agent.pk}&endUserId=ann").json()["results"]
    assert [row["id"] for row in found] == [str(wanted.pk)]


def test_only_its_owner_and_a_superuser_reach_it(author, operator, caller, agent):
    path = f"/api/conversation/{make_conversation(agent, author.user, status='running').pk}"
    assert operator.get("/api/conversation").json()["count"] == 0
    for reply in (
        operator.get(path),
        operator.patch(path, {"title": "Mine"}),
        operator.post(f"{path}/cancel"),
        operator.delete(path),
    ):
        assert reply.status_code == 404
    assert caller("admin").get(path).status_code == 200


def test_a_running_turn_can_be_cancelled_but_not_deleted(author, agent):
    path = f"/api/conversation/{make_conversation(agent, author.user, status='running').pk}"
    assert author.delete(path).json()["code"] == "turn_running"
    assert author.post(f"{path}/cancel").json() == {"cancelled": True}
    assert Turn.objects.get().cancel_requested

    Turn.objects.update(status="cancelled")
    assert author.post(f"{path}/cancel").json() == {"cancelled": False}
    assert author.delete(path).status_code == 204


def test_a_turn_that_was_lost_with_its_process_has_failed(author, agent):
    lost = make_conversation(agent, author.user, status="running", lease=-1)
    assert author.get(f"/api/conversation/{lost.pk}").json()["turns"][0]["status"] == "failed"
    assert author.delete(f"/api/conversation/{lost.pk}").status_code == 204
