"""The Responses WebSocket, beyond what the specification's own cases ask of it."""

import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from llm_instances.usage.models import UsageRecord
from tests.support.dialects import anthropic as claude
from tests.support.gateway import model_on
from tests.support.live import eventually
from tests.support.open_responses import error_code, events_of_turn, final, turn
from tests.support.provider import sse
from tests.support.responses_client import SEARCH
from turing.gateway.models import SavedResponse
from turing.gateway.responses import socket

*BEGUN, _, _, _ = claude.events({"type": "text", "text": "Hello"})


@pytest.fixture
def asked(provider):
    provider.default = claude.says("Hi", stream=True)
    return {"model": model_on("anthropic", provider), "input": "Hello"}


@pytest.fixture
def connection(gateway):
    with gateway.openai().responses.connect() as connection:
        yield connection


def test_a_stored_turn_goes_on_anywhere_and_an_unstored_one_leaves_nothing(
    gateway, connection, asked, provider
):
    private = final(turn(connection, **asked, store=False))["id"]
    assert not SavedResponse.objects.exists()
    mixed = final(turn(connection, **asked, previous_response_id=private))["id"]
    assert final(turn(connection, **asked, previous_response_id=mixed))["status"] == "completed"
    assert len(provider.bodies[-1]["messages"]) == 5
    stored = final(turn(connection, **asked))["id"]
    for previous, status in ((stored, 200), (mixed, 400), (private, 400)):
        body = asked | {"previous_response_id": previous, "stream": True}
        assert gateway.post("/responses", body).status_code == status


def test_a_warm_up_calls_no_model(connection, asked, provider):
    for given in ([], "Codex's preamble"):
        warm = final(turn(connection, **asked | {"input": given}, generate=False, store=False))
        assert (warm["status"], warm["output"]) == ("completed", [])
        final(turn(connection, **asked, previous_response_id=warm["id"], store=False))
    assert ["preamble" in json.dumps(body) for body in provider.bodies] == [False, True]


def test_turns_wait_in_order_and_keep_their_lanes(connection, asked):
    for lane in "ab":
        connection.response.create(**asked, stream_id=lane, store=False)
    first, second = events_of_turn(connection), events_of_turn(connection)
    assert [{event["stream_id"] for event in events} for events in (first, second)] == [
        {"a"},
        {"b"},
    ]
    assert final(turn(connection, **asked, previous_response_id=final(first)["id"]))["output"]


def test_each_turn_is_gated_and_admitted(gateway, connection, asked):
    gateway.key.set_limits(1, None, "month")
    opening, *_ = turn(connection, **asked, tools=[SEARCH])
    assert opening["headers"]["x-gateway-degraded"] == "server_tool_web_search_dropped"
    # A second turn may fall into the next minute, but then a third cannot.
    refused = [turn(connection, **asked)[0] for _ in range(2)]
    assert any(e.get("status") == 429 and e["error"]["headers"]["retry-after"] for e in refused)


def test_a_revoked_key_is_noticed(gateway, connection, asked, provider):
    final(turn(connection, **asked))
    gateway.key.delete()
    assert (error_code(turn(connection, **asked)), len(provider.requests)) == ("invalid_api_key", 1)
    with pytest.raises(ConnectionClosed):
        connection.recv_bytes()


def test_bad_messages_and_a_failing_provider_leave_it_usable(connection, asked, provider):
    for message in ("{", "[]", '{"type": "session.update"}', '{"type": "response.create"}'):
        connection.send_raw(message)
        assert error_code(events_of_turn(connection)) in (
            "parse_error",
            "invalid",
            "invalid_request",
        )
    provider.answer(sse(*BEGUN, 0.2, cut=True))
    assert final(turn(connection, **asked))["status"] == "failed"
    assert final(turn(connection, **asked))["status"] == "completed"


def test_leaving_cancels_the_turn_and_records_it(connection, asked, provider):
    provider.answer(sse(*BEGUN, 60))
    connection.response.create(**asked)
    connection.recv_bytes()
    connection.close()
    assert eventually(UsageRecord.objects.first).status == "cancelled"
    assert provider.requests[0].hung_up.wait(20)


def test_a_connection_ends_after_its_time(gateway, monkeypatch):
    monkeypatch.setattr(socket, "LIFETIME_SECONDS", -1)
    with gateway.openai().responses.connect() as connection:
        assert error_code(events_of_turn(connection)) == "websocket_connection_limit_reached"


@pytest.mark.parametrize(("path", "status"), [("/v1/responses", 401), ("/admin/", 404)])
def test_a_handshake_is_refused_with_a_reason(live, path, status):
    with pytest.raises(InvalidStatus) as refused:
        connect(f"ws{live.removeprefix('http')}{path}")
    assert refused.value.response.status_code == status
    assert json.loads(refused.value.response.body)
