"""Whatever a reply or an instance shows is priced, or makes the cost unknown."""

from decimal import Decimal
from typing import get_args

import botocore.session
import pytest
from anthropic.types.beta import BetaUsage
from google.genai.types import GenerateContentResponseUsageMetadata
from openai.types import CompletionUsage
from openai.types.responses import ResponseUsage
from openai.types.responses.response import ToolUsage
from pydantic import BaseModel

from capabilities.events import Usage
from capabilities.registry import registry
from llm_instances.budgets.worst_case import worst_price, worst_usage
from llm_instances.usage.prices import quote
from llm_instances.usage.purchases import ChatPurchase
from llm_instances.usage.rates import TOOLS_WITH_FEES
from llm_instances.vendors.tariffs import FREE_TOOLS
from llm_instances.wires.anthropic import usage as claude
from llm_instances.wires.bedrock_converse import usage as converse
from llm_instances.wires.gemini import usage as gemini
from llm_instances.wires.openai_chat import usage as chat
from llm_instances.wires.openai_responses import usage as responses
from llm_instances.wires.usage_fields import PRICED
from tests.support.calls import connect, request_for, run
from tests.support.chat import dialect
from tests.support.provider import Answer

OWN = {"inputPerMillion": 2, "outputPerMillion": 10}
SONNET = "claude-sonnet-4-6"  # $3 and $15
VENDORS = {
    "anthropic": "anthropic",
    "openai-chat": "openai",
    "openai-responses": "openai",
    "gemini": "gemini",
    "bedrock-converse": "bedrock",
}


@pytest.fixture
def bought(upstream):
    """The cost of a reply of 1,000 and 100 tokens, with these counts and fields added."""

    async def buy(vendor, model, counts=None, fields=None, picks=(), **instance):
        connection = connect(vendor, model, upstream.url, gates=list(picks), **instance)
        body = dialect(connection.endpoint.wire.id).says("Hi", stream=False, usage=(1000, 100)).body
        body["usageMetadata" if "usageMetadata" in body else "usage"] |= counts or {}
        upstream.answer(Answer(body | {"model": model, "modelVersion": model} | (fields or {})))
        request = request_for(connection, picks=picks)
        result = await run(connection, request)
        assert result.error is None
        purchase = ChatPurchase(connection, request)
        purchase.receive(result.reply, billable=True)
        return purchase.price()

    return buy


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def unaccounted(model, known):
    model.model_rebuild()
    for name, field in model.model_fields.items():
        entry = known.get(field.alias or name)
        if not entry:
            yield f"{model.__name__}.{name}"
        elif not isinstance(entry, str):
            for inner in models_in(field.annotation):
                yield from unaccounted(inner, entry)


@pytest.mark.parametrize(
    ("model", "known"),
    [
        (BetaUsage, claude.FIELDS),
        (CompletionUsage, chat.FIELDS),
        (ResponseUsage, responses.FIELDS),
        (ToolUsage, responses.TOOL_FIELDS),
        (GenerateContentResponseUsageMetadata, gemini.FIELDS),
    ],
)
def test_each_field_of_the_sdks_is_priced_or_free_for_a_reason(model, known):
    assert list(unaccounted(model, known)) == []


def test_each_field_of_converse_is_priced_or_free_for_a_reason():
    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    assert service.shape_for("TokenUsage").members.keys() <= converse.FIELDS.keys()


def priced_paths(known, path=()):
    for name, entry in known.items():
        if entry == PRICED:
            yield (*path, name)
        elif not isinstance(entry, str):
            yield from priced_paths(entry, (*path, name))


@pytest.mark.parametrize(
    ("wire", "known"),
    [("anthropic", claude), ("openai-chat", chat), ("openai-responses", responses)],
)
async def test_each_count_that_is_called_priced_moves_the_cost(bought, wire, known):
    names = ("cacheRead", "cacheWrite", "cacheWrite1h", "cacheWrite12h", "reasoning")
    names += ("inputAudio", "inputImage", "inputVideo", "outputAudio", "outputImage")
    prices = OWN | {f"{name}PerMillion": 20 + n for n, name in enumerate(names)}
    writes = {
        "ephemeral_1h_input_tokens": {"cache_creation_input_tokens": 50},
        "ttl_12h_tokens": {"input_tokens_details": {"cache_write_tokens": 50}},
    }

    async def buy(counts):
        return await bought(VENDORS[wire], "m", counts, wire=wire, prices=prices)

    for *parents, name in priced_paths(known.FIELDS):
        if name.endswith(("_tokens", "_requests", "_queries")) and "iterations" not in parents:
            counts = writes.get(name, {})
            before, place = await buy(counts), counts
            for parent in parents:
                place = place.setdefault(parent, {})
            place[name] = 5000 if name == "completion_tokens" else 7
            assert await buy(counts) != before, name


def test_each_native_tool_is_free_or_has_a_fee():
    functions = {each.function for each in registry().values() if each.is_native_tool}
    assert functions - FREE_TOOLS - set(TOOLS_WITH_FEES) == {"realtime_voice"}


@pytest.mark.parametrize("wire", VENDORS)
async def test_a_new_count_makes_the_cost_unknown_until_it_is_priced(bought, wire):
    counts = {"new": {"gadgets": 3, "unused": 0}, "queue_time": 0.2}
    cost = await bought(VENDORS[wire], "m", counts, wire=wire, prices=OWN)
    assert (cost.usd, cost.known) == (None, Decimal("0.003"))
    assert 'for otherPerUnit["new.gadgets"]. An operator' in cost.why_unknown

    prices = OWN | {"otherPerUnit": {"new.gadgets": 0.01}}
    cost = await bought(VENDORS[wire], "m", counts, wire=wire, prices=prices)
    assert cost.usd == Decimal("0.033")


@pytest.mark.parametrize(
    ("item", "key"),
    [
        ("code_interpreter_call", "toolCallsPerThousand.code_execution"),
        ("image_generation_call", "toolCallsPerThousand.image_generation"),
        ("teleport_call", 'otherPerUnit["teleport_call"]'),
    ],
)
async def test_a_tool_with_no_price_makes_the_cost_unknown(bought, item, key):
    cost = await bought("openai", "gpt-5", fields={"output": [{"type": item, "id": "a"}]})
    assert (cost.usd, cost.known) == (None, Decimal("0.00225"))
    assert key in cost.why_unknown


async def test_claudes_code_is_free_only_beside_its_web_tools(bought):
    ran = {
        "content": [{"type": "server_tool_use", "id": "a", "name": "code_execution", "input": {}}]
    }
    alone = await bought("anthropic", SONNET, fields=ran, picks=("anthropic-code-execution",))
    newer = {"tool_versions": {"anthropic-web-search": "web_search_20260209"}}
    beside = await bought(
        "anthropic", SONNET, fields=ran, picks=("anthropic-web-search",), learned=newer
    )
    assert (alone.usd, beside.usd) == (None, Decimal("0.0045"))


@pytest.mark.parametrize(
    ("deployment", "base", "answered"),
    [
        ("prod-chat", "gpt-4o", "prod-chat"),
        ("gpt-4o-mini", "gpt-4o", "gpt-4o-mini"),
        ("gpt-4o-mini", "", "gpt-4o"),
    ],
)
async def test_azure_bills_the_model_and_not_the_deployment(bought, deployment, base, answered):
    options = {"baseModel": base}
    cost = await bought("azure-openai", deployment, fields={"model": answered}, options=options)
    assert cost.usd == Decimal("0.0035")


@pytest.mark.parametrize(
    ("counts", "usd"),
    [
        ({"inference_geo": "global"}, "0.0045"),
        ({"inference_geo": "us"}, "0.00495"),
        ({"inference_geo": "us", "server_tool_use": {"web_search_requests": 1}}, "0.01495"),
        ({"inference_geo": "moon"}, None),
        ({"speed": "ludicrous"}, None),
        ({"iterations": [{"type": "fallback_message"}]}, None),
        (
            {
                "iterations": [
                    {"type": "advisor_message", "model": "claude-opus-4-8", "output_tokens": 1000}
                ]
            },
            "0.0295",
        ),
        ({"iterations": [{"type": "advisor_message", "model": "x", "output_tokens": 9}]}, None),
    ],
)
async def test_what_claude_reports(bought, counts, usd):
    assert (await bought("anthropic", SONNET, counts)).usd == (usd and Decimal(usd))


@pytest.mark.parametrize(
    ("vendor", "model", "place", "factor"),
    [
        ("vertex", SONNET, {"options": {"region": "us-east5"}}, "1.1"),
        ("vertex", SONNET, {"options": {"region": "global"}}, "1"),
        ("vertex", SONNET, {"url": "https://aiplatform.eu.rep.googleapis.com"}, "1.1"),
        ("vertex", "claude-sonnet-4@20250514", {"options": {"region": "us-east5"}}, "1"),
        ("vertex", "gemini-3.5-flash", {"options": {"region": "eu"}}, "1.1"),
        ("vertex", "gemini-2.5-flash", {"options": {"region": "us-central1"}}, "1"),
        ("openai", "gpt-5.4", {"url": "https://eu.api.openai.com/v1"}, "1.1"),
        ("openai", "gpt-5", {"url": "https://eu.api.openai.com/v1"}, "1"),
    ],
)
def test_a_regional_endpoint_has_its_premium(vendor, model, place, factor):
    usual = quote(connect(vendor, model), model, Usage(1000, 100)).usd
    regional = quote(connect(vendor, model, **place), model, Usage(1000, 100)).usd
    assert regional == usual * Decimal(factor)


@pytest.mark.parametrize(
    ("vendor", "model", "place"),
    [
        ("openai", "gpt-rosalind-research", {"url": "https://eu.api.openai.com/v1"}),
        ("vertex", "gemini-3-flash-preview", {"options": {"region": "eu"}}),
    ],
)
def test_a_regions_price_is_unknown_where_no_source_gives_it(vendor, model, place):
    assert quote(connect(vendor, model), model, Usage(1000, 100)).usd
    assert quote(connect(vendor, model, **place), model, Usage(1000, 100)).usd is None


@pytest.mark.parametrize(
    ("model", "fee"), [("gemini-2.5-flash", "0.035"), ("gemini-3.5-flash", "0.056")]
)
def test_four_queries_are_one_grounded_prompt_before_gemini_3(model, fee):
    assert quote(connect("gemini", model), model, Usage(web_searches=4)).usd == Decimal(fee)


def test_an_hours_cache_costs_double_where_the_list_is_silent():
    model, usage = "claude-3-5-haiku", Usage(1000, 0, 0, 1000, 1000)
    assert quote(connect("vertex", model), model, usage).usd == Decimal("0.0016")


async def test_audio_and_image_tokens_have_their_own_rates(bought):
    audio = {"audio_tokens": 50}
    counts = {"prompt_tokens_details": audio, "completion_tokens_details": audio}
    cost = await bought("openai", "gpt-audio", counts, wire="openai-chat")
    assert cost.usd * 10**6 == 950 * 2.5 + 50 * 32 + 50 * 10 + 50 * 64

    drawn = {"candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 80}]}
    cost = await bought("gemini", "gemini-2.5-flash-image", drawn)
    assert cost.usd * 10**6 == 300 + 20 * 2.5 + 80 * 30

    heard = {
        "cachedContentTokenCount": 400,
        "promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 600}],
        "cacheTokensDetails": [{"modality": "AUDIO", "tokenCount": 200}],
    }
    cost = await bought("gemini", "gemini-3-flash-preview", heard)
    assert cost.usd * 10**6 == 200 * 0.5 + 400 * 1 + 10 + 20 + 100 * 3


def test_a_reservation_has_the_same_factors():
    def worst(vendor, model, *picks, cached=False, **instance):
        options = {"gemini-context-cache": {"ttlSeconds": 600}} if cached else {}
        connection = connect(vendor, model, gates=list(picks), **instance)
        request = request_for(connection, picks=picks, system="Rules", options=options)
        return worst_price(connection, worst_usage(request), request.plan)

    regional = worst("vertex", SONNET, options={"region": "eu"}).usd
    assert (
        regional == worst("anthropic", SONNET).usd == worst("vertex", SONNET).usd * Decimal("1.1")
    )
    assert "code_execution" in worst("anthropic", SONNET, "anthropic-code-execution").why_unknown
    assert "cacheStorage" in worst("gemini", "", cached=True).why_unknown
    assert worst("gemini", "", "gemini-code-execution").usd > 0
    assert worst("gemini", "gemini-2.5-flash-image").usd > 0


@pytest.mark.parametrize(
    ("kind", "prices", "usd"),
    [
        ("global", {}, "0.0035"),
        ("data-zone-eu", {}, "0.00385"),
        ("regional", {}, None),
        ("regional", {"regions": {"regional": 1.2}}, "0.0042"),
    ],
)
async def test_an_azure_deployment_is_priced_by_its_type(bought, kind, prices, usd):
    cost = await bought("azure-openai", "gpt-4o", options={"deploymentType": kind}, prices=prices)
    assert cost.usd == (usd and Decimal(usd))
