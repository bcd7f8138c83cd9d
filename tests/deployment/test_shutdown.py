import pytest

from tests.support.dialects import anthropic
from tests.support.live import events
from tests.support.provider import sse


@pytest.mark.parametrize("workers", ["1", "2"])
def test_stopping_cancels_a_long_stream_and_records_its_usage(turing, provider, workers):
    server = turing.up("--workers", workers)
    agent = turing.python(
        "from tests.support.live import make_agent, make_instance\n"
        f"print(make_agent(make_instance(url='{provider.url}')).pk)"
    )
    *begun, _, _, _ = anthropic.events({"type": "text", "text": "Hello"})
    provider.answer(sse(*begun, 120))

    body = {"message": "Hi", "stream": True}
    with turing.api.stream("POST", f"/api/agent/{agent}/chat", json=body) as reply:
        stream = events(reply)
        assert any(event["type"] == "text" for event in stream)
        server.terminate()
        assert server.wait() == 0

    usage = "from llm_instances.usage.models import UsageRecord as U; u = U.objects.get()"
    assert turing.python(f"{usage}; print(u.status, u.input_tokens)") == "cancelled 10"
    assert "Traceback" not in server.said()
