"""A gateway key that is open to review."""

from datetime import timedelta

import pytest
from cryptography.fernet import Fernet
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from agents.models import Conversation, Turn
from llm_instances.wires.openai_clients import STORE
from tests.deployment.conftest import rekey  # noqa: F401
from tests.gateway.test_every_dialect import every_client
from tests.support.chat import dialect, instance_on
from tests.support.gateway import Gateway, both_ways, model_on
from tests.support.live import eventually
from tests.support.provider import Answer, sse
from tests.support.thinking import CALL
from turing.erasure import erase
from turing.jobs import delete_old_conversations

ASK = {"messages": [{"role": "user", "content": "Quokka"}]}


@pytest.fixture
def keeping(live):
    return Gateway.open(live, review=True)


def kept(count=1):
    eventually(lambda: Conversation.objects.count() == count)
    return str(Conversation.objects.first().pk)


@both_ways
@every_client
@pytest.mark.parametrize("passes", [True, False], ids=["passthrough", "translated"])
def test_a_tool_round_is_kept(keeping, reviewer, provider, client, passes, stream):
    wire = client.wire if passes else "bedrock-converse"
    mock, ask = dialect(wire), client.asking(keeping, model_on(wire, provider), stream=stream)
    provider.answer(
        mock.calls(CALL, stream=stream, text="Looking."), mock.says("It is né🙂.", stream=stream)
    )
    first = ask(**client.briefing)
    pk = kept()
    assert reviewer.finds(q="looking", tool="get_weather", error="false") == [pk]
    assert Turn.objects.get().notes["system"] == "Be brief."
    assert ask(first.answered("Rain")).text == "It is né🙂."

    [turn] = reviewer.get(f"/api/review/{kept(2)}").json()["turns"]
    assert [each["role"] for each in turn["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert (turn["status"], turn["reply"]["text"]) == ("done", "It is né🙂.")
    assert "Rain" in str(turn["messages"][2])


def test_a_key_keeps_nothing_until_it_opts_in(gateway, api, agent, reviewer):
    def ask():
        reply = gateway.post("/chat/completions", ASK | {"model": "anthropic"}).raise_for_status()
        return reply.headers.get("x-gateway-reviewed")

    def switch(on):
        api.patch(f"/api/gateway/key/{gateway.key.pk}", json={"review": on}).raise_for_status()

    assert ask() is None
    switch(True)
    assert ask() == "true"
    pk = kept()
    assert reviewer.finds(keyId=gateway.key.pk) == [pk]
    switch(False)
    assert (ask(), reviewer.finds(), Conversation.objects.count()) == (None, [], 1)


@both_ways
def test_an_agents_answer_is_kept(keeping, agent, reviewer, stream):
    keeping.key.agents.add(agent)
    keeping.post("/chat/completions", ASK | {"model": f"agent/{agent.slug}", "stream": stream})
    pk = kept()
    assert reviewer.finds(q="quokka fortnight") == [pk]


def test_a_failure_and_a_loss_are_kept(keeping, agent, reviewer, provider):
    provider.answer(Answer({"error": {"message": "Gremlins"}}, 400))
    reply = keeping.post("/chat/completions", ASK | {"model": "anthropic"})
    assert (reply.status_code, "Gremlins" in reply.text) == (400, True)
    failed = kept()
    keeping.post("/chat/completions", ASK | {"model": "anthropic", "logprobs": True, "foo": 1})
    lossy = kept(2)
    assert reviewer.finds(error="true") == [failed]
    assert reviewer.finds(dropped="foo") == [lossy]


def test_a_long_history_is_kept_in_part_and_files_by_type(keeping, agent, reviewer):
    picture = {"type": "image_url", "image_url": {"url": "https://example.com/a.png?sig=secret"}}
    history = [
        {"role": role, "content": f"{role} {number}"}
        for number in range(12)
        for role in ("user", "assistant")
    ]
    last = {"role": "user", "content": [{"type": "text", "text": "<b>Quokka</b>"}, picture]}
    keeping.post("/chat/completions", {"model": "anthropic", "messages": [*history, last]})
    (browser := Client()).force_login(reviewer.user)
    page = browser.get(f"/review/{kept()}/").text

    assert Turn.objects.count() == 11
    for text in ("user 2", "assistant 11", "&lt;b&gt;Quokka", "2 more turns", "image/"):
        assert text in page
    assert "sig=secret" not in str([turn.messages for turn in Turn.objects.all()])


def test_erasure_and_retention_reach_them(keeping, agent, reviewer, settings):
    for user in ("eve", "bob"):
        keeping.post("/chat/completions", ASK | {"model": "anthropic", "user": user})
    kept(2)
    assert erase("eve", key_id=str(keeping.key.pk))["conversations"] == 1
    assert reviewer.finds(q="quokka") == reviewer.finds(endUserId="bob") == [kept()]

    settings.RETENTION_DAYS, then = 1, timezone.now() - timedelta(days=2)
    Conversation.objects.update(created_at=then)
    Turn.objects.update(created_at=then, lease_until=then)
    assert delete_old_conversations(None) == {"conversations": 1}


def test_going_on_from_a_stored_response_is_kept_for_its_end_user(keeping, agent, reviewer):
    client = keeping.openai()
    first = client.responses.create(model="anthropic", input="Quokka", user="eve")
    with client.responses.connect() as socket:
        socket.response.create(model="anthropic", input="Wombat", previous_response_id=first.id)
        assert any(event.type == "response.completed" for event in socket)
    pk = kept(2)
    assert reviewer.finds(q="wombat fortnight") == [pk]
    keeping.post("/responses/compact", {"model": "anthropic", "previous_response_id": first.id})
    kept(3)
    assert erase("eve")["conversations"] == 3


def test_an_answer_that_its_client_leaves_is_kept_as_far_as_it_came(keeping, agent, provider):
    begun = dialect("anthropic").events({"type": "text", "text": "Half"})[:-3]
    provider.answer(sse(*begun, 30))
    with keeping.connection("/chat/completions", ASK | {"model": "anthropic", "stream": True}) as c:
        assert any(
            b'"content":"' in line and b'"content":""' not in line for line in c.getresponse()
        )
    kept()
    assert (Turn.objects.get().status, Turn.objects.get().reply["text"][0]) == ("cancelled", "H")


def test_it_is_encrypted_and_outlives_its_first_key(rekey, request, live, reviewer):  # noqa: F811
    old, new, other = (Fernet.generate_key() for _ in range(3))
    rekey(old)
    request.getfixturevalue("agent")
    Gateway.open(live, review=True).post("/chat/completions", ASK | {"model": "anthropic"})
    url = f"/api/review/{(pk := kept())}"
    stored = str([*Conversation.objects.values(), *Turn.objects.values()])
    assert "Quokka" not in stored and "fortnight" not in stored
    assert reviewer.finds(q="quokka fortnight") == [pk]
    assert reviewer.get("/api/review").json()["results"][0]["title"] == "Quokka"

    rekey(new, old)
    assert reviewer.finds(q="quokka fortnight") == [pk]
    call_command("rotatekeys")
    rekey(new)
    assert reviewer.finds(q="quokka fortnight") == [pk]
    rekey(other)
    assert reviewer.finds(q="quokka") == []
    assert "encryption key that Turing no longer has" in reviewer.get(url).text


@pytest.mark.parametrize("where", ["instance", "key", "install"])
def test_a_veto_of_storage_leaves_only_its_reason(live, provider, reviewer, settings, where):
    provider.default = dialect("openai-chat").says("Wombat", stream=False)
    gateway = Gateway.open(live, review=True, stores_responses=where != "key")
    instance = instance_on("openai-chat", provider)
    if where == "instance":
        instance.gates.create(key=STORE, enabled=False)
    if where == "install":
        settings.RESPONSE_DAYS = 0
    assert "Wombat" in gateway.post("/chat/completions", ASK | {"model": instance.slug}).text
    shown = reviewer.get(f"/api/review/{kept()}").text
    assert "not kept. An operator has" in shown
    assert "Quokka" not in shown and "Wombat" not in shown


@both_ways
def test_only_its_key_rates_an_exchange(keeping, live, reviewer, provider, stream):
    ask = ASK | {"model": model_on("anthropic", provider), "stream": stream}
    provider.default = dialect("anthropic").says("Hi", stream=stream)
    pk = keeping.post("/chat/completions", ask).headers["x-gateway-exchange"]
    path = f"/exchanges/{pk}/feedback"
    keeping.post(path, {"rating": "up"}).raise_for_status()
    keeping.post(path, {"rating": "down", "comment": "Too curt"}).raise_for_status()
    assert (reviewer.finds(rating="down", q="curt"), reviewer.finds(rating="up")) == ([pk], [])

    assert "rating" in keeping.post(path, {"rating": "bad"}).json()["error"]["message"]
    other = Gateway.open(live)
    for wrong in (path, "/exchanges/nonsense/feedback"):
        assert other.post(wrong, {"rating": "up"}).status_code == 404
    keeping.openai().delete(path, cast_to=object)
    assert reviewer.finds(rating="down") == []
