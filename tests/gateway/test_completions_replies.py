"""Events and recorded replies, written or relayed as Chat Completions for the official client."""

import json

import pytest

from capabilities.events import ArgumentsDelta, Finish, ReasoningDelta, Reply, TextDelta, Usage
from capabilities.messages import Citation, File, ToolCall
from llm_instances.wires.framing import ServerSentEvents
from llm_instances.wires.openai_chat.inbound import DIALECT
from tests.support.clients import written
from tests.support.completions_client import HELLO, read
from tests.support.dialects.openai_chat import calls, chunk
from tests.support.gateway import both_ways
from tests.support.provider import sse
from tests.support.recorded_answers import ANSWERS, decoded, wire_of
from tests.support.recordings import each

BODY = {"model": "any", "messages": [HELLO], "stream_options": {"include_usage": True}}
FINISHES = {Finish.PAUSE: "length", Finish.REFUSAL: "content_filter"}


def write(batches, reply, stream, body=BODY):
    return written(DIALECT, body | {"stream": stream}, batches, reply)


def said(events, stream, finish=Finish.STOP, **fields):
    data = write([[event] for event in events], Reply(finish=finish, **fields), stream)
    return read(data, stream=stream)


def relayed(data, stream=True, body=BODY):
    relay, framing = DIALECT.relay(body), ServerSentEvents()
    if not stream:
        return relay.whole(data, json.loads(data))
    payloads = [p for p in framing.feed(data) + framing.close() if p != b"[DONE]"]
    return b"".join(relay.frame(p, json.loads(p)) for p in payloads) + relay.end()


def assert_same_outcome(heard, reply):
    made = [call for call in reply.message.calls if not call.by_provider]
    assert heard.message["role"] == "assistant"
    assert heard.calls == [(call.name, call.arguments) for call in made]
    assert len(set(heard.ids)) == len(made)
    waits_for_approval = reply.finish is Finish.TOOL_CALLS and not made
    assert heard.finish == ("stop" if waits_for_approval else FINISHES.get(*[reply.finish] * 2))


@pytest.mark.parametrize("exchange", each(ANSWERS))
async def test_a_recorded_reply_is_written_whole(upstream, exchange):
    result = await decoded(upstream, exchange)
    if result.error:
        assert b'"error"' in exchange.answer.data
        return
    reply, events = result.reply, [e for e in result.events if not isinstance(e, File)]
    for stream in (False, True):
        batches = [events[start : start + 7] for start in range(0, len(events), 7)]
        heard = read(write(batches, reply, stream), stream=stream)
        assert heard.text == reply.message.text
        assert heard.message.get("reasoning_content", "") == reply.message.reasoning
        assert len(heard.message.get("annotations", ())) == len(reply.citations)
        assert heard.tokens == (reply.usage.input_tokens, reply.usage.output_tokens)
        assert_same_outcome(heard, reply)


@pytest.mark.parametrize("exchange", each(e for e in ANSWERS if wire_of(e) == "openai-chat"))
async def test_a_recorded_reply_is_relayed_whole(upstream, exchange):
    result, stream = await decoded(upstream, exchange), exchange.streamed
    if result.error:
        assert b'"error"' in exchange.answer.data
        return
    heard, reply = read(relayed(exchange.answer.data, stream), stream=stream), result.reply
    if reply.finish is Finish.REFUSAL:
        assert heard.message["refusal"] == reply.message.text
        return
    if "<think>" not in heard.text and "audio" not in heard.message:
        assert heard.text == reply.message.text
    if not reply.usage.estimated:
        assert heard.tokens[0] == reply.usage.input_tokens
    assert_same_outcome(heard, reply)


@both_ways
def test_interleaved_and_empty_calls_are_kept_apart(stream):
    pieces = [("a", '{"x"'), ("b", '{"y":'), ("a", ":1}"), ("b", "2}"), ("c", " ")]
    events = [ArgumentsDelta(id, "f", piece) for id, piece in pieces]
    events += [ToolCall("a", "f", {"x": 1}), ToolCall("b", "f", {"y": 2}), ToolCall("c", "f")]
    heard = said([*events, ToolCall("d", "now")], stream)
    assert heard.calls == [("f", {"x": 1}), ("f", {"y": 2}), ("f", {}), ("now", {})]
    assert (heard.ids, heard.finish) == (list("abcd"), "tool_calls")


@both_ways
@pytest.mark.parametrize("finish", [Finish.LENGTH, Finish.STOP])
def test_a_cut_call_does_not_look_runnable(stream, finish):
    heard = said([ArgumentsDelta("a", "f", '{"path":"a')], stream, finish)
    assert heard.finish == "length"
    assert stream or not heard.ids


@both_ways
def test_citations_keep_their_spans_around_a_file(stream):
    events = [TextDelta("One"), File("image/png", data=b"png"), TextDelta("Two")]
    spans = [Citation("https://a.example", "A", "", *span) for span in ((0, 3), (3, 6))]
    heard = said([*events, *spans], stream)
    cited = [annotation["url_citation"] for annotation in heard.message["annotations"]]
    assert [heard.text[c["start_index"] : c["end_index"]] for c in cited] == ["One", "Two"]
    assert "](data:image/png;base64,cG5n)" in heard.text


@both_ways
def test_refusals_logprobs_and_usage_are_in_openais_terms(stream):
    token = {"token": "No", "logprob": -0.5, "top_logprobs": []}
    usage = Usage(1000, 12, cached_input_tokens=800, reasoning_tokens=5, service_tier="standard")
    fields = {"usage": usage, "logprobs": [token], "details": {"refusal": "Not that."}}
    heard = said([], stream, Finish.REFUSAL, **fields)
    assert (heard.message["refusal"], heard.finish) == ("Not that.", "content_filter")
    assert heard.choice["logprobs"]["content"] == [token]
    assert heard.tokens == (1000, 12)
    assert heard.completion["usage"]["prompt_tokens_details"]["cached_tokens"] == 800


def test_a_batch_of_text_is_one_frame_and_usage_comes_only_when_asked_for():
    batch = [ReasoningDelta("H"), ReasoningDelta("m"), TextDelta("a"), TextDelta("b")]
    data = write([batch], Reply(finish=Finish.STOP), True, BODY | {"stream_options": None})
    assert b'{"reasoning_content":"Hm"}' in data and b'{"content":"ab"}' in data
    assert b"usage" not in data and data.endswith(b"data: [DONE]\n\n")


@both_ways
def test_a_regular_reply_is_relayed_in_its_own_bytes(stream):
    data = calls(("a", "f", {"x": 1}), ("b", "g", {"y": 2}), stream=stream, text="Looking.").data
    assert relayed(data, stream) == data


def piece(arguments, name=None, **fields):
    return fields | {"function": {"arguments": arguments} | ({"name": name} if name else {})}


X, Y = '{"x":1}', '{"y":2}'
IRREGULAR = {
    "one index": [piece(X, "f", id="a", index=0), piece(Y, "g", id="b", index=0)],
    "no index": [piece(X[:3], "f", id="a"), piece(X[3:]), piece(Y, "g", id="b")],
    "no id": [piece(X, "f", index=0), piece(Y, "g", index=1)],
    "one id": [piece(X, "f", id="a", index=0), piece(Y, "g", id="a", index=1)],
    "from one": [piece(X, "f", id="a", index=1), piece(Y, "g", id="b", index=2)],
    "objects": [piece({"x": 1}, "f", id=""), piece({"y": 2}, "g", id="")],
    "interleaved and repeated": [
        piece(part, name, id=name, index=index)
        for cut in (slice(3), slice(3, None))
        for index, (name, part) in enumerate((("f", X[cut]), ("g", Y[cut])))
    ],
}


@pytest.mark.parametrize("pieces", IRREGULAR.values(), ids=IRREGULAR)
def test_irregular_fragments_are_mended(pieces):
    chunks = [chunk({"role": "assistant", "tool_calls": [each]}) for each in pieces]
    heard = read(relayed(sse(*chunks, chunk({}, "stop")).data), stream=True)
    assert heard.calls == [("f", {"x": 1}), ("g", {"y": 2})]
    assert len(set(filter(None, heard.ids))) == 2
    assert (heard.message["role"], heard.finish) == ("assistant", "tool_calls")


@pytest.mark.parametrize(("finish", "arguments"), [("stop", "{}"), ("length", "")])
def test_empty_arguments_become_an_object_unless_the_reply_was_cut(finish, arguments):
    data = sse(chunk({"tool_calls": [piece("", "now", id="a", index=0)]}), chunk({}, finish)).data
    (made,) = read(relayed(data), stream=True).message["tool_calls"]
    assert made["function"]["arguments"] == arguments


def test_azures_opening_chunk_joins_the_next():
    first = {"id": "", "object": "", "created": 0, "model": "", "choices": [], "filtered": [1]}
    heard = read(relayed(sse(first, chunk({"content": "Hi"}, "stop")).data), stream=True)
    assert (heard.text, heard.completion["filtered"]) == ("Hi", [1])


@pytest.mark.parametrize("index", [0, 3])
def test_a_run_of_arguments_is_relayed_as_it_came_unless_its_index_needs_repair(index):
    def piece(arguments, **more):
        return {"index": index, "function": {"arguments": arguments}} | more

    opening = piece("", id="call_1", type="function")
    opening["function"]["name"] = "write"
    events = [chunk({"tool_calls": [p]}) for p in (opening, piece('{"a"'), piece(": 1}"))]
    first, *run = (json.dumps(event).encode() for event in events)
    relay, last = DIALECT.relay(BODY), chunk({}, "tool_calls")

    frames = [relay.frame(first, events[0]), relay.arguments(run, '{"a": 1}')]
    frames += relay.frame(json.dumps(last).encode(), last), relay.end()

    assert read(b"".join(frames), stream=True).calls == [("write", {"a": 1})]
    assert (frames[1] == b"data: %b\n\ndata: %b\n\n" % tuple(run)) == (index == 0)
