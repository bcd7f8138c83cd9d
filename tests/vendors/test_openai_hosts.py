from decimal import Decimal

import pytest

from capabilities.messages import Source
from capabilities.target import Gate
from tests.support.calls import KEY, connect, request_for, run, sent, user, verdict
from tests.support.dialects import openai_responses as dialect

SEARCH = "openai-web-search"
AZURE = "https://acme.openai.azure.com"


@pytest.mark.parametrize(
    ("vendor", "url", "expected"),
    [
        ("openai", "", "https://api.openai.com/v1"),
        ("openai", " http://host:8000 ", "http://host:8000/v1"),
        ("openai", "http://host/v1/", "http://host/v1"),
        ("openai", "http://host/api/v4/chat/completions", "http://host/api/v4"),
        ("azure-openai", f"{AZURE}/", f"{AZURE}/openai/v1"),
        ("azure-openai", f"{AZURE}/openai/v1/responses", f"{AZURE}/openai/v1"),
        ("azure-openai", f"{AZURE}/openai/responses?api-version=preview", f"{AZURE}/openai/v1"),
        (
            "azure-openai",
            f"{AZURE}/x/openai/deployments/d/chat/completions",
            f"{AZURE}/x/openai/v1",
        ),
        ("perplexity", "https://api.perplexity.ai", "https://api.perplexity.ai/v1"),
    ],
)
def test_urls_are_normalised(vendor, url, expected):
    connection = connect(vendor, url=url)
    assert sent(connection, request_for(connection)).url == f"{expected}/responses"


@pytest.mark.parametrize(
    ("vendor", "header", "value"),
    [
        ("openai", "authorization", f"Bearer {KEY}"),
        ("perplexity", "authorization", f"Bearer {KEY}"),
        ("azure-openai", "api-key", KEY),
    ],
)
async def test_each_host_is_called_with_its_key_and_told_not_to_store(
    upstream, vendor, header, value
):
    connection = connect(vendor, url=upstream.url)
    upstream.answer(dialect.says("Hi", stream=False))
    assert (await run(connection, request_for(connection))).reply.message.text == "Hi"
    assert upstream.requests[0].headers[header] == value
    assert upstream.bodies[0]["store"] is False


def test_an_azure_deployment_follows_its_base_models_rules():
    connection = connect("azure-openai", "prod", AZURE, options={"baseModel": "gpt-4.1"})
    assert connection.target.abilities.reasoning == "none"
    plan = request_for(connection, options={"moderation": True}).plan
    assert verdict(plan, "moderation").reason == "vendor_unsupported"


def searching(wire, config):
    connection = connect("perplexity", "sonar", wire=wire, gates={SEARCH: Gate(True, config)})
    options = {"structured-outputs": {"schema": {"type": "object"}}}
    request = request_for(connection, picks=(SEARCH,), options=options)
    return request.plan, sent(connection, request)


def test_perplexity_gets_search_and_schemas_in_its_own_shape():
    config = {"blockedDomains": ["a.com"], "country": "FR", "maxUses": 1}
    plan, http = searching("openai-responses", config)
    assert http.body["model"] == "perplexity/sonar"
    assert http.body["tools"] == [
        {
            "type": "web_search",
            "filters": {"search_domain_filter": ["-a.com"]},
            "user_location": {"country": "FR"},
        }
    ]
    assert http.body["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert not http.body.keys() & {"include", "text", "max_tool_calls"}
    assert "no effect" in verdict(plan, SEARCH).message


def test_sonar_searches_only_when_both_gates_are_open():
    _, http = searching("openai-chat", {"allowedDomains": ["a.com"], "contextSize": "low"})
    assert http.url == "https://api.perplexity.ai/chat/completions"
    assert http.body["search_domain_filter"] == ["a.com"]
    assert http.body["web_search_options"] == {"search_context_size": "low"}
    assert not http.body.keys() & {"disable_search", "store"}
    closed = connect("perplexity", "sonar-pro")
    assert sent(closed, request_for(closed, picks=(SEARCH,))).body["disable_search"] is True


@pytest.mark.parametrize("stream", [False, True])
async def test_perplexitys_results_become_sources_and_citations(upstream, stream):
    found = {"id": 1, "url": "https://a.com", "title": "A", "snippet": "So."}
    items = [{"type": "search_results", "results": [found]}, dialect.message("Yes.[web:1][7]")]
    usage = {"input_tokens": 1, "output_tokens": 1, "cost": {"total_cost": 0.005}}
    connection = connect("perplexity", url=upstream.url)
    upstream.answer(dialect.answer(items, stream=stream, usage=usage))
    reply = (await run(connection, request_for(connection, stream=stream))).reply
    assert reply.message.parts[1].sources == [Source("https://a.com", "A", "So.")]
    assert [(c.url, c.start, c.end) for c in reply.citations] == [("https://a.com", 4, 11)]
    assert reply.usage.cost_usd == Decimal("0.005")
    again = sent(connection, request_for(connection, [user("Hi"), reply.message])).body
    assert again["input"][1:] == [
        {"type": "message", "role": "assistant", "content": "Yes.[web:1][7]"}
    ]
