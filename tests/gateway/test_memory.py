"""A prompt may be megabytes, and the cyclic collector runs by the count of objects."""

import gc
import weakref

import pytest

from llm_instances.calls import ModelCall
from tests.gateway.test_interruptions import BODIES
from tests.support.chat import dialect
from tests.support.gateway import model_on
from tests.support.live import eventually


@pytest.fixture
def uncollected(monkeypatch):
    """The parts of each model call that hold its prompt, while they live."""
    alive, run = weakref.WeakSet(), ModelCall.run

    def watched(call):
        alive.update([call, call.decoder])
        return run(call)

    monkeypatch.setattr(ModelCall, "run", watched)
    gc.disable()
    yield alive
    gc.enable()


@pytest.mark.parametrize("wire", ["anthropic", "openai-chat", "openai-responses", "gemini"])
def test_an_answered_request_is_freed_without_the_collector(gateway, provider, uncollected, wire):
    model = model_on(wire, provider)
    for path, body in BODIES.items():
        for stream in (False, True):
            provider.answer(dialect(wire).says("Hi", stream=stream))
            reply = gateway.post(path, body | {"model": model, "stream": stream})
            assert reply.status_code == 200
    eventually(lambda: not uncollected)
