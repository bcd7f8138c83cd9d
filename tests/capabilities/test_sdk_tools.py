"""Every kind of built-in tool in the three SDKs reaches its provider, in a valid request."""

import re
from typing import get_args, get_type_hints

import pytest
from anthropic.types.beta import BetaToolUnionParam
from google.genai import types as google
from openai.types.responses import tool_param
from pydantic.alias_generators import to_camel

from capabilities.descriptor import Kind
from capabilities.registry import of_kind
from llm_instances.vendors import vendors
from tests.support.chat import dialect
from tests.support.gateway import degraded
from tests.support.live import make_instance
from tests.support.sdk_types import literals
from turing.reference.samples import sample_connections, sample_for

HOSTS = {
    "openai-responses": ("openai",),
    "anthropic": ("anthropic",),
    "gemini": ("gemini", "vertex"),
}
# The client's own functions, in their several forms.
NOT_BUILT_IN = {"function", "custom", "namespace", "functionDeclarations"}
# What agents are not sent, and why. A gateway client is served these too.
FOR_CLIENTS_ONLY = {
    "local_shell": ({"type": "local_shell"}, "`shell` has replaced it."),
    "googleSearchRetrieval": ({"googleSearchRetrieval": {}}, "`googleSearch` has replaced it."),
}


def kind_of(tool_type):
    """A type without its version: its date, or the form that it once had."""
    plain = re.sub(r"(_(use_)?preview)?(_\d{8}|_\d{4}_\d\d_\d\d)?$", "", tool_type)
    return re.sub(r"(?<=computer)_toolset$|_(bm25|regex)$", "", plain)


def kinds_in(union):
    types = (literals(get_type_hints(member)["type"]) for member in get_args(union))
    return {kind_of(each) for found in types for each in found}


KINDS = [
    (wire, kind)
    for wire, kinds in {
        "openai-responses": kinds_in(tool_param.ToolParam),
        "anthropic": kinds_in(BetaToolUnionParam),
        "gemini": {to_camel(name) for name in google.Tool.model_fields},
    }.items()
    for kind in sorted(kinds - NOT_BUILT_IN)
]


def sent_for_agents(wire):
    """Yield each native tool's entries of `tools`, with its gates, connection and whole body."""
    for capability in filter(lambda tool: tool.is_native_tool, of_kind(Kind.TOOL)):
        sample = sample_for(capability)
        places = (c for id in HOSTS[wire] for c in sample_connections(vendors()[id], wire))
        if connection := next(filter(sample.works, places), None):
            body = connection.endpoint.wire.encode(sample.request(connection)).body
            for tool in body.get("tools", ()):
                yield tool, sample.gates, connection, body


def kind_sent(tool, wire):
    return next(iter(tool)) if wire == "gemini" else kind_of(tool.get("type", "custom"))


def test_the_sdks_have_as_many_kinds_as_the_manual_says():
    assert (len(KINDS) - len(FOR_CLIENTS_ONLY), len(FOR_CLIENTS_ONLY)) == (35, 2)


@pytest.mark.parametrize(("wire", "kind"), KINDS)
def test_it_fires_for_an_agent_and_for_a_gateway_client(gateway, provider, wire, kind):
    if kind in FOR_CLIENTS_ONLY:
        tool, vendor = FOR_CLIENTS_ONLY[kind][0], HOSTS[wire][0]
        gates, model, rest = ["gemini-google-search"] if wire == "gemini" else [], {}, {}
    else:
        found = [each for each in sent_for_agents(wire) if kind_sent(each[0], wire) == kind]
        assert found, f"No capability sends {kind}."
        tool, opened, connection, body = found[-1]
        dialect(wire).check(body)
        vendor, model = connection.vendor.id, {"model_name": connection.endpoint.model}
        gates = {key: gate.config for key, gate in opened.items()}
        rest = {name: body[name] for name in ("tools", "mcp_servers") if name in body}

    name = make_instance(vendor, provider.url, gates, wire=wire, **model).slug
    provider.answer(dialect(wire).says("Hi", stream=False))
    asked = {"tools": [tool]} | rest
    if wire == "gemini":
        reply = gateway.gemini(name, asked | {"contents": [{"parts": [{"text": "Hi"}]}]})
    elif wire == "anthropic":
        hello = {"max_tokens": 100, "messages": [{"role": "user", "content": "Hi"}]}
        reply = gateway.post("/messages", asked | hello | {"model": name})
    else:
        reply = gateway.post("/responses", asked | {"model": name, "input": "Hi"})
    assert (reply.status_code, degraded(reply)) == (200, []), reply.text
    [sent] = provider.bodies
    dialect(wire).check(sent)
    assert tool in sent["tools"]
