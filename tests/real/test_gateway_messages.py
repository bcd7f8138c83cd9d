"""Anthropic's client, through the gateway, with a real model behind it."""

from tests.support.gateway import Gateway
from tests.support.live import make_instance
from tests.support.messages_client import ask


def test_ollama(live, ollama_server):
    model = make_instance("ollama", ollama_server.url, model_name=ollama_server.model).slug
    client = Gateway.open(live).anthropic()
    question = [{"role": "user", "content": "What is the capital of France?"}]
    for stream in (False, True):
        said = ask(client, model, question, stream=stream, max_tokens=12, temperature=0)
        assert "Paris" in said.text
        assert said.message["usage"]["output_tokens"] > 0
        assert said.degraded == []
