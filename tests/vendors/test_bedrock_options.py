"""Bedrock's own options, on both of its wires."""

import json

import pytest

from capabilities.events import Finish
from capabilities.target import Gate
from llm_instances.budgets.worst_case import worst_usage
from tests.support.calls import connect, request_for, sent
from tests.support.chat import dialect
from tests.support.gateway import degraded
from tests.support.live import make_instance
from tests.support.sdk_types import bedrock

CLAUDE, NOVA = "us.anthropic.claude-sonnet-4-6", "amazon.nova-2-lite-v1:0"
GUARDRAIL = {"guardrailId": "abc123", "guardrailVersion": "2"}
OPTIONS = {
    "bedrock-guardrail": GUARDRAIL,
    "bedrock-service-tier": "priority",
    "bedrock-latency": True,
}


def http_for(model, options, **fields):
    connection = connect("bedrock", model, **fields)
    return sent(connection, request_for(connection, options=options))


@pytest.mark.parametrize("model", [NOVA, CLAUDE])
def test_converse_has_them_in_its_body(model):
    body = http_for(model, OPTIONS, wire="bedrock-converse").body
    dialect("bedrock-converse").check(body)
    assert body["guardrailConfig"] == {"guardrailIdentifier": "abc123", "guardrailVersion": "2"}
    assert (body["serviceTier"], body["performanceConfig"]) == (
        {"type": "priority"},
        {"latency": "optimized"},
    )


def test_invoke_has_them_in_the_headers_that_botocore_names():
    http, members = http_for(CLAUDE, OPTIONS), bedrock().shape_for("InvokeModelRequest").members
    names = ("guardrailIdentifier", "guardrailVersion", "serviceTier", "performanceConfigLatency")
    headers = [members[name].serialization["name"].lower() for name in names]
    assert [http.headers[header] for header in headers] == ["abc123", "2", "priority", "optimized"]
    assert http.body == http_for(CLAUDE, {}).body


def test_openais_models_take_an_effort():
    body = http_for("openai.gpt-oss-120b-1:0", {"reasoning-effort": "low"}).body
    dialect("bedrock-converse").check(body)
    assert body["outputConfig"] == {"effort": "low"}


@pytest.mark.parametrize(
    "authors", [False, True, {"guardrailId": "lax", "guardrailVersion": "9"}, {"guardrailId": "?"}]
)
def test_an_author_cannot_get_round_the_instances_guardrail(authors):
    gates = {"bedrock-guardrail": Gate(True, {"guardrailId": "abc123"})}
    body = http_for(NOVA, {"bedrock-guardrail": authors}, gates=gates).body
    assert body["guardrailConfig"] == {"guardrailIdentifier": "abc123", "guardrailVersion": "DRAFT"}


def test_nor_can_a_client_whose_request_passes_through(gateway, provider):
    provider.answer(dialect("anthropic").says("Hi", stream=False))
    gates = {"bedrock-guardrail": GUARDRAIL}
    name = make_instance("bedrock", provider.url, gates, model_name=CLAUDE).slug
    body = {"model": name, "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    own = {"guardrailConfig": {"guardrailIdentifier": "lax"}, "serviceTier": {"type": "priority"}}
    own["amazon-bedrock-guardrailConfig"] = {"tagSuffix": "only"}
    reply = gateway.post("/messages", body | own)
    assert degraded(reply) == [f"{name.replace('-', '_')}_dropped" for name in own]
    assert provider.bodies[0].keys().isdisjoint(own)
    headers = provider.requests[0].headers
    assert headers["x-amzn-bedrock-guardrailidentifier"] == "abc123"
    assert "x-amzn-bedrock-service-tier" not in headers


def test_invoke_is_billed_as_asked_and_tells_of_a_guardrail():
    connection = connect("bedrock", CLAUDE)
    request = request_for(connection, options={"bedrock-service-tier": "priority"})
    decoder = connection.endpoint.wire.decoder(request)
    body = {"content": [], "stop_reason": "end_turn", "usage": {"input_tokens": 1}}
    body["amazon-bedrock-guardrailAction"] = "INTERVENED"
    decoder.read([json.dumps(body).encode()], whole=True)
    assert decoder.reply.finish is Finish.CONTENT_FILTER
    assert decoder.reply.usage.service_tier == worst_usage(request).service_tier == "priority"
