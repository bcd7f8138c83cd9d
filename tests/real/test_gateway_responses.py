"""OpenAI's Responses client, through the gateway, with a real model behind it."""

from tests.support.gateway import Gateway
from tests.support.live import make_instance
from tests.support.responses_client import ask, user


def test_ollama(live, ollama_server):
    model = make_instance("ollama", ollama_server.url, model_name=ollama_server.model).slug
    client = Gateway.open(live).openai()
    question = [user("What is the capital of France?")]
    for stream in (False, True):
        said = ask(client, model, question, stream=stream, max_output_tokens=16, temperature=0)
        assert "Paris" in said.text
        assert said.response["usage"]["output_tokens"] > 0
        assert said.degraded == []
