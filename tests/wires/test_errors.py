"""Every shape of a provider's failure gives a status, words and a wait."""

import json
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_instances.wires.errors import MAX_MESSAGE, from_payload, from_response


@pytest.mark.parametrize(
    ("payload", "status", "retryable"),
    [
        ({"type": "error", "error": {"type": "overloaded_error", "message": "No."}}, 529, True),
        ({"type": "error", "code": "invalid_prompt", "message": "No."}, 400, False),
        ([{"error": {"code": 403, "message": "No.", "status": "PERMISSION_DENIED"}}], 403, False),
        ({"error": {"code": "429", "message": "No."}}, 429, True),
        ({"error": {"code": "insufficient_quota", "message": "No."}}, 429, False),
        ({"error": "No."}, 502, True),
        ({"detail": "No."}, 502, True),
    ],
)
def test_an_error_after_http_200_gets_the_status_that_it_stands_for(payload, status, retryable):
    error = from_payload(payload)
    assert (error.message, error.status, error.retryable) == ("No.", status, retryable)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ({"retry-after": "soon"}, 37),
        ({}, 37),
    ],
)
def test_the_wait_comes_from_the_headers_or_else_the_body(headers, wait):
    body = json.dumps({"error": {"message": "Slow.", "details": [{"retryDelay": "37s"}]}})
    assert from_response(429, headers, body.encode()).retry_after == wait


def test_a_date_to_retry_at_becomes_seconds():
    headers = {"retry-after": formatdate(time.time() + 3600, usegmt=True)}
    assert 3000 < from_response(503, headers, b"").retry_after <= 3600


def test_the_providers_advice_on_retrying_wins():
    assert not from_response(500, {"x-should-retry": "false"}, b"").retryable


def test_a_redirect_points_at_the_instances_url():
    error = from_response(307, {}, b"")
    assert "URL" in error.message and not error.retryable


@pytest.mark.parametrize(("status", "may"), [(400, False), (401, False), (404, True), (503, True)])
def test_only_an_outage_or_a_missing_model_passes_to_another_instance(status, may):
    assert from_response(status, {}, b"").another_instance_may_answer == may


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(
            st.sampled_from(["error", "code", "message", "details", "retryDelay"]), inner
        )
    ),
    max_leaves=6,
)


@given(JSON.map(lambda value: json.dumps(value).encode()) | st.binary() | st.just(b"[" * 99_999))
def test_any_body_gives_a_bounded_message(body):
    error = from_response(500, {}, body)
    assert error.status == 500 and 0 < len(error.message) <= MAX_MESSAGE
