import httpx
import pytest

from agents.models import Feedback
from tests.support.chat import Talk
from turing.core.models import Token


def test_a_rating_is_for_the_last_turn_unless_it_names_one(agent, chatter):
    talk = Talk(chatter, agent)
    first, last = talk.say()["turnId"], talk.say()["turnId"]
    Talk(chatter, agent).say()
    url = f"/api/conversation/{talk.conversation_id}"

    def rated(rating):
        found = chatter.get("/api/conversation", params={"rating": rating}).json()["results"]
        return [each["id"] for each in found]

    def stored():
        given = [turn["feedback"] for turn in chatter.get(url).json()["turns"]]
        return [each and (each["rating"], each["comment"]) for each in given]

    said = chatter.post(f"{url}/feedback", json={"rating": "down", "comment": "Too slow"}).json()
    assert (said["turnId"], said["rating"]) == (last, "down")
    assert stored() == [None, ("down", "Too slow")]
    assert (rated("down"), rated("up")) == ([talk.conversation_id], [])

    for turn in (first, last):
        chatter.post(f"{url}/feedback", json={"rating": "up", "turnId": turn}).raise_for_status()
    assert stored() == [("up", "")] * 2
    assert (rated("down"), rated("up")) == ([], [talk.conversation_id])
    assert chatter.delete(f"{url}/feedback", params={"turnId": first}).status_code == 204
    assert stored() == [None, ("up", "")]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "rating"),
        ({"rating": "meh"}, "rating"),
        ({"rating": "up", "comment": "x" * 5001}, "comment"),
        ({"rating": "up", "comment": "a\0b"}, "comment"),
        ({"rating": "up", "turnId": "last"}, "turnId"),
    ],
)
def test_a_bad_rating_names_its_field(agent, chatter, body, field):
    url = f"/api/conversation/{Talk(chatter, agent).say()['conversationId']}/feedback"
    assert list(chatter.post(url, json=body).json()["errors"]) == [field]
    assert not Feedback.objects.exists()


def test_only_whoever_chatted_rates(agent, chatter, client_for, make_user, django_user_model):
    said, other = Talk(chatter, agent).say(), Talk(chatter, agent).say()
    url, up = f"/api/conversation/{said['conversationId']}/feedback", {"rating": "up"}
    assert client_for(make_user("operator")).post(url, json=up).status_code == 404
    assert client_for(make_user("admin")).post(url, json=up).status_code == 403
    assert chatter.post(url, json=up | {"turnId": other["turnId"]}).status_code == 404
    assert not Feedback.objects.exists()

    token = Token(
        user=django_user_model.objects.get(username="chat user"), agent_ids=[str(agent.pk)]
    )
    headers = {"authorization": f"Bearer {token.mint()}"}
    assert httpx.post(chatter.base_url.join(url), json=up, headers=headers).status_code == 200
