"""Maps, MCP servers and Vertex AI's searches, for agents and for gateway clients."""

from decimal import Decimal

import pytest

from llm_instances.usage.models import UsageRecord
from tests.support.chat import Talk, dialect
from tests.support.gateway import degraded
from tests.support.live import make_agent, make_instance

GEMINI = dialect("gemini")
STORE = "projects/p/locations/global/collections/c/dataStores/ours"
CORPUS = "projects/p/locations/us-east4/ragCorpora/7"
PAGE = {"uri": "https://example.com/a", "title": "A"}
SEARCHED = {"webSearchQueries": ["a", "b"], "groundingChunks": [{"web": PAGE}]}


@pytest.fixture
def turn(api, provider, stream):
    def turn(vendor, gates, *parts, grounding=None, prices=None, **agent):
        said = GEMINI.reply(*parts, {"text": "Hi"}, stream=stream, groundingMetadata=grounding)
        provider.answer(said)
        instance = make_instance(vendor, provider.url, gates, prices_json=prices or {})
        reply = Talk(api, make_agent(instance, picks=gates, **agent), stream).say()
        assert reply.get("degraded") == [], reply
        GEMINI.check(provider.bodies[-1])
        return reply, UsageRecord.objects.latest("pk")

    return turn


@pytest.fixture
def send(gateway, provider):
    provider.default = GEMINI.says("Hi", stream=False)

    def send(vendor, gates, **fields):
        model = make_instance(vendor, provider.url, gates).slug
        return gateway.gemini(model, {"contents": [{"parts": [{"text": "Hi"}]}], **fields})

    return send


def test_maps_is_cited_and_is_not_billed_as_a_web_search(turn, provider):
    support = {"segment": {"endIndex": 2}, "groundingChunkIndices": [0]}
    found = SEARCHED | {"groundingChunks": [{"maps": PAGE}], "groundingSupports": [support]}
    gates = {"gemini-google-maps": {"latitude": 0, "longitude": 2.3}}
    reply, row = turn("gemini", gates, grounding=found)
    place = provider.bodies[0]["toolConfig"]["retrievalConfig"]
    assert place == {"latLng": {"latitude": 0, "longitude": 2.3}}
    assert [call["name"] for call in reply["toolCalls"]] == ["maps"]
    assert (reply["citations"][0]["url"], row.web_searches) == (PAGE["uri"], 0)
    assert "toolCallsPerThousand.maps" in row.why_unpriced


@pytest.mark.parametrize("engine", ["enterprise", "exa", "parallel"])
def test_another_search_engine_has_its_own_price(turn, engine):
    gates = {f"gemini-{engine}-search": {"apiKey": "secret"} if engine == "exa" else {}}
    rate, free = f"{engine}SearchesPerThousand", {"inputPerMillion": 0, "outputPerMillion": 0}
    reply, row = turn("vertex", gates, grounding=SEARCHED)
    assert (reply["toolCalls"][0]["name"], row.cost_usd) == ("web_search", None)
    assert rate in row.why_unpriced
    _, row = turn("vertex", gates, grounding=SEARCHED, prices=free | {rate: 5})
    assert (row.web_searches, row.cost_usd) == (2, Decimal("0.01"))


def test_retrieval_searches_each_store(turn, provider):
    found = {"retrievalQueries": ["leave"], "groundingChunks": [{"retrievedContext": PAGE}]}
    gates = {"gemini-retrieval": {"vectorStoreIds": [STORE, CORPUS], "maxResults": 20}}
    reply, row = turn("vertex", gates, grounding=found)
    search, rag = (tool["retrieval"] for tool in provider.bodies[0]["tools"])
    assert search == {"vertexAiSearch": {"datastore": STORE, "maxResults": 10}}
    assert rag["vertexRagStore"]["ragResources"] == [{"ragCorpus": CORPUS}]
    assert reply["toolCalls"][0]["arguments"] == {"queries": ["leave"]}
    assert "toolCallsPerThousand.file_search" in row.why_unpriced


def test_an_mcp_call_has_its_name_and_result(turn):
    call = {"toolCall": {"id": "m1", "toolName": "tide", "args": {"at": "Hull"}}}
    answer = {"toolResponse": {"id": "m1", "response": {"high": "noon"}}}
    gates = {"gemini-mcp": {"serverUrl": "https://mcp.example.com", "authToken": "secret"}}
    [made] = turn("gemini", gates, call, answer)[0]["toolCalls"]
    assert (made["name"], made["result"]) == ("tide", '{"high":"noon"}')


def test_an_agents_options_arrive(turn, provider):
    options = {"gemini-service-tier": "flex", "gemini-safety-settings": {"hateSpeech": "OFF"}}
    turn("gemini", {}, request_options_json=options)
    [sent] = provider.bodies
    assert sent["safetySettings"] == [{"category": "HARM_CATEGORY_HATE_SPEECH", "threshold": "OFF"}]
    assert sent["serviceTier"] == "flex"


def test_the_operators_key_and_domains_bind_a_client(send, provider):
    gate = {"apiKey": "secret", "allowedDomains": ["a.example", "b.example"]}
    own = {"source_policy": {"include_domains": ["b.example", "c.example"]}, "mode": "fast"}
    tools = [{"parallel_ai_search": {"custom_configs": own}}]
    reply = send("vertex", {"gemini-parallel-search": gate}, tools=tools)
    bound = {"source_policy": {"include_domains": ["b.example"]}}
    sent = {"apiKey": "secret", "customConfigs": bound}
    assert provider.bodies[0]["tools"] == [{"parallelAiSearch": sent}]
    assert "mode_dropped" in degraded(reply) and "secret" not in reply.text


def test_a_second_search_does_not_get_round_its_gates_settings(send, provider):
    gates = {
        "gemini-google-search": {},
        "gemini-enterprise-search": {"blockedDomains": ["a.example"]},
    }
    reply = send("vertex", gates, tools=[{"googleSearch": {}}, {"enterpriseWebSearch": {}}])
    assert provider.bodies[0]["tools"] == [{"googleSearch": {}}]
    assert degraded(reply) == ["enterpriseWebSearch_dropped"]


def test_a_client_searches_only_the_stores_that_it_was_given(send, provider):
    tools = [{"retrieval": {"vertexAiSearch": {"datastore": STORE}}}]
    assert send("vertex", ["gemini-retrieval"], tools=tools).status_code == 403
    other = send("vertex", {"gemini-retrieval": {"vectorStoreIds": [CORPUS]}}, tools=tools)
    assert (degraded(other), "tools" in provider.bodies[0]) == (["retrieval_dropped"], False)


def test_the_operators_threshold_wins_over_a_clients(send, provider):
    hate, civic = (f"HARM_CATEGORY_{name}" for name in ("HATE_SPEECH", "CIVIC_INTEGRITY"))
    asked = [{"category": each, "threshold": "OFF"} for each in (hate, civic)]
    gates = {"gemini-safety-settings": {"hateSpeech": "BLOCK_ONLY_HIGH"}}
    reply = send("gemini", gates, safetySettings=asked)
    assert [each["threshold"] for each in provider.bodies[0]["safetySettings"]] == [
        "BLOCK_ONLY_HIGH",
        "OFF",
    ]
    assert degraded(reply) == ["safetySettings_adjusted"]
