"""An agent, over HTTP, with a real model behind it."""

import json

import pytest

from tests.support.askers import ByChat
from tests.support.chat import Talk
from tests.support.live import make_agent, make_instance


def converse(api, instance, stream, **agent):
    talk = Talk(api, make_agent(instance, temperature=0, max_output_tokens=12, **agent), stream)
    first, second = talk.say("What is the capital of France?"), talk.say("And of Italy?")
    assert first["text"] and second["text"]
    assert second["usage"]["inputTokens"] > first["usage"]["inputTokens"] > 0
    assert not second["usage"]["estimated"]
    return first


@pytest.mark.parametrize("stream", [False, True])
def test_ollama(api, ollama_server, stream):
    instance = make_instance("ollama", ollama_server.url, model_name=ollama_server.model)
    assert "Paris" in converse(api, instance, stream)["text"]


def test_ollama_refuses_tools_and_the_turn_goes_on(api, ollama_server):
    instance = make_instance("ollama", ollama_server.url, model_name=ollama_server.model)
    reply = converse(api, instance, True, picks=["turing-date-time"])
    assert [verdict["key"] for verdict in reply["degraded"]] == ["tool-calling"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_llama_cpp(api, llama_server, wire, stream):
    instance = make_instance("openai-compatible", llama_server.url, wire=wire)
    assert "Paris" in converse(api, instance, stream)["text"]


def test_ollama_gives_a_client_typed_output_though_the_agent_has_tools(gateway, ollama_server):
    instance = make_instance("ollama", ollama_server.url, model_name=ollama_server.model)
    agent = make_agent(instance, picks=["turing-date-time"], temperature=0, max_output_tokens=200)
    gateway.key.agents.add(agent)
    client = ByChat(gateway, f"agent/{agent.slug}")
    client.typed(
        {"type": "object", "properties": {"city": {"enum": ["Paris"]}}, "required": ["city"]}
    )
    assert json.loads(client.say("What is the capital of France?").text) == {"city": "Paris"}
