"""What a base's models are sent when an agent redacts."""

import pytest

from tests.knowledge.test_hosts import reranked  # noqa: F401
from tests.support.chat import dialect, talk_on

PRIVATE = "The ferry Bluebird is Ana's: ana@example.com"


@pytest.mark.parametrize("redact", [True, False])
def test_the_reranker_sees_what_the_agents_model_sees(api, reranked, provider, servers, redact):  # noqa: F811
    reranked.add("ana.txt", PRIVATE)
    claude, model = dialect("anthropic"), servers()
    call = ("c", "search_knowledge_harbour", {"query": "ferry ana@example.com"})
    model.answer(claude.calls(call, stream=False), claude.says("Done", stream=False))
    talk = talk_on(api, "anthropic", model, redact=redact, redact_terms=["Bluebird"] * redact)
    api.patch(f"/api/agent/{talk.agent.pk}", json={"knowledgeBaseIds": [reranked.id]})
    assert talk.say()["toolCalls"][0]["sources"][0]["text"] == PRIVATE
    [sent] = provider.bodies
    assert ("ana@example.com" in str(sent), "Bluebird" in str(sent)) == (not redact, not redact)
    assert sent["query"].split()[1] in max(sent["documents"], key=len)


@pytest.mark.parametrize("drafted", [{}, {"knowledgeBaseIds": []}, {"redact": False}])
def test_a_document_is_masked_for_the_embedder(api, hybrid, embedder, provider, drafted):
    url = f"/api/agent/{talk_on(api, 'anthropic', provider).agent.pk}"
    api.patch(url, json={"knowledgeBaseIds": [hybrid.id]}).raise_for_status()
    hybrid.add("before.txt", "Bluebird")
    assert embedder.bodies[-1]["input"] == ["Bluebird"]

    api.patch(url, json={"redact": True, "redactTerms": ["Bluebird"]}).raise_for_status()
    api.patch(url, json={"publishing": "manual"}).raise_for_status()
    api.patch(url, json=drafted | {"redactTerms": []}).raise_for_status()
    hybrid.add("ana.txt", PRIVATE)
    [sent] = embedder.bodies[-1]["input"]
    assert ("ferry" in sent, "ana@" in sent, "Bluebird" in sent) == (True, False, False)
    assert hybrid.search("ana@example.com")["results"][0]["text"] == PRIVATE
