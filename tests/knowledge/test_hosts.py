"""Embeddings fit each host's limits, and a rerank instance orders what is found."""

from decimal import Decimal

import pytest

from llm_instances import embedding_limits
from llm_instances.budgets.models import Budget
from llm_instances.embeddings import can_embed, embed
from llm_instances.reranking import rerank
from llm_instances.usage.models import UsageRecord
from llm_instances.wires.errors import ProviderError
from tests.knowledge.samples import paragraphs
from tests.support.calls import KEY, Run, connect
from tests.support.live import make_instance
from tests.support.provider import Answer

# Each refusal, and the size of batch that follows from it in a request of 32.
TOO_MANY = [
    (400, "<400> InvalidParameter: batch size is invalid, it should not be larger than 10.", 10),
    (413, "batch size 32 > maximum allowed batch size 10", 10),
    (400, "Malformed input request: #/texts: expected maximum item count: 10, found: 32", 10),
    (400, "at most 10 requests can be in one batch", 10),
    (400, "10 instance(s) is allowed per prediction. Actual: 32", 8),
    (400, "Too many inputs in request, split into more batches.", 8),
    (400, "Requested 400000 tokens, max 300000 tokens per request", 8),
    (400, "the input token count is 25000 but the model supports up to 20000", 8),
    (413, "Request Entity Too Large", 8),
]
TOO_LONG = [
    (500, "input (600 tokens) is too large to process. increase the physical batch size"),
    (400, "the input length exceeds the context length"),
    (413, "Input validation error: `inputs` must have less than 512 tokens. Given: 600"),
    (400, "Malformed input request: #/texts/0: expected maxLength: 2048, actual: 19882"),
    (400, "参数错误"),
]


@pytest.fixture(autouse=True)
def _forget():
    embedding_limits._learned.clear()


def limit(server, status, message, texts=99, characters=9999):
    usual = server.default

    def answer(seen):
        given = seen.json["input"]
        fits = len(given) <= texts and max(map(len, given)) <= characters
        return usual(seen) if fits else Answer({"error": {"message": message}}, status)

    server.default = answer


def sizes(server):
    return [len(body["input"]) for body in server.bodies]


@pytest.mark.parametrize(("status", "message", "size"), TOO_MANY)
async def test_a_batch_is_fitted_once_and_keeps_its_order(
    embedder, upstream, status, message, size
):
    limit(embedder, status, message, texts=10)
    connection, texts = connect("openai", "m", embedder.url), ["dog", "tax", "tax", "boat"] * 8
    vectors = await embed(connection, texts, Run())
    assert [vector.index(1) for vector in vectors] == [2, 3, 3, 1] * 8
    embedder.requests.clear()
    await embed(connection, texts, Run())
    assert max(sizes(embedder)) == size


@pytest.mark.parametrize(("status", "message"), TOO_LONG)
async def test_all_of_a_long_passage_counts_but_a_client_is_refused(
    embedder, upstream, status, message
):
    limit(embedder, status, message, characters=300)
    connection, texts = connect("openai", "m", embedder.url), ["tax", "x " * 590 + "dog"]
    with pytest.raises(ProviderError):
        await embed(connection, texts, Run())
    assert len(embedder.requests) == 1
    short, long = await embed(connection, texts, Run(), may_cut=True)
    assert (short, long[2] > 0, long[3]) == ([0.1, 0, 0, 1], True, 0)
    embedder.requests.clear()
    await embed(connection, texts, Run(), may_cut=True)
    assert len(embedder.requests) == 1


async def test_a_refusal_that_size_does_not_mend_is_told_and_teaches_nothing(embedder, upstream):
    limit(embedder, 400, "Not an embedding model", texts=0)
    with pytest.raises(ProviderError, match="Not an embedding model"):
        await embed(connect("openai", "m", embedder.url), ["x" * 1200] * 32, Run(), may_cut=True)
    assert (len(embedder.requests), embedding_limits._learned) == (10, {})


@pytest.mark.parametrize("message", [TOO_MANY[0][1], "参数错误"])
def test_a_host_that_takes_ten_texts_leaves_a_document_ready(hybrid, embedder, message):
    limit(embedder, 400, message, texts=10)
    assert hybrid.add("a.txt", paragraphs(f"n{n}" for n in range(70)))["status"] == "ready"
    assert sum(size for size in sizes(embedder) if size <= 10) == 70
    assert sum(size > 10 for size in sizes(embedder)) <= 2


def test_an_operator_can_state_the_limits(hybrid, embedder, instance):
    rules = {"maxEmbeddingTexts": 2, "maxEmbeddingCharacters": 200}
    assert hybrid.api.patch(f"/api/llm/{instance.pk}", json={"modelRulesJson": rules}).is_success
    assert hybrid.add("a.txt", "ferry " * 150)["status"] == "ready"
    assert sizes(embedder) == [2, 2, 1]


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        (
            "text-embedding-005",
            {
                "predictions": [
                    {"embeddings": {"values": [1.0], "statistics": {"token_count": 7.0}}}
                ]
            },
        ),
        (
            "gemini-embedding-2",
            {"embedding": {"values": [1.0]}, "usageMetadata": {"promptTokenCount": 7}},
        ),
    ],
)
async def test_vertex_is_asked_as_its_own_sdk_asks(upstream, model, reply):
    from google import genai
    from google.oauth2.credentials import Credentials

    upstream.default = Answer(reply)
    place = {"project": "p", "location": "us-east5", "credentials": Credentials(KEY)}
    with genai.Client(vertexai=True, http_options={"base_url": upstream.url}, **place) as client:
        config = {"output_dimensionality": 1, "auto_truncate": False}
        client.models.embed_content(model=model, contents="a", config=config)
    options, meter = {"project": "p", "region": "us-east5"}, Run()
    connection = connect("vertex", model, upstream.url, options=options)
    assert await embed(connection, ["a"], meter, 1) == [[1.0]]
    theirs, ours = upstream.requests
    assert (ours.path, ours.json) == (theirs.path, theirs.json)
    assert meter.outcomes[0].usage.input_tokens == 7


@pytest.mark.parametrize(
    ("model", "reply", "asked"),
    [
        ("amazon.titan-embed-text-v2:0", {"embedding": [1]}, b'{"inputText":"a"}'),
        ("cohere.embed-english-v3", {"embeddings": [[1], [1]]}, b'"input_type":"search_query"'),
        ("us.cohere.embed-v4:0", {"embeddings": {"float": [[1], [1]]}}, b'"texts":["a","b"]'),
        (
            "amazon.nova-2-multimodal-embeddings-v1:0",
            {"embeddings": [{"embedding": [1]}]},
            b'"embeddingPurpose":"TEXT_RETRIEVAL"',
        ),
    ],
)
async def test_each_of_bedrocks_models_gets_its_own_body(upstream, model, reply, asked):
    upstream.default = Answer(reply)
    options = {"region": "us-east-1", "accessKeyId": "AKIAFAKE"}
    connection = connect("bedrock", model, upstream.url, options=options)
    assert await embed(connection, ["a", "b"], Run(), is_question=True) == [[1], [1]]
    seen = upstream.requests[0]
    assert seen.path.replace("%3A", ":") == f"/model/{model}/invoke"
    assert asked in seen.data
    assert seen.headers["authorization"].startswith("AWS4-HMAC-SHA256")


@pytest.mark.parametrize("vendor", ["bedrock", "vertex"])
def test_claude_embeds_nowhere(vendor):
    assert not can_embed(connect(vendor, "claude-sonnet-5-6"))


async def test_bedrock_reranks_by_invoke(upstream):
    scores = [{"index": 1, "relevance_score": 0.9}, {"index": 0, "relevance_score": 0.1}]
    upstream.default = Answer({"results": scores})
    connection = connect("bedrock", "cohere.rerank-v3-5:0", upstream.url)
    assert await rerank(connection, "q", ["a", "b"], Run()) == [1, 0]
    assert upstream.bodies == [{"query": "q", "documents": ["a", "b"], "api_version": 2}]


async def test_a_passage_that_the_reranker_finds_too_long_ranks_as_its_best_piece(upstream):
    def answer(seen):
        texts = seen.json["documents"]
        if max(map(len, texts)) > 500:
            return Answer({"error": {"message": TOO_LONG[0][1]}}, 500)
        scores = [{"index": i, "relevance_score": t.count("dog")} for i, t in enumerate(texts)]
        return Answer({"results": scores})

    upstream.default = answer
    connection = connect("openai-compatible", "r", upstream.url)
    for _ in range(2):
        assert await rerank(connection, "q", ["tax", "x" * 1197 + "dog"], Run()) == [1, 0]
    assert len(upstream.requests) == 4


@pytest.fixture
def reranked(make_base, provider):
    """A base whose reranker prefers long passages, which full text puts last."""

    def answer(seen):
        texts = enumerate(seen.json["documents"])
        return Answer({"results": [{"index": i, "relevance_score": len(t)} for i, t in texts]})

    provider.default = answer
    prices = {"requestsPerThousand": 2}
    instance = make_instance("openai-compatible", provider.url, model_name="r", prices_json=prices)
    base = make_base(rerankInstanceId=str(instance.pk))
    for count in range(3):
        base.add(f"{count}.txt", "ferry" + " word" * count)
    return base


def test_a_reranker_chooses_among_more_than_are_asked_for_and_is_paid(reranked, provider):
    found = reranked.search("ferry", limit=1)
    assert ([hit["title"] for hit in found["results"]], found["reranked"]) == (["2.txt"], True)
    assert provider.requests[0].path == "/v1/rerank"
    row = UsageRecord.objects.get()
    assert (row.source, row.cost_usd) == ("knowledge", Decimal("0.002"))
    assert reranked.api.delete(f"/api/llm/{row.llm_instance_id}").status_code == 409


def test_a_reranker_that_fails_or_is_over_budget_is_told_of(reranked, provider):
    provider.answer(
        Answer({"error": {"message": f"No such key: {KEY}"}}, 401),
        Answer({"results": [{"index": 7, "relevance_score": 1}]}),
    )
    Budget.objects.create(scope="install", period="day", max_requests=2)
    for cause in ("No such key", "a score for each text", "0 more calls left"):
        found = reranked.search("ferry", limit=2)
        assert [hit["title"] for hit in found["results"]] == ["0.txt", "1.txt"]
        [note] = found["notes"]
        assert (found["reranked"], cause in note, KEY in note) == (False, True, False)


def test_an_instance_that_cannot_rerank_is_refused(api):
    body = {"title": "A", "rerankInstanceId": str(make_instance("anthropic").pk)}
    errors = api.post("/api/knowledge-base", json=body).json()["errors"]
    assert "cannot rerank" in errors["rerankInstanceId"][0]
