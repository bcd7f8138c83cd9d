import json

import httpx
import pytest
from django.test import Client

from agents.models import Conversation
from tests.support.chat import Talk, dialect, instance_on, talk_on
from tests.support.live import make_agent

CLAUDE = dialect("anthropic")


@pytest.fixture
def talk(api, provider):
    provider.default = lambda seen: CLAUDE.says("Hi", stream=seen.json.get("stream", False))
    return talk_on(api, "anthropic", provider)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "message"),
        ({"message": 5}, "message"),
        ({"message": "x", "conversation_id": "y"}, "conversation_id"),
        ({"message": "x", "llmInstanceId": "other"}, "llmInstanceId"),
        ({"message": "x", "endUserId": "a" * 201}, "endUserId"),
        ({"message": "x", "attachments": ["nope"]}, "attachments"),
        ({"retry": True}, "conversationId"),
    ],
)
def test_bad_input_names_its_field(api, talk, body, field):
    response = api.post(talk.url, json=body)
    assert (response.status_code, list(response.json()["errors"])) == (400, [field])
    assert not Conversation.objects.exists()


def test_both_stacks_answer_alike(api, talk, live, make_user, client_for, settings):
    """Chat is served beside Django, and must not differ from it in any guard."""
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    browser = Client()
    browser.force_login(make_user("author"))
    cookie = f"sessionid={browser.cookies['sessionid'].value}"
    token, nobody = api.headers["authorization"], client_for(make_user("nobody"))
    cases = [
        (401, {}, b"{}"),
        (401, {"authorization": "Bearer wrong"}, b"{}"),
        (403, {"authorization": nobody.headers["authorization"]}, b"{}"),
        (403, {"cookie": cookie}, b"{}"),
        (400, {"authorization": token}, b"{"),
        (400, {"authorization": token}, b'{"x":' + b"[" * 100_000),
        (413, {"authorization": token}, b" " * (2**20 + 1)),
    ]
    with httpx.Client(base_url=live, headers={"content-type": "application/json"}) as client:
        for status, headers, content in cases:
            for path in (talk.url, "/api/agent"):
                response = client.post(path, headers=headers, content=content)
                assert response.status_code == response.json()["status"] == status, (path, headers)
                assert response.headers["content-type"] == "application/problem+json"
        for path in (talk.url, "/api/agent"):
            assert client.post(path, headers={"host": "other.example"}).status_code == 400

        csrf = "a" * 32
        headers = {"cookie": f"{cookie}; csrftoken={csrf}", "x-csrftoken": csrf}
        assert client.post(f"{talk.url}/", headers=headers, json=talk.body()).status_code == 200


def test_a_revoked_token_stops_working(api, talk):
    from turing.core.models import Token

    assert talk.say()["text"] == "Hi"
    Token.objects.all().delete()
    assert talk.say()["status"] == 401


@pytest.mark.parametrize("agent_id", ["nope", "00000000-0000-0000-0000-000000000000"])
def test_an_unknown_agent_is_404(api, agent_id):
    assert api.post(f"/api/agent/{agent_id}/chat", json={"message": "x"}).status_code == 404


def test_a_disabled_instance_is_named(api, provider):
    agent = make_agent(instance_on("anthropic", provider, title="Old", enabled=False))
    assert "“Old”" in Talk(api, agent).say()["detail"]


def test_a_conversation_belongs_to_one_user_and_end_user(talk, make_user, client_for):
    talk.say(endUserId="ana")
    assert talk.say(endUserId="bo")["status"] == talk.say()["status"] == 404
    stranger = Talk(client_for(make_user("author")), talk.agent, False, talk.conversation_id)
    assert stranger.say(endUserId="ana")["status"] == 404
    assert talk.say(endUserId="ana")["text"] == "Hi"


def test_a_repeated_idempotency_key_returns_the_first_turn(talk, provider, stream):
    headers = {"idempotency-key": "once"}
    first = talk.say(headers=headers, conversationId=None)
    again = talk.say(headers=headers, conversationId=None, stream=stream)
    assert {name: again[name] for name in first} == first
    assert len(provider.requests) == 1
    assert talk.say("Other", headers=headers)["code"] == "idempotency_key_reused"


def test_any_text_is_stored_and_replayed_exactly(talk, provider):
    text = "nul\0 \u2028 🙂 </script> ' --"
    talk.say(text)
    talk.say()
    assert json.dumps(text) in json.dumps(provider.bodies[1])
