"""Every shape of a provider's failure gives a status, words and a wait."""

import json
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_instances.wires.errors import MAX_MESSAGE, Cause, from_payload, from_response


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


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (401, {"type": "invalid_request_error"}, "credential"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "credential"),
        (400, {"message": "credit balance is too low: Extra inputs are refused"}, "bad_request"),
        (403, {"message": "m requires moderation. Your input was flagged."}, "policy"),
        (403, {"message": "You do not have permission to access the File x."}, "bad_request"),
        (400, {"message": "prompt is too long: 210000 tokens > 200000"}, "context_overflow"),
        (400, {"type": "exceed_context_size_error"}, "context_overflow"),
        (500, {"code": "brand_new"}, "outage"),
        (None, {"code": "brand_new", "type": "server_error"}, "unknown"),
    ],
)
def test_the_cause_comes_from_the_code_the_words_or_the_status(status, error, cause):
    assert from_payload({"error": error}, status).cause == cause


def test_bedrock_names_its_error_in_a_header():
    headers = {"x-amzn-errortype": "ServiceQuotaExceededException:namespace"}
    assert from_response(400, headers, b'{"message": "No."}').cause is Cause.RATE_LIMIT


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


def test_a_proxys_page_is_told_in_words():
    page = b"<html>\r\n<head><title>502 Bad &amp; Gateway</title></head><body><hr>nginx</body>"
    error = from_response(502, {}, page)
    assert error.message.startswith("HTTP 502 came with a web page (“502 Bad & Gateway”), and not")
    assert "<" not in error.message and error.cause == "outage"


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (400, "Incorrect API key provided: xa***yz. You can obtain an API key.", "credential"),
        (400, {"type": "invalid_request_error", "code": "organization_restricted"}, "credential"),
        (400, {"type": "invalid_request_error", "code": "blocked_api_access"}, "no_credit"),
        (400, "Gemini API free tier is not available in your country.", "no_credit"),
        (413, {"type": "tokens", "code": "rate_limit_exceeded"}, "rate_limit"),
        (498, "Flex tier capacity exceeded.", "rate_limit"),
        (400, "The provided model identifier is invalid.", "model_missing"),
        (400, "Invocation of model ID a.b-v1:0 with on-demand throughput isn't", "model_missing"),
        (400, "acme/gone:free is not a valid model ID", "model_missing"),
        (400, {"type": "invalid_model", "code": "1500"}, "model_missing"),
        (400, "the provided model identifier is invalid: Extra inputs", "bad_request"),
    ],
)
def test_a_client_error_status_may_be_the_instances_fault(status, error, cause):
    assert from_response(status, {}, json.dumps({"error": error}).encode()).cause == cause
