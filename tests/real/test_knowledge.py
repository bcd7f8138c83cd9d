"""A knowledge base that a real llama.cpp embeds."""

from llm_instances.usage.models import UsageRecord
from tests.knowledge.conftest import Base
from tests.support.live import make_instance


def test_a_passage_is_fitted_to_what_the_server_takes(api, llama_embedder):
    instance = make_instance("openai-compatible", llama_embedder.url, model_name="smollm2")
    base = Base(api, embeddingInstanceId=str(instance.pk))
    text = " ".join(f"Ferry {number} leaves at {number}:15." for number in range(10, 40))
    document = base.add("ferries.txt", text)
    assert (document["status"], document["error"]) == ("ready", "")
    assert UsageRecord.objects.exclude(error="").exists()
    found = base.search("boats")
    assert (found["method"], found["results"][0]["text"]) == ("hybrid", text)
