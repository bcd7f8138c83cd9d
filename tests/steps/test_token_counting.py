import base64
import json

import pytest

from tests.support.calls import KEY, WEATHER, connect, request_for, run
from tests.support.dialects import anthropic, bedrock_converse
from tests.support.provider import Answer

SEARCH = "anthropic-web-search"


async def counted(upstream, *answers, vendor="anthropic", model="claude-haiku-4-5", wire=""):
    connection = connect(vendor, model, upstream.url, wire=wire, gates=[SEARCH])
    upstream.answer(*answers)
    ask = {"options": {"token-counting": True}, "picks": (SEARCH,), "tools": [WEATHER]}
    return await run(connection, request_for(connection, system="Be brief", **ask))


async def test_the_count_is_reported(upstream):
    result = await counted(
        upstream, Answer({"input_tokens": 16}), anthropic.says("Hi", stream=False)
    )
    assert result.reply.details["tokenCount"] == {"inputTokens": 16, "contextWindow": 200_000}
    assert upstream.requests[0].path == "/v1/messages/count_tokens"
    anthropic.check(upstream.bodies[0])
    assert [len(body["tools"]) for body in upstream.bodies] == [1, 2]


async def test_a_prompt_over_the_window_is_refused_unsent(upstream):
    result = await counted(upstream, Answer({"input_tokens": 200_001}))
    assert (result.error.status, len(upstream.requests)) == (400, 1)
    assert "200,001" in result.error.message
    assert not result.outcomes[0].billable


async def test_a_failed_count_is_reported_and_the_call_goes_on(upstream):
    failure = Answer({"error": {"message": f"Not for {KEY}"}}, 404)
    reply = (await counted(upstream, failure, anthropic.says("Hi", stream=False))).reply
    assert reply.message.text == "Hi"
    assert "uncounted: Not for" in reply.notices[0].message
    assert KEY not in str(reply.notices)


@pytest.mark.parametrize(
    ("wire", "dialect"), [("anthropic", anthropic), ("bedrock-converse", bedrock_converse)]
)
async def test_bedrock_counts_under_the_models_own_id(upstream, wire, dialect):
    answers = Answer({"inputTokens": 11}), dialect.says("Hi", stream=False)
    model = "us.anthropic.claude-sonnet-4-6"
    result = await counted(upstream, *answers, vendor="bedrock", model=model, wire=wire)
    assert result.reply.details["tokenCount"]["inputTokens"] == 11
    assert upstream.requests[0].path == "/model/anthropic.claude-sonnet-4-6/count-tokens"
    bedrock_converse.check(upstream.bodies[0])
    if invoked := upstream.bodies[0]["input"].get("invokeModel"):
        anthropic.check(json.loads(base64.b64decode(invoked["body"])))
