"""What is reserved for a call covers whatever makes it dearer."""

from decimal import Decimal

import pytest

from capabilities.events import Reply, Usage
from llm_instances.budgets.models import Reservation
from llm_instances.budgets.worst_case import worst_price, worst_usage
from llm_instances.usage.prices import quote
from llm_instances.wires.anthropic.usage import read_usage
from tests.support.calls import connect, request_for
from tests.support.chat import dialect, instance_on
from tests.support.live import eventually
from tests.support.messages_client import HELLO, MARKER, SEARCH, text

PRICES = {
    "inputPerMillion": 1,
    "outputPerMillion": 0,
    "searchesPerThousand": 0,
    "cacheWritePerMillion": 1.25,
    "cacheWrite1hPerMillion": 2,
    "serviceTiers": {"priority": 3, "fast": 6, "flex": 0.5},
}
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
BODIES = {"anthropic": {"messages": [HELLO], "max_tokens": 9}, "openai-responses": {"input": "Hi"}}


@pytest.fixture
def reserved(gateway, provider):
    """The dollars for each million tokens that are held while a call runs, and the tokens."""
    gateway.key.set_limits(None, 100, "month")

    def reserved(wire, fields, gates=()):
        provider.default = dialect(wire).says("Hi", stream=False)
        provider.default.body = (60, provider.default.body)
        named = {"model_name": "claude-opus-5-5" if wire == "anthropic" else "gpt-5"}
        model = instance_on(wire, provider, prices_json=PRICES, gates=gates, **named).slug
        path = "/messages" if wire == "anthropic" else "/responses"
        cap = {} if wire == "anthropic" else {"max_output_tokens": 9}
        with gateway.connection(
            path, BODIES[wire] | fields | cap | {"model": model, "stream": True}
        ):
            provider.wait_for(1)
            held = Reservation.objects.get()
        eventually(lambda: not Reservation.objects.exists())
        return held.usd * 1_000_000 / (held.tokens - 9), held.tokens

    return reserved


@pytest.mark.parametrize(
    ("wire", "fields", "rate"),
    [
        ("anthropic", {}, 1),
        ("anthropic", {"system": [text("A", **HOUR), text("B", **MARKER)]}, 2),
        ("anthropic", {"speed": "fast"}, 6),
        ("openai-responses", {"service_tier": "priority"}, 3),
        ("openai-responses", {"service_tier": "flex"}, 1),
    ],
)
def test_the_dearest_rate_is_reserved(reserved, wire, fields, rate):
    assert reserved(wire, fields)[0] == Decimal(rate)


def test_what_searches_add_to_the_prompt_is_reserved(reserved):
    tools = {"tools": [SEARCH | {"max_uses": 2}]}
    assert 10_000 < reserved("anthropic", tools, ["anthropic-web-search"])[1] < 10_100


def test_an_advisors_tokens_are_reserved(reserved):
    config = {"model": "claude-opus-4-8", "maxUses": 2, "maxTokens": 5000}
    tools = {"tools": [{"type": "advisor_20260301", "name": "advisor", "model": config["model"]}]}
    assert 10_000 < reserved("anthropic", tools, {"anthropic-advisor": config})[1] < 10_500


def test_a_tool_with_a_fee_is_reserved_for_five_calls():
    key = "openai-image-generation"
    prices = {"toolCallsPerThousand": {"image_generation": 40}}
    held = []
    for connection in (connect("openai", "gpt-5", gates=[key], prices=p) for p in ({}, prices)):
        request = request_for(connection, picks=(key,))
        held.append(worst_price(connection, worst_usage(request), request.plan))
    assert held[0].usd is None
    assert held[1].usd - held[0].known == Decimal("0.2")


def test_audio_and_twelve_hour_cache_writes_are_reserved():
    def held(prices, audio_tokens=0):
        prices |= {"inputPerMillion": 1, "outputPerMillion": 0}
        connection = connect("openai", "gpt-5", prices=prices)
        return worst_price(connection, Usage(10**6), request_for(connection).plan, audio_tokens).usd

    assert held({}) == 1
    assert held({"cacheWrite12hPerMillion": 2}) == 2
    assert held({"inputAudioPerMillion": 11}, 10**5) == 2


def test_a_compaction_does_not_make_a_short_call_long():
    long = {"aboveTokens": 200_000, "inputPerMillion": 2}
    connection = connect("anthropic", "claude-opus-4-6", prices=PRICES | {"longContext": long})
    compaction = {"type": "compaction", "input_tokens": 150_000}
    read_usage({"input_tokens": 100_000, "iterations": [compaction]}, reply := Reply())
    assert quote(connection, "", reply.usage, extras=reply.extras).usd == Decimal("0.25")
