import json

import pytest

from agents.knowledge import fulltext, ranking
from tests.knowledge.samples import paragraphs, pdf
from tests.support.askers import ASKERS
from tests.support.chat import dialect, talk_on
from tests.support.provider import Answer

CLAUDE = dialect("anthropic")
TOOL = "search_knowledge_harbour"


def test_questions_find_their_passage_in_any_script(base):
    asked = {
        "What is the refund policy?": "Refunds take ten days under this policy.",
        "orleans FORET": "La forêt d'Orléans.",
        "東京の天気は？": "今日の東京の天気は晴れです。",  # noqa: RUF001
        "error E-1042": "E-1042 means a jam.",
        "भारत": "भारत एक देश है।",
        "паром": "Паром уходит.",
    }
    base.add("a.txt", paragraphs(["What is the point of 1042 or e?", *asked.values()]))
    for question, answer in asked.items():
        assert base.search(question)["results"][0]["text"].startswith(answer)
    assert base.titles("What is the zebra?") == []


def test_punctuation_is_never_syntax(base):
    base.add("a.txt", b"The ferry leaves.")
    for noise in ['"', "'; --", "* NEAR(", "NOT", "a:b ^", "!&|<->", "%s \\", "🙂", "x" * 1900]:
        assert base.titles(f"{noise} ferry {noise[:20]}") == ["a.txt"]
    assert base.titles("?!") == []


@pytest.mark.parametrize("postings", [10_000, 10])
def test_common_words_find_the_passage_that_has_them_all(base, monkeypatch, postings):
    monkeypatch.setattr(ranking, "MOST_POSTINGS", postings)
    monkeypatch.setattr(ranking, "CANDIDATES", 10)
    base.add("a.txt", paragraphs([*["red", "green", "blue", "red green"] * 20, "blue green red"]))
    assert base.search("red green blue")["results"][0]["text"].startswith("blue green red")


def test_rare_words_find_the_passage_that_has_two_without_reading_all_that_have_one(
    base, monkeypatch
):
    read = set()

    def passages_with(*args, **options):
        read.update(ids := fulltext.passages_with(*args, **options))
        return ids

    monkeypatch.setattr(ranking, "passages_with", passages_with)
    monkeypatch.setattr(ranking, "CANDIDATES", 5)
    base.add("a.txt", paragraphs([*["red"] * 10, *["green", "blue"] * 20, "blue green"]))
    assert base.search("red green blue")["results"][0]["text"].startswith("blue green")
    assert len(read) == 6 + 1


def test_a_search_says_what_is_not_indexed_yet(base):
    assert base.search("ferry")["notes"] == ["No document can be searched yet."]
    base.add("a.txt", b"ferry")
    base.upload("b.txt", b"ferry too")
    assert "not indexed yet" in base.search("ferry")["notes"][0]


def talk_with(base, wire, provider, **agent):
    base.add("times.pdf", pdf("Preface", "The ferry leaves at nine"))
    talk = talk_on(base.api, wire, provider, **agent)
    talk.agent.knowledge_bases.add(base.id)
    return talk


def test_claude_cites_passages_natively(base, provider):
    def cite(seen):
        CLAUDE.check(seen.json)
        blocks = seen.json["messages"][-1]["content"][0]["content"]
        [block] = blocks
        assert (block["type"], block["citations"]) == ("search_result", {"enabled": True})
        reply = json.loads(CLAUDE.says("At nine.", stream=False).data)
        reply["content"][0]["citations"] = [
            {
                "type": "search_result_location",
                "source": block["source"],
                "title": block["title"],
                "cited_text": block["content"][0]["text"],
            }
        ]
        return Answer(reply)

    provider.answer(CLAUDE.calls(("c", TOOL, {"query": "ferry"}), stream=False), cite)
    talk = talk_with(base, "anthropic", provider, request_options_json={"citations": True})
    [citation] = talk.say()["citations"]
    assert citation["title"] == "times.pdf, page 2"
    assert "The ferry leaves at nine" in citation["quote"]
    assert citation["url"].endswith("#page=2")
    assert base.api.get(citation["url"]).headers["content-type"] == "application/pdf"


def test_other_models_get_numbered_passages(base, provider):
    chat = dialect("openai-chat")
    call = chat.calls(("c", TOOL, {"query": "ferry"}), stream=False)
    provider.answer(call, chat.says("At nine [1].", stream=False))
    reply = talk_with(base, "openai-chat", provider).say()
    sent = provider.bodies[-1]["messages"][-1]["content"]
    assert "[1] times.pdf, page 2" in sent
    assert sent.count("The ferry leaves at nine") == 1
    assert reply["toolCalls"][0]["sources"][0]["title"] == "times.pdf, page 2"


def test_a_gateway_client_gets_the_agents_passages_as_citations(base, provider, gateway):
    agent = talk_with(base, "anthropic", provider).agent
    gateway.key.agents.add(agent)
    search = CLAUDE.calls(("c", "search_knowledge_harbour", {"query": "ferry"}), stream=False)
    provider.answer(*[search, CLAUDE.says("At nine [1].", stream=False)] * len(ASKERS))
    for asker in ASKERS:
        [cited] = asker(gateway, f"agent/{agent.slug}").say("When?").cited
        assert base.id in cited
