"""The list of conversations, and a long one's transcript."""

import re

import pytest

from capabilities.messages import Citation, File, Message
from tests.api.rows import make_conversation, make_file, make_long_conversation
from tests.support.live import make_agent

CONVERSATIONS = "/admin/agents/conversation/"
DOCUMENT = "/api/knowledge-base/1/document/2/content"


def test_a_transcript_is_paged_and_opens_at_the_turn_that_a_link_names(client, make_user):
    client.force_login(user := make_user("author"))
    conversation = make_long_conversation(make_agent(), user, 45)

    def shown(query):
        text = client.get(f"{CONVERSATIONS}{conversation.pk}/change/?{query}").text
        return [int(number) for number in re.findall(r"Question (\d+)", text)]

    assert shown("") == shown("turn=nonsense") == list(range(1, 21))
    assert shown(f"turn={conversation.turns.get(number=40).pk}") == list(range(21, 41))
    assert shown(f"turn={conversation.turns.first().pk}&page=3") == list(range(41, 46))


@pytest.mark.parametrize("public_url", ["", "https://turing.example"])
@pytest.mark.parametrize("role", ["author", "chat user"])
def test_everyone_reads_a_cited_passage_and_gets_a_link_to_it(
    client, make_user, settings, public_url, role
):
    settings.PUBLIC_URL = public_url
    client.force_login(user := make_user(role))
    cited = Citation(public_url + DOCUMENT, "Manual", "Keep <b>the</b> receipt.")
    conversation = make_long_conversation(make_agent(), user, 1, citations=[cited, cited])
    text = client.get(f"{CONVERSATIONS}{conversation.pk}/change/").text
    assert text.count("Keep &lt;b&gt;the&lt;/b&gt; receipt.") == 1
    assert DOCUMENT in text


def test_a_stored_picture_is_shown_and_one_from_elsewhere_is_only_named(client, make_user):
    client.force_login(user := make_user("author"))
    stored = File("image/png", "screen.png", id=str(make_file(user, "image/png").pk))
    remote = File("image/png", "remote.png", url="https://example.com/a.png")
    conversation = make_conversation(make_agent(), user, [Message("user", [stored, remote])])
    text = client.get(f"{CONVERSATIONS}{conversation.pk}/change/").text
    assert re.findall(r'<img loading="lazy" src="(.*?)"', text) == [
        f"/api/file/{stored.id}/content"
    ]
    assert "remote.png" in text and remote.url not in text


def test_the_list_tells_how_each_ended_and_finds_those_that_failed(client, make_user):
    client.force_login(user := make_user("author"))
    agent = make_agent()
    make_conversation(agent, user, status="failed", title="Broke")
    make_conversation(agent, user, status="running", lease=-1, title="Lost")
    make_long_conversation(agent, user, 3)
    text = client.get(CONVERSATIONS).text
    assert re.findall(r"t-badge [\w-]+\">(\w+)", text) == ["Done", "Interrupted", "Failed"]
    assert re.findall(r"field-turn_count.*?>\s*(\d+)", text, re.S) == ["3", "1", "1"]
    failed = client.get(f"{CONVERSATIONS}?turn=failed").context["cl"].result_list
    assert [conversation.title for conversation in failed] == ["Broke"]


def test_agents_that_you_used_lately_are_offered_first(client, make_user):
    client.force_login(user := make_user("author"))
    first, others, own = (make_agent(title=title) for title in "ABC")
    make_conversation(own, user)
    make_conversation(others, make_user("operator"))
    assert client.get("/playground").context["agents"] == [own, first, others]
