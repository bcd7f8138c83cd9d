"""A run of deltas that is read as one gives what the deltas give one by one."""

import json
from contextlib import suppress
from functools import partial
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_instances.wires import wires
from llm_instances.wires.decoder import Decoder
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.event_stream import EventStream
from tests.support.calls import connect, request_for
from tests.support.chat import VENDORS, WIRES, dialect
from tests.support.dialects import gemini
from tests.support.recorded_answers import ANSWERS, wire_of
from tests.support.recordings import each


def decoder_for(wire):
    connection = connect(VENDORS[wire], "any", "http://127.0.0.1:1", wire=wire)
    return connection.endpoint.wire.decoder(request_for(connection, stream=True))


def payloads_of(wire, answer):
    from_aws = answer.content_type.endswith("amazon.eventstream")
    framing = EventStream() if from_aws else wires()[wire].framing()
    return framing.feed(answer.data) + framing.close()


def heard(wire, answer, *, in_runs):
    decoder = decoder_for(wire)
    if not in_runs:
        decoder.only_text = partial(Decoder.only_text, decoder)
        decoder.only_arguments = partial(Decoder.only_arguments, decoder)
    with suppress(ProviderError):
        decoder.read(payloads_of(wire, answer))
        decoder.read_end()
    return decoder


@pytest.mark.parametrize("wire", WIRES)
def test_every_wire_reads_a_long_text_in_a_few_steps(wire):
    decoder = heard(wire, dialect(wire).says("né🙂 " * 200, stream=True), in_runs=True)
    assert decoder.result().message.text == "né🙂 " * 200
    assert decoder.reply.finish and len(decoder.drain()) <= 2


@pytest.mark.parametrize("wire", WIRES)
def test_every_wire_reads_long_arguments_in_a_few_steps(wire):
    sent = [{"text": "né🙂 " * 200}, {"text": "}{ " * 200}]
    calls = [(f"call_{n}", "write", arguments) for n, arguments in enumerate(sent)]
    decoder = heard(wire, dialect(wire).calls(*calls, stream=True), in_runs=True)
    assert [call.arguments for call in decoder.result().message.calls] == sent
    assert len(decoder.drain()) <= 6


@pytest.mark.parametrize("exchange", each(e for e in ANSWERS if e.streamed))
def test_runs_change_no_recorded_reply(exchange, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda size: "0")  # in the ids that are made up
    fast, slow = (heard(wire_of(exchange), exchange.answer, in_runs=runs) for runs in (True, False))
    assert fast.result() == slow.result()


def test_a_gemini_stream_that_is_cut_within_a_run_keeps_its_latest_counts():
    decoder = decoder_for("gemini")
    chunks = [gemini.chunk({"text": "a"}, usage=(10, count)) for count in (1, 2, 3)]
    decoder.read([json.dumps(c).encode() for c in (*chunks, gemini.chunk({"text": "a"}))])
    assert (decoder.result().message.text, decoder.reply.usage.output_tokens) == ("aaaa", 3)


WORDS = st.lists(st.sampled_from(["né🙂 ", "\n", '"}', "<think>", "</think>", "words "]))


@pytest.mark.parametrize("wire", WIRES)
@settings(max_examples=40)
@given(words=WORDS.map("".join), calls=st.integers(0, 2), random=st.randoms())
def test_a_reply_is_the_same_however_it_is_grouped_and_wherever_it_ends(wire, words, calls, random):
    made = [(f"call_{n}", "write", {"text": words}) for n in range(calls)]
    says = partial(dialect(wire).calls, *made) if made else dialect(wire).says
    payloads = payloads_of(wire, says(text=words, stream=True))
    left = payloads = payloads[: random.choice([None, random.randint(0, len(payloads))])]
    fast, slow = decoder_for(wire), decoder_for(wire)
    slow.only_text = partial(Decoder.only_text, slow)

    with patch("secrets.token_hex", lambda size: "0"):
        for payload in payloads:
            slow.read([payload])
        while left:
            size = random.choice([1, 1, 2, 9])
            if size > 1 or not fast.skim(left[0]):
                fast.read(left[:size])
            left = left[size:]
        assert fast.result() == slow.result()
