"""Streams whose pieces come one at a time, which are passed on from the socket's callback."""

import re
import time
from dataclasses import replace

import pytest

from llm_instances.usage.models import UsageRecord
from tests.support.chat import WIRES, dialect
from tests.support.dialects.openai_chat import chunk
from tests.support.gateway import model_on
from tests.support.live import eventually
from tests.support.provider import sse

# Of signs that no frame holds, so that it can be found wherever it is cut.
TEXT = "".join("~" * number + "^" for number in range(9))
SAID = [{"role": "user", "content": "Hello"}]
ASKS = {
    "/chat/completions": {"messages": SAID},
    "/messages": {"messages": SAID, "max_tokens": 100},
    "/responses": {"input": SAID},
}
PAIRS = [(path, wire) for path in ASKS for wire in WIRES]
CUT = [
    ("/chat/completions", "openai-chat"),
    ("/messages", "anthropic"),
    ("/responses", "openai-responses"),
    ("/chat/completions", "anthropic"),
]


def body(path, model):
    return ASKS[path] | {"model": model, "stream": True}


def paced(chunks):
    return tuple(part for piece in chunks for part in (piece, 0.004))


def text_in(data):
    return re.sub(rb"[^~^]+", b"", data).decode()


def outputs(count):
    rows = UsageRecord.objects.values_list("status", "output_tokens")
    eventually(lambda: rows.count() == count)
    return list(rows)


def until_the_last_word(wire):
    whole = dialect(wire).says(TEXT, stream=True)
    starts = (whole.chunks[:end] for end in range(len(whole.chunks)))
    return whole, next(start for start in starts if text_in(b"".join(start)) == TEXT)


@pytest.mark.parametrize(("path", "wire"), PAIRS)
def test_pauses_change_neither_the_reply_nor_its_row(gateway, provider, path, wire):
    whole = dialect(wire).says(TEXT, stream=True)
    provider.answer(replace(whole, body=whole.data), replace(whole, body=paced(whole.chunks)))
    asked = body(path, model_on(wire, provider))
    at_once, slowly = (gateway.post(path, asked).content for _ in range(2))
    assert text_in(slowly) == text_in(at_once)
    assert text_in(slowly).startswith(TEXT)
    assert outputs(2) == [("ok", 5)] * 2


@pytest.mark.parametrize(("path", "wire"), CUT)
def test_each_word_is_passed_on_at_once_and_billed_if_the_client_leaves(
    gateway, provider, path, wire
):
    whole, start = until_the_last_word(wire)
    provider.answer(*(replace(whole, body=(*b, 60)) for b in ([b"".join(start)], paced(start))))
    asked = body(path, model_on(wire, provider))
    for number in (1, 2):
        with gateway.connection(path, asked) as connection, connection.getresponse() as response:
            heard = b""
            while text_in(heard) != TEXT:
                heard += (piece := response.read1())
                assert piece
        assert provider.wait_for(number).hung_up.wait(10)
    at_once, slowly = outputs(2)
    assert slowly == at_once
    assert slowly[1] >= len(TEXT) // 5


@pytest.mark.parametrize(("path", "wire"), CUT)
@pytest.mark.parametrize("cut", [False, True])
def test_a_failure_follows_all_that_came_before_it(gateway, provider, path, wire, cut):
    whole, start = until_the_last_word(wire)
    failure = sse({"type": "error", "error": {"type": "api_error", "message": "It broke."}}).data
    provider.answer(replace(whole, body=paced(start if cut else [*start, failure]), cut=cut))
    heard = gateway.post(path, body(path, model_on(wire, provider))).content
    before, _, after = heard.rpartition(b"broke")
    assert (text_in(before)[: len(TEXT)], text_in(after)) == (TEXT, "")
    ((status, tokens),) = outputs(1)
    assert status != "ok"
    assert tokens >= len(TEXT) // 5


@pytest.mark.parametrize("path", ["/chat/completions", "/messages"])
def test_a_slow_client_holds_the_provider_up_and_misses_nothing(gateway, provider, path):
    long = [chunk({"content": sign + "x" * 100_000}) for sign in TEXT * 9]
    provider.answer(sse(chunk({"content": "Hi"}), 0.05, *long, chunk({}, "stop")))
    with gateway.connection(path, body(path, model_on("openai-chat", provider))) as connection:
        response = connection.getresponse()
        time.sleep(1.5)
        assert not UsageRecord.objects.exists()
        assert text_in(response.read()) == TEXT * 9
    assert outputs(1)[0][0] == "ok"
