import asyncio

import pytest

from llm_instances.steps import background
from tests.support.calls import connect, request_for, run
from tests.support.dialects.openai_responses import events, message, response, says
from tests.support.provider import Answer, sse
from tests.support.recordings import recording

QUEUED = Answer(response([], usage=None, status="queued"))
OUTAGE = Answer({"error": {"message": "Down."}}, 503)
CREATE, POLL = "POST /v1/responses", "GET /v1/responses/resp_1"
CANCEL = "POST /v1/responses/resp_1/cancel"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(background, "FIRST_WAIT", 0.001)


def start(upstream, stream=False):
    connection = connect("openai", url=upstream.url, max_retries=1)
    options = {"openai-background": True}
    return run(connection, request_for(connection, stream=stream, options=options))


def traffic(upstream):
    return [f"{seen.method} {seen.path}" for seen in upstream.requests]


async def test_a_recorded_response_is_polled_to_its_end(upstream):
    exchanges = recording("openai-responses", "background-mode-vcr")
    result = await start(upstream.answer(*(exchange.answer for exchange in exchanges)))
    done = exchanges[-1].response["body"]
    assert result.reply.message.text == done["output"][0]["content"][0]["text"]
    assert traffic(upstream) == [CREATE, *[f"GET /v1/responses/{done['id']}"] * 2]
    assert [outcome.status for outcome in result.outcomes] == ["ok"]


async def test_an_outage_never_starts_a_second_response(upstream):
    result = await start(upstream.answer(OUTAGE, QUEUED, OUTAGE, OUTAGE, says("Hi", stream=False)))
    assert result.reply.message.text == "Hi"
    assert traffic(upstream) == [CREATE, CREATE, POLL, POLL, POLL]


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("reached", [0, 4])
async def test_a_broken_stream_resumes_without_repeating_itself(upstream, cut, reached):
    whole = events([message("one two three")])
    upstream.answer(sse(*whole[: reached + 1], 0.02, cut=cut), sse(*whole[reached:]))
    result = await start(upstream, stream=True)
    assert "".join(event.delta for event in result.events) == "one two three"
    assert traffic(upstream) == [CREATE, f"{POLL}?stream=true&starting_after={reached}"]


async def test_a_failed_response_is_not_asked_for_again(upstream):
    failed = response([], status="failed", error={"code": "server_error", "message": "Broke."})
    result = await start(upstream.answer(QUEUED, Answer(failed)))
    assert (result.error.message, traffic(upstream)) == ("Broke.", [CREATE, POLL])


async def test_a_response_that_stays_out_of_reach_is_cancelled(upstream):
    upstream.answer(QUEUED).default = OUTAGE
    assert (await start(upstream)).error.status == 503
    assert traffic(upstream) == [CREATE, *[POLL] * (background.MOST_FAILURES + 1), CANCEL]


async def test_cancelling_the_call_cancels_the_response(upstream):
    upstream.answer(QUEUED, Answer((30,)), Answer({}))
    task = asyncio.create_task(start(upstream))
    await asyncio.to_thread(upstream.wait_for, 2)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert traffic(upstream) == [CREATE, POLL, CANCEL]
