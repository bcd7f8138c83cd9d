import pytest
from anthropic.types import Message as SdkMessage

from capabilities.messages import Message, ToolResult, ToolSpec
from capabilities.target import Gate
from llm_instances.vendors.scripted import LABEL, answer
from tests.support.calls import WEATHER, connect, request_for, run, sent, user

SEARCH = "anthropic-web-search"
CLOCK = ToolSpec("get_current_time", "The time.", {"type": "object"})

both_ways = pytest.mark.parametrize("stream", [False, True])


async def ask(gates, messages=None, **options):
    demo = connect("scripted", gates=gates)
    result = await run(demo, request_for(demo, messages, picks=(SEARCH,), **options))
    assert result.error is None
    return result.reply


@both_ways
async def test_closing_the_gate_changes_the_answer(stream):
    opened, closed = await ask([SEARCH], stream=stream), await ask([], stream=stream)
    text = opened.message.text
    assert [text[c.start : c.end] for c in opened.citations] == [c.quote for c in opened.citations]
    assert {c.url.split("/")[2] for c in opened.citations} == {"example.com"}
    assert closed.citations == []
    assert "no Web Search tool" in closed.message.text
    assert text.startswith(LABEL) and closed.message.text.startswith(LABEL)


@both_ways
async def test_it_keeps_to_the_domain_lists(stream):
    reply = await ask({SEARCH: Gate(True, {"allowedDomains": ["python.org"]})}, stream=stream)
    assert reply.citations == []
    assert "found nothing" in reply.message.text


@both_ways
async def test_it_asks_the_time_in_each_turn_and_uses_the_result(stream):
    history = []
    for time in ("noon", "midnight"):
        history.append(user("When?"))
        asking = (await ask([SEARCH], history, tools=[CLOCK], stream=stream)).message
        [call] = asking.calls
        history += [asking, Message("tool", [ToolResult(call.id, call.name, time)])]
        history.append((await ask([SEARCH], history, tools=[CLOCK], stream=stream)).message)
        assert history[-1].text.endswith(time)


async def test_it_names_the_tools_that_it_does_not_act_out():
    assert "also has get_weather" in (await ask([], tools=[WEATHER])).message.text


def test_its_reply_fits_anthropics_types():
    demo = connect("scripted", gates=[SEARCH])
    body = sent(demo, request_for(demo, picks=(SEARCH,))).body
    assert SdkMessage.model_validate_json(answer(body)[1]).content
