import pytest

from agents.knowledge.models import VectorBlock
from llm_instances.embeddings import embed
from llm_instances.usage.models import UsageRecord
from llm_instances.wires.errors import ProviderError
from tests.knowledge.samples import paragraphs
from tests.support.calls import KEY, Run, connect
from tests.support.chat import dialect, talk_on
from tests.support.live import make_instance
from tests.support.provider import Answer
from turing.core.models import Job

DOWN = Answer({"error": {"message": f"No such key: {KEY}"}}, 401)


@pytest.mark.parametrize(
    ("vendor", "path", "reply"),
    [
        (
            "openai",
            "/v1/embeddings",
            {"data": [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]},
        ),
        ("ollama", "/api/embed", {"embeddings": [[1, 0], [0, 1]]}),
        (
            "gemini",
            "/v1beta/models/m:batchEmbedContents",
            {"embeddings": [{"values": [1, 0]}, {"values": [0, 1]}]},
        ),
    ],
)
async def test_each_protocol_gives_vectors_in_order(upstream, vendor, path, reply):
    upstream.answer(Answer(reply), Answer(reply), Answer({"choices": []}))
    connection, meter = connect(vendor, "m", upstream.url), Run()
    assert await embed(connection, ["a", "b"], meter) == [[1, 0], [0, 1]]
    assert upstream.requests[0].path == path
    for _ in range(2):
        with pytest.raises(ProviderError, match="a vector for each text"):
            await embed(connection, ["a"], meter)
    assert [outcome.status for outcome in meter.outcomes] == ["ok", "error", "error"]


async def test_gemini_is_asked_as_its_own_sdk_asks(upstream):
    from google import genai

    upstream.default = Answer({"embeddings": [{"values": [1.0]}]})
    options = {"base_url": upstream.url, "api_version": "v1beta"}
    with genai.Client(api_key=KEY, http_options=options) as client:
        client.models.embed_content(model="m", contents=["a"])
    await embed(connect("gemini", "m", upstream.url), ["a"], Run())
    theirs, ours = upstream.requests
    expected = theirs.json
    expected["requests"][0]["content"].pop("role", None)
    assert (ours.path, ours.json) == (theirs.path, expected)


def test_meaning_and_words_are_both_searched_and_paid_for(hybrid):
    for name, text in [("boat", "ferry"), ("pet", "dog"), ("fee", "tax form 27b")]:
        hybrid.add(f"{name}.txt", text)
    assert hybrid.search("puppy")["method"] == "hybrid"
    assert hybrid.titles("puppy")[0] == "pet.txt"
    assert set(hybrid.titles("puppy 27b")[:2]) == {"pet.txt", "fee.txt"}
    rows = UsageRecord.objects.values_list("source", "input_tokens", "estimated")
    assert list(rows) == [("knowledge", 1000, False)] * 6
    assert UsageRecord.objects.first().cost_usd > 0


def test_the_vectors_in_memory_follow_uploads_and_deletions(hybrid):
    def best(query):
        return hybrid.search(query, limit=1)["results"][0]["title"]

    ferry = hybrid.add("a.txt", b"The ferry leaves at noon.")
    assert best("puppy") == "a.txt"
    dog = hybrid.add("b.txt", b"A dog rides free.")
    hybrid.add("c.txt", b"The tax is due.")
    assert [best(word) for word in ("boat", "puppy", "levy")] == ["a.txt", "b.txt", "c.txt"]
    for document in (ferry, dog):
        hybrid.api.delete(f"{hybrid.url}/document/{document['id']}")
    assert best("boat") == "c.txt"


def test_a_failed_query_falls_back_to_full_text_and_says_so(hybrid, embedder):
    hybrid.add("a.txt", "ferry")
    embedder.answer(DOWN, Answer({"data": [{"embedding": [1, 2]}]}))
    for cause in ("No such key", "changed in size"):
        found = hybrid.search("ferry")
        assert (found["method"], len(found["results"])) == ("full_text", 1)
        assert cause in found["notes"][0]
        assert KEY not in found["notes"][0]


def test_claude_hears_of_the_fallback_too(hybrid, embedder, provider):
    claude = dialect("anthropic")
    hybrid.add("a.txt", "ferry")
    embedder.answer(DOWN)
    call = claude.calls(("c", "search_knowledge_harbour", {"query": "ferry"}), stream=False)
    provider.answer(call, claude.says("Ok", stream=False))
    talk = talk_on(hybrid.api, "anthropic", provider, request_options_json={"citations": True})
    talk.agent.knowledge_bases.add(hybrid.id)
    talk.say()
    assert b"Only full text was searched" in provider.requests[-1].data
    assert UsageRecord.objects.get(status="error").agent_id == str(talk.agent.pk)


def test_embedding_resumes_without_paying_twice(hybrid, embedder):
    busy = Answer({"error": {"message": "Slow down"}}, 429)
    embedder.answer(embedder.default, busy, embedder.default, DOWN)
    assert hybrid.add("a.txt", paragraphs(f"n{n}" for n in range(70)))["status"] == "indexing"
    Job.objects.update(run_after=None)
    hybrid.work()
    [document] = hybrid.documents()
    assert document["status"] == "partial"
    assert "full text alone" in document["error"]
    assert hybrid.search("n69")["method"] == "full_text"

    assert hybrid.api.post(f"{hybrid.url}/index").json() == {"queued": 1}
    hybrid.work()
    assert [len(body["input"]) for body in embedder.bodies] == [32, 32, 32, 6, 6]
    assert [len(b.passage_ids) for b in VectorBlock.objects.order_by("pk")] == [32, 32, 6]
    assert hybrid.documents()[0]["status"] == "ready"


def test_another_instance_or_model_embeds_everything_again(base, instance, embedder):
    base.add("a.txt", "ferry")
    for url, change in [
        (base.url, {"embeddingInstanceId": str(instance.pk)}),
        (f"/api/llm/{instance.pk}", {"modelName": "other"}),
    ]:
        assert base.api.patch(url, json=change).status_code == 200
        assert base.titles("ferry") == ["a.txt"]
        assert base.titles("boat") == []
        base.work()
        assert base.titles("boat") == ["a.txt"]
    assert (embedder.bodies[-2]["model"], VectorBlock.objects.count()) == ("other", 1)
    assert not UsageRecord.objects.filter(user_id="").exists()

    base.api.patch(base.url, json={"title": "Renamed"})
    assert base.documents()[0]["status"] == "ready"
    assert base.api.delete(f"/api/llm/{instance.pk}").status_code == 409
    base.api.patch(base.url, json={"embeddingInstanceId": None})
    assert (base.documents()[0]["status"], VectorBlock.objects.count()) == ("ready", 0)


def test_an_instance_that_cannot_embed_is_refused(api):
    body = {"title": "A", "embeddingInstanceId": str(make_instance("anthropic").pk)}
    errors = api.post("/api/knowledge-base", json=body).json()["errors"]
    assert "has no embeddings" in errors["embeddingInstanceId"][0]


def test_a_redacting_agents_question_is_masked_for_the_embedder_alone(
    api, provider, hybrid, embedder
):
    hybrid.add("a.txt", b"The dog.")
    hybrid.add("b.txt", b"Write to ana@example.com")
    claude, name = dialect("anthropic"), "search_knowledge_harbour"
    call = claude.calls(("c", name, {"query": "ana@example.com"}), stream=False)
    provider.answer(call, claude.says("Done", stream=False))
    talk = talk_on(api, "anthropic", provider, redact=True)
    api.patch(f"/api/agent/{talk.agent.pk}", json={"knowledgeBaseIds": [hybrid.id]})
    assert talk.say()["toolCalls"][0]["sources"][0]["title"] == "b.txt"
    assert embedder.bodies[-1]["input"][0].startswith("EMAIL_")
