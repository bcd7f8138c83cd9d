"""A reply whose <think> was written by the server's template."""

import pytest

from capabilities.events import ReasoningDelta, TextDelta, merge_deltas
from tests.support.calls import connect, request_for, run
from tests.support.dialects import openai_chat

LONE = "It is 2 < 3.\n</think>\n\nYes."


def streamed(pieces, model="any", connection=None):
    """The events, drained as each piece comes, and the reply."""
    connection = connection or connect("openai-compatible", model, "http://127.0.0.1:9")
    decoder, events = connection.endpoint.wire.decoder(request_for(connection, stream=True)), []
    for piece in pieces:
        decoder.content(piece)
        events += decoder.drain()
    decoder.end_content(cut_short=False)
    return [*merge_deltas(events + decoder.drain())], decoder.result()


@pytest.mark.parametrize("written", [LONE, "It is 2 < 3.\n</think>Yes."])
async def test_what_comes_before_the_tag_is_reasoning(upstream, written):
    connection = connect(
        "openai-compatible", "any", upstream.answer(openai_chat.says(written, stream=False)).url
    )
    done = await run(connection, request_for(connection))
    assert done.events == [ReasoningDelta("It is 2 < 3.\n"), TextDelta("Yes.")]
    assert (done.reply.message.text, done.reply.notices) == ("Yes.", [])
    assert done.reply.message.echo.items[0]["content"] == "Yes."


def test_a_known_model_streams_its_reasoning_as_reasoning():
    events, _ = streamed(LONE, "Qwen3-30B-A3B-Thinking-2507")
    assert events == [ReasoningDelta("It is 2 < 3.\n"), TextDelta("Yes.")]


def test_a_known_model_that_does_not_think_still_answers():
    events, reply = streamed("Yes <", "QwQ-32B")
    assert events[-1] == TextDelta("Yes <")
    assert (reply.message.reasoning, reply.message.text) == ("", "Yes <")


def test_an_unknown_models_stream_is_put_right_afterwards_and_told():
    events, reply = streamed(LONE)
    assert events == [TextDelta("It is 2 < 3.\n\n\nYes.")]
    assert (reply.message.reasoning, reply.message.text) == ("It is 2 < 3.\n", "Yes.")
    assert "startsThinking" in reply.notices[0].fix


@pytest.mark.parametrize("cut", [list, lambda text: [text]], ids=["letters", "whole"])
@pytest.mark.parametrize(
    "answer",
    [
        "End it with `</think>` always.",
        "The </think> tag ends it.",
        "Write <think>a</think>\nb.",
        "```\n</think>\n```",
        '{"tag": "</think>"}',
        "So a </thi",
    ],
)
def test_an_answer_that_speaks_of_the_tag_is_left_alone(answer, cut):
    assert streamed(cut(answer))[0] == [TextDelta(answer)]


@pytest.mark.parametrize(
    ("earlier", "is_learned"),
    [([LONE], True), (["Plain.", LONE], False), ([LONE, "Plain.", LONE], False)],
)
def test_a_model_that_has_always_thought_first_is_taken_to(earlier, is_learned):
    connection = connect("openai-compatible", "any", "http://127.0.0.1:9")
    for reply in earlier:
        assert streamed(reply, connection=connection)[1].message.text in ("Yes.", "Plain.")
    events, _ = streamed(LONE, connection=connection)
    assert (events == [ReasoningDelta("It is 2 < 3.\n"), TextDelta("Yes.")]) == is_learned
