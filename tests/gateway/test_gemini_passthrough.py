"""Gemini's dialect on Gemini and on Vertex AI: gated, metered, and otherwise untouched."""

import pytest

from capabilities.catalog.gemini.vertex import VERTEX_ONLY
from capabilities.descriptor import Kind
from capabilities.registry import of_kind
from llm_instances.models import InstanceCapability
from llm_instances.usage.models import UsageRecord
from llm_instances.wires.gemini.request import PLACEHOLDER_SIGNATURE
from tests.support.chat import dialect
from tests.support.gateway import Gateway, both_ways, degraded, model_on
from tests.support.gemini_client import HELLO, WEATHER, ask
from tests.support.live import KEY, make_instance
from tests.support.provider import Answer

GEMINI = dialect("gemini")
ASKED = {"contents": [HELLO]}
IMAGE_MODEL = "gemini-3.1-flash-image"
STORE, SERVER = "projects/p/locations/global/dataStores/ours", "https://mcp.example.com"
# For the tools that need any: the gate's settings, and the client's.
NEEDED = {
    "gemini-exa-search": ({"apiKey": "secret"}, {}),
    "gemini-retrieval": ({"vectorStoreIds": [STORE]}, {"vertexAiSearch": {"datastore": STORE}}),
    "gemini-mcp": (
        {"serverUrl": SERVER},
        [{"name": "remote", "streamableHttpTransport": {"url": SERVER}}],
    ),
}
TRIGGERS = [
    (tool.key, kind)
    for tool in of_kind(Kind.TOOL)
    if tool.provider == "GEMINI"
    for kind in tool.triggers.tool_types
]


@pytest.fixture
def send(gateway, provider):
    """Post fields to an instance, and return what it was sent and what was lost."""
    provider.default = GEMINI.says("Hi", stream=False)

    def send(instance, **fields):
        reply = gateway.gemini(instance.slug, ASKED | fields)
        assert reply.status_code == 200, reply.text
        return provider.bodies[-1], degraded(reply)

    return send


def gemini(provider, **fields):
    return make_instance("gemini", provider.url, **fields)


@both_ways
@pytest.mark.parametrize(
    ("vendor", "prefix"),
    [("gemini", "/v1beta"), ("vertex", "/v1beta1/projects/p/locations/global/publishers/google")],
)
def test_unknown_fields_survive_both_ways(gateway, provider, vendor, prefix, stream):
    provider.answer(GEMINI.reply({"text": "Hi"}, stream=stream, avgLogprobs=-0.5))
    options = {"project": "p"} if vendor == "vertex" else {}
    model = make_instance(vendor, provider.url, provider_options_json=options).slug
    body = ASKED | {"generationConfig": {"topK": 3, "responseModalities": ["TEXT"]}, "novel": 1}
    method = "streamGenerateContent?alt=sse" if stream else "generateContent"
    reply = gateway.gemini(model, body, method)
    [seen] = provider.requests
    assert (seen.path, seen.json) == (f"{prefix}/models/gemini-3.8-flash:{method}", body)
    assert KEY in str(seen.headers) and gateway.secret not in str(seen.headers)
    assert ("avgLogprobs" in reply.text, degraded(reply)) == (True, [])
    assert UsageRecord.objects.values_list("input_tokens", "output_tokens").get() == (10, 5)


@pytest.mark.parametrize(("key", "kind"), TRIGGERS)
def test_a_hosted_tool_needs_its_gate_in_any_spelling(send, provider, key, kind):
    config, settings = NEEDED.get(key, (None, {}))
    vendor = "vertex" if key in VERTEX_ONLY else "gemini"
    tools = [WEATHER | {kind: settings}]
    granted = {key: config}
    closed = make_instance(vendor, provider.url)
    if config:  # a store that the instance does not list is refused outright
        InstanceCapability.put(closed, key, False, config)
    sent, lost = send(closed, tools=tools)
    assert (sent["tools"], len(lost)) == ([WEATHER], 1)
    sent, lost = send(
        make_instance(vendor, provider.url, granted),
        tools=tools[0] | {"functionDeclarations": None},
    )
    assert (len(sent["tools"]), lost) == (1, [])


def test_what_no_gate_covers_is_not_sent(send, provider):
    fields = {"tools": [{"google_maps": {}}], "store": True}
    sent, lost = send(
        gemini(provider), **fields, generation_config={"response_format": {"image": {}}}
    )
    assert sent == ASKED
    assert set(lost) == {f"{name}_dropped" for name in ("googleMaps", "store", "responseFormat")}


def test_a_service_tier_passes_unless_it_is_vetoed(send, provider):
    instance = gemini(provider)
    assert send(instance, service_tier="priority") == (ASKED | {"serviceTier": "priority"}, [])
    InstanceCapability.put(instance, "gemini-service-tier", False, None)
    assert send(instance, service_tier="priority") == (ASKED, ["serviceTier_dropped"])


def test_an_operators_settings_bound_a_tool(send, provider):
    gates = {"gemini-google-search": {"blockedDomains": ["a.example"]}}
    search = {
        "googleSearch": {"excludeDomains": ["b.example"], "blockingConfidence": "BLOCK_ONLY_HIGH"}
    }
    sent, lost = send(make_instance("vertex", provider.url, gates), tools=[search])
    assert set(sent["tools"][0]["googleSearch"]["excludeDomains"]) == {"a.example", "b.example"}
    assert lost == ["blockingConfidence_dropped"]

    instance = gemini(provider, gates={"gemini-file-search": {"vectorStoreIds": ["ours"]}})
    stores = ["fileSearchStores/ours", "fileSearchStores/theirs"]
    sent, lost = send(instance, tools=[{"fileSearch": {"fileSearchStoreNames": stores}}])
    assert (sent["tools"], lost) == (
        [{"fileSearch": {"fileSearchStoreNames": stores[:1]}}],
        ["fileSearchStoreNames_dropped"],
    )
    assert send(instance, tools=sent["tools"])[1] == []


def test_gemini_alone_gives_several_candidates(gateway, send, provider):
    config = {"candidateCount": 2}
    assert send(gemini(provider), generationConfig=config) == (
        ASKED | {"generationConfig": config},
        [],
    )
    refused = gateway.gemini(
        model_on("openai-chat", provider), ASKED | {"generationConfig": config}
    )
    assert (refused.status_code, "candidateCount" in refused.text) == (400, True)


def test_vetoed_options_are_taken_out(send, provider):
    instance = gemini(provider)
    for key in ("reasoning-effort", "structured-outputs", "gemini-context-cache"):
        InstanceCapability.put(instance, key, False)
    config = {
        "thinking_config": {"thinking_level": "HIGH"},
        "response_mime_type": "application/json",
    }
    config["response_schema"] = {"type": "STRING"}
    sent, lost = send(instance, generation_config=config, cached_content="cachedContents/1")
    assert (sent, len(lost)) == (ASKED, 3)


@pytest.mark.parametrize("config", [{}, {"responseModalities": ["text", "image"]}])
def test_an_image_model_draws_only_through_its_gate(send, provider, config):
    sent, lost = send(gemini(provider, model_name=IMAGE_MODEL), generationConfig=config)
    assert (sent["generationConfig"], lost) == (
        {"responseModalities": ["TEXT"]},
        ["image_generation_dropped"],
    )
    instance = gemini(provider, model_name=IMAGE_MODEL, gates=["gemini-image-generation"])
    sent, lost = send(instance, generationConfig=config)
    assert (sent.get("generationConfig"), lost) == (
        {"responseModalities": ["TEXT", "IMAGE"]} if config else None,
        [],
    )


def test_values_are_fitted_to_the_model(send, provider):
    config = {
        "maxOutputTokens": 99_999,
        "temperature": 0,
        "thinkingConfig": {"thinkingLevel": "low"},
    }
    sent, lost = send(gemini(provider, model_name="gemini-2.5-flash"), generationConfig=config)
    thinking = {"includeThoughts": False, "thinkingBudget": 2048}
    assert sent["generationConfig"] == config | {
        "maxOutputTokens": 65_536,
        "thinkingConfig": thinking,
    }
    assert lost == ["maxOutputTokens_adjusted"]


@pytest.mark.parametrize(
    ("fields", "held"),
    [
        ({"cached_content": "cachedContents/1"}, "cachedContents/1"),
        ({"contents": {"parts": {"file_data": {"file_uri": "gs://b/a.pdf"}}}}, "gs://b/a.pdf"),
        ({"tools": {"file_search": {"file_search_store_names": ["fileSearchStores/s"]}}}, "s"),
    ],
)
def test_what_the_account_holds_must_be_listed_on_the_key(live, gateway, provider, fields, held):
    provider.default = GEMINI.says("Hi", stream=False)
    model = gemini(provider, gates=["gemini-file-search"]).slug
    assert gateway.gemini(model, ASKED | fields).status_code == 403
    assert Gateway.open(live, provider_ids=[held]).gemini(model, ASKED | fields).status_code == 200


def test_public_files_and_a_functions_own_fields_name_nothing_held(send, provider):
    own = {"name": "open", "args": {"file_id": "1"}}, {"name": "open", "response": {"file_id": "1"}}
    video = {"fileData": {"fileUri": "https://video.example/watch"}}
    contents = [
        {"role": "user", "parts": [video]},
        {"role": "model", "parts": [{"functionCall": own[0], "thoughtSignature": "c2lnbmVk"}]},
        {"role": "user", "parts": [{"functionResponse": own[1]}]},
    ]
    assert send(gemini(provider), contents=contents) == ({"contents": contents}, [])


@both_ways
def test_a_call_with_no_id_gets_its_signature_back(gateway, provider, stream):
    call = {"functionCall": {"name": "get_weather", "args": {}}, "thoughtSignature": "c2lnbmVk"}
    provider.answer(GEMINI.reply(call, stream=stream), GEMINI.says("Rain.", stream=False))
    client, model = gateway.google(), model_on("gemini", provider)
    first = ask(client, model, tools=[WEATHER], stream=stream)
    ask(client, model, first.answered("Rain", bare=True), tools=[WEATHER])
    assert provider.bodies[1]["contents"][1]["parts"] == [call]


def test_gemini_is_never_sent_turings_own_signatures(gateway, provider):
    made = [(f"toolu_{n}", "get_weather", {}) for n in range(2)]
    provider.answer(
        dialect("anthropic").calls(*made, stream=False), GEMINI.says("Hi", stream=False)
    )
    client = gateway.google()
    first = ask(client, model_on("anthropic", provider), tools=[WEATHER])
    ask(client, model_on("gemini", provider), first.answered("Rain", "Sun"), tools=[WEATHER])
    parts = provider.bodies[1]["contents"][1]["parts"]
    assert [part.get("thoughtSignature") for part in parts] == [PLACEHOLDER_SIGNATURE, None]


def test_each_host_counts_in_its_own_way(gateway, provider):
    provider.default = Answer({"totalTokens": 7})
    asked = ASKED | {"systemInstruction": {"parts": [{"text": "Be brief."}]}}
    for vendor in ("gemini", "vertex"):
        model = make_instance(vendor, provider.url).slug
        reply = gateway.gemini(model, {"generateContentRequest": asked}, "countTokens")
        assert (reply.json(), degraded(reply)) == ({"totalTokens": 7}, [])
    whole = {"generateContentRequest": asked | {"model": "models/gemini-3.8-flash"}}
    assert provider.bodies == [whole, asked]
    assert all(seen.path.endswith("gemini-3.8-flash:countTokens") for seen in provider.requests)
