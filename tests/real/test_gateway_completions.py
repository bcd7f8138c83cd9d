"""OpenAI's client, through the gateway, with a real model behind it."""

from tests.support.completions_client import ask
from tests.support.gateway import Gateway
from tests.support.live import make_instance


def test_ollama_translated_and_passed_through(live, ollama_server):
    client = Gateway.open(live).openai()
    question = [{"role": "user", "content": "What is the capital of France?"}]
    for vendor in ("ollama", "openai-compatible"):
        model = make_instance(vendor, ollama_server.url, model_name=ollama_server.model).slug
        for stream in (False, True):
            said = ask(client, model, question, stream=stream, max_tokens=12, temperature=0)
            assert "Paris" in said.text
            assert min(said.tokens) > 0
            assert (said.message["role"], said.degraded) == ("assistant", [])
