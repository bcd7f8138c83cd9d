"""A run of deltas that is read as one gives what the deltas give one by one."""

import json
from contextlib import suppress
from functools import partial

import pytest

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


def heard(wire, answer, *, in_runs):
    decoder = decoder_for(wire)
    if not in_runs:
        decoder.only_text = partial(Decoder.only_text, decoder)
        decoder.only_arguments = partial(Decoder.only_arguments, decoder)
    from_aws = answer.content_type.endswith("amazon.eventstream")
    framing = EventStream() if from_aws else wires()[wire].framing()
    with suppress(ProviderError):
        decoder.read(framing.feed(answer.data) + framing.close())
        decoder.read_end()
    return decoder


@pytest.mark.parametrize("wire", WIRES)
def test_every_wire_reads_a_long_text_in_a_few_steps(wire):
    decoder = heard(wire, dialect(wire).says("né🙂 " * 200, stream=True), in_runs=True)
    assert decoder.result().message.text == "né🙂 " * 200
    assert decoder.reply.finish and len(decoder.drain()) <= 2


@pytest.mark.parametrize("wire", WIRES)
def test_every_wire_reads_long_arguments_in_a_few_steps(wire):
    given = [{"text": "né🙂 " * 200}, {"text": "}{ " * 200}]
    calls = [(f"call_{n}", "write", arguments) for n, arguments in enumerate(given)]
    decoder = heard(wire, dialect(wire).calls(*calls, stream=True), in_runs=True)
    assert [call.arguments for call in decoder.result().message.calls] == given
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
