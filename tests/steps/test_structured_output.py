import pytest

from tests.support.calls import connect, request_for, run, user
from tests.support.dialects import anthropic, gemini

OPTIONS = {"structured-outputs": {"schema": {"type": "array", "items": {"type": "integer"}}}}


async def last_hop(upstream, vendor, *answers):
    connection, messages = connect(vendor, url=upstream.url), [user("Count")]
    for answer in answers:
        upstream.answer(answer)
        result = await run(connection, request_for(connection, list(messages), options=OPTIONS))
        messages.append(result.reply.message)
    return result


def paused(text):
    return gemini.reply({"text": text}, stream=False, finish="CONTINUATION", continuationToken="dA")


@pytest.mark.parametrize(("opening", "output"), [("[1, ", [1, 2, 3]), ('["one", ', None)])
async def test_an_answer_that_pauses_is_checked_whole(upstream, opening, output):
    ending = gemini.reply({"text": "Hm", "thought": True}, {"text": "3]"}, stream=False)
    result = await last_hop(upstream, "gemini", paused(opening), paused("2, "), ending)
    assert result.reply.details.get("output") == output
    assert bool(result.error) == (output is None)


async def test_what_was_said_before_a_search_is_no_part_of_the_answer(upstream):
    aside = {"type": "text", "text": "Let me look."}
    first = anthropic.reply(aside, *anthropic.search(), stream=False, stop="pause_turn")
    result = await last_hop(upstream, "anthropic", first, anthropic.says("[1]", stream=False))
    assert result.reply.details["output"] == [1]


async def test_an_answer_that_nests_without_end_does_not_fit(upstream):
    result = await last_hop(upstream, "gemini", gemini.says("[" * 100_000, stream=False))
    assert result.error.code == "invalid_output"
