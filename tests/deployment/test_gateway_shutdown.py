import httpx
import openai
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.dialects import anthropic
from tests.support.live import events
from tests.support.messages_client import HELLO, text
from tests.support.open_responses import events_of_turn, final
from tests.support.provider import sse


def test_stopping_with_a_gateway_stream_open_loses_no_usage(turing, provider):
    server = turing.up("--workers", "1")
    instance = {"title": "Claude", "vendor": "anthropic", "modelName": "claude-sonnet-5-6"}
    made = turing.api.post("/api/llm", json=instance | {"url": provider.url, "apiKey": "secret"})
    key = turing.api.post("/api/gateway/key", json={"title": "CI", "budgetUsd": 5}).json()["key"]
    body = {"model": made.json()["slug"], "max_tokens": 9, "messages": [HELLO]}
    provider.default = anthropic.says("Hi", stream=False)

    with httpx.Client(base_url=turing.api.base_url, headers={"x-api-key": key}) as client:
        for _ in range(20):
            client.post("/v1/messages", json=body, timeout=60).raise_for_status()
        provider.answer(sse(*anthropic.events(text("Hello"))[:-3], 120))
        with client.stream("POST", "/v1/messages", json=body | {"stream": True}) as reply:
            stream = events(reply)
            assert any(event["type"] == "content_block_delta" for event in stream)
            server.terminate()
            assert server.wait() == 0

    counts = turing.python(
        "from llm_instances.budgets.models import Reservation as R\n"
        "from llm_instances.usage.models import UsageRecord as U\n"
        "print(U.objects.count(), U.objects.filter(status='ok').count(), R.objects.count())"
    )
    assert counts == "21 20 0"


def test_a_websockets_turn_ends_before_the_server_stops(turing, provider):
    server = turing.up(TURING_STOP_SECONDS="60")
    instance = {"title": "Claude", "vendor": "anthropic", "modelName": "claude-sonnet-5-6"}
    turing.api.post("/api/llm", json=instance | {"url": provider.url, "apiKey": "throwaway"})
    key = turing.api.post("/api/gateway/key", json={"title": "App"}).json()["key"]
    *begun, last = anthropic.events({"type": "text", "text": "Hello"})
    provider.answer(sse(*begun, 3, last))

    client = openai.OpenAI(base_url=str(turing.api.base_url.join("/v1")), api_key=key)
    with client.responses.connect() as connection:
        connection.response.create(model="claude", input="Hi")
        provider.wait_for(1)
        server.terminate()
        assert final(events_of_turn(connection))["status"] == "completed"
        with pytest.raises(ConnectionClosed, match="1012"):
            connection.recv_bytes()
    assert server.wait() == 0
    assert "Traceback" not in server.said()
