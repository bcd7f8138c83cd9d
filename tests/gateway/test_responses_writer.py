"""Neutral events and recorded replies, written as Responses and read by the official client."""

import json
from collections import defaultdict

import pytest

from capabilities.events import ArgumentsDelta, Finish, Reply, TextDelta, Usage
from capabilities.messages import Citation, File, Source, ToolCall, ToolResult
from llm_instances.wires.openai_responses.inbound import DIALECT
from tests.support.clients import frames, written
from tests.support.gateway import both_ways
from tests.support.open_responses import keeps
from tests.support.recorded_answers import ANSWERS, decoded, wire_of
from tests.support.recordings import each
from tests.support.responses_client import PATCH, read

CUT_SHORT = {Finish.LENGTH, Finish.PAUSE, Finish.CONTENT_FILTER}


def write(batches, reply, stream, **fields):
    body = {"model": "any", "input": "Hello", "stream": stream} | fields
    data = written(DIALECT, body, batches, reply)
    if stream:
        assert_deltas_add_up(frames(data))
    return data


def said(events, stream, finish=Finish.STOP, **fields):
    data = write([[event] for event in events], Reply(finish=finish), stream, **fields)
    return read(data, stream=stream)


def assert_deltas_add_up(events):
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    joined = defaultdict(str)
    for event in events:
        if "delta" in event:
            joined[event["item_id"]] += event["delta"]
    for item in events[-1]["response"]["output"]:
        (holder,) = item.get("content") or item.get("summary") or [item]
        whole = "".join(holder.get(name, "") for name in ("text", "refusal", "arguments", "input"))
        assert joined[item["id"]] == whole


@pytest.mark.parametrize("exchange", each(ANSWERS))
async def test_a_recorded_reply_reaches_the_client_whole(upstream, exchange):
    result = await decoded(upstream, exchange)
    reply, events = result.reply, result.events
    if result.error:
        assert result.error.code != "unreadable_reply"
        return
    events = [event for event in events if not isinstance(event, File)]
    calls = [(c.id, c.name, c.arguments) for c in reply.message.calls if not c.by_provider]
    for stream in (False, True):
        batches = [events[at : at + 20] for at in range(0, len(events), 20)]
        found = read(write(batches, reply, stream), stream=stream)
        if reply.finish is Finish.REFUSAL:
            assert found.parts[-1]["type"] == "refusal"
        else:
            assert (found.text, found.calls) == (reply.message.text, calls)
        thoughts = (part["text"] for item in found.output for part in item.get("summary", ()))
        assert "".join(thoughts) == reply.message.reasoning
        assert sum(len(p.get("annotations", ())) for p in found.parts) == len(reply.citations)
        usage, used = found.response["usage"], reply.usage
        assert usage["input_tokens"] == used.input_tokens
        assert usage["output_tokens"] == used.output_tokens
        assert (found.response["status"] == "incomplete") == (reply.finish in CUT_SHORT)


@pytest.mark.parametrize("exchange", each(e for e in ANSWERS if wire_of(e) == DIALECT.wire))
def test_a_recorded_responses_reply_is_relayed_with_all_that_it_held(exchange):
    relay, data = DIALECT.relay({"model": "any"}), exchange.answer.data
    if not exchange.streamed:
        assert keeps(json.loads(relay.whole(data, json.loads(data))), json.loads(data))
        return
    relayed = b"".join(relay.frame(json.dumps(e, indent=1).encode(), e) for e in frames(data))
    assert keeps(frames(relayed), frames(data))


@both_ways
def test_interleaved_calls_keep_their_own_arguments(stream):
    events = [
        ArgumentsDelta("a", "one", '{"x"'),
        ArgumentsDelta("b", "two", '{"y"'),
        TextDelta("Wait."),
        ArgumentsDelta("a", "one", ":1}"),
        ArgumentsDelta("b", "two", ":2}"),
        ArgumentsDelta("c", "now", " "),
        ToolCall("a", "one", {"x": 1}),
        ToolCall("b", "two", {"y": 2}),
        ToolCall("c", "now"),
    ]
    found = said(events, stream, Finish.TOOL_CALLS)
    assert found.calls == [("a", "one", {"x": 1}), ("b", "two", {"y": 2}), ("c", "now", {})]
    assert found.text == "Wait."


@pytest.mark.parametrize("name", ["write", "apply_patch"])
def test_a_cut_call_does_not_look_runnable(name):
    cut = [[ArgumentsDelta("a", name, '{"input":"a')]]
    whole = read(write(cut, Reply(finish=Finish.LENGTH), False, tools=[PATCH]), stream=False)
    assert whole.output == []
    assert whole.response["incomplete_details"] == {"reason": "max_output_tokens"}
    events = frames(write(cut, Reply(finish=Finish.STOP), True, tools=[PATCH]))
    assert not [event for event in events if event["type"].endswith(".done")]
    assert events[-1]["type"] == "response.incomplete"


def test_a_batch_of_text_leaves_as_one_frame():
    events = frames(write([[*map(TextDelta, "né🙂\u2028")]], Reply(finish=Finish.STOP), True))
    assert [event["delta"] for event in events if "delta" in event] == ["né🙂\u2028"]


def test_a_citation_counts_from_the_start_of_its_own_message():
    search = [
        ToolCall("s", "web_search", {"queries": ["news"]}, "web_search", by_provider=True),
        ToolResult("s", "web_search", sources=[Source("https://a.example")], by_provider=True),
    ]
    cited = Citation("https://a.example", "A", start=11, end=15)
    batches = [[TextDelta("Looking.")], search, [TextDelta("It🙂rain")], [*search, cited]]
    events = frames(write(batches, Reply(finish=Finish.STOP), stream=True))
    done = [event["item"] for event in events if event["type"] == "response.output_item.done"]
    assert [item["type"] for item in done] == ["message", "web_search_call"] * 2
    (part,) = done[2]["content"]
    (note,) = part["annotations"]
    assert part["text"][note["start_index"] : note["end_index"]] == "rain"


@both_ways
def test_files_reach_the_client(stream):
    found = said([File("image/png", data=b"png"), File("text/csv", "a.csv", b"1")], stream)
    assert found.output[0]["result"] == "cG5n"
    assert "[a.csv](data:text/csv;base64,MQ==)" in found.text


@both_ways
def test_a_refusal_is_marked_as_one(stream):
    found = said([TextDelta("No.")], stream, Finish.REFUSAL)
    assert found.parts[-1]["type"] == "refusal"
    assert "No." in json.dumps(found.parts)


@both_ways
def test_logprobs_and_usage_are_in_openais_convention(stream):
    odds = {"token": "é", "logprob": -0.5}
    reply = Reply(usage=Usage(1000, 12, 800, 50, reasoning_tokens=5), finish=Finish.STOP)
    reply.logprobs = [odds | {"top_logprobs": [odds]}]
    found = read(write([[TextDelta("é")]], reply, stream), stream=stream)
    assert found.parts[0]["logprobs"][0]["top_logprobs"] == [odds | {"bytes": [195, 169]}]
    assert found.response["usage"] == {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 50},
        "output_tokens": 12,
        "output_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 1012,
    }
