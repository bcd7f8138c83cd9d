"""Speech after OpenAI's Speech API, on a mock that the SDK's types referee."""

import io
import json
import threading
import wave
from base64 import b64encode
from decimal import Decimal
from types import SimpleNamespace

import pytest
from openai.types import realtime
from websockets.sync.server import serve

from agents.tools.services import speech
from agents.tools.services.kinds import REALTIME_SPEAKER, SPEAKER
from agents.tools.services.models import Service
from llm_instances.usage.models import UsageRecord
from llm_instances.vendors.retirements import Retirement
from tests.support.referee import typed, validate
from tests.support.tool_services import SERVICE_KEY, make_service, talk_with, will_call
from turing.dashboard import to_fix

SAMPLES = bytes(range(240))
PLACE = {"content_index": 0, "output_index": 0, "item_id": "i", "response_id": "r"}
SOUND = {"type": "response.output_audio.delta", "delta": b64encode(SAMPLES).decode()} | PLACE
SOUND = typed(realtime.ResponseAudioDeltaEvent, SOUND | {"event_id": "e"})
REFUSAL = {"type": "error", "error": {"type": "invalid", "message": f"Bad key {SERVICE_KEY}"}}


def done(status):
    usage = {
        "input_tokens": 50,
        "output_tokens": 120,
        "output_token_details": {"audio_tokens": 100},
    }
    event = {"type": "response.done", "response": {"status": status, "usage": usage}}
    return typed(realtime.ResponseDoneEvent, event | {"event_id": "e"})


@pytest.fixture
def host():
    host = SimpleNamespace(events=[])

    def answer(socket):
        host.request, host.asked = socket.request, json.loads(socket.recv())
        for event in host.events:
            socket.send(json.dumps(event))

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host.url = f"http://127.0.0.1:{server.socket.getsockname()[1]}"
        yield host


def test_a_realtime_model_reads_aloud(api, provider, host):
    host.events = [{"type": "session.created"}, SOUND, SOUND, done("completed")]
    make_service("speech", host, {"model": REALTIME_SPEAKER})
    will_call(provider, "speak", {"text": "Good morning"})
    [file] = talk_with(api, provider, "turing-speak").say()["files"]
    validate(realtime.ResponseCreateEventParam, host.asked)
    assert host.request.path == f"/v1/realtime?model={REALTIME_SPEAKER}"
    assert host.request.headers["authorization"] == f"Bearer {SERVICE_KEY}"
    with wave.open(io.BytesIO(api.get(file["url"]).content)) as sound:
        assert (sound.getframerate(), sound.readframes(999)) == (24_000, SAMPLES * 2)
    assert UsageRecord.objects.get(model=REALTIME_SPEAKER).output_tokens == 120


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([REFUSAL], "refused: Bad key"),
        ([SOUND], "failed before it had finished"),
        ([SOUND, done("incomplete")], "did not read it all"),
        ([done("completed")], "sent no audio"),
        ([[]], "did not answer as"),
    ],
)
def test_a_reading_that_fails_says_why(use, host, events, cause):
    host.events = events
    make_service("speech", host, {"model": REALTIME_SPEAKER})
    call = use("turing-speak", "speak", {"text": "Hello"})
    assert call["isError"] and cause in call["result"] and SERVICE_KEY not in call["result"]


@pytest.mark.parametrize("closed", [False, True])
def test_a_stored_service_goes_on_speaking(monkeypatch, closed):
    def model(url="", **options):
        return speech.speaking_model(Service(kind="speech", url=url, options_json=options))

    monkeypatch.setattr(Retirement, "has_come", closed)
    assert model() == model("https://eu.api.openai.com") == REALTIME_SPEAKER
    assert model(model="tts-1") == (REALTIME_SPEAKER if closed else "tts-1")
    assert (model("http://speaker"), model("http://speaker", model="tts-1")) == (SPEAKER, "tts-1")


def test_its_tokens_have_a_list_price():
    tokens = {"input_tokens": 50, "output_tokens": 120, "output_audio_tokens": 100}
    assert speech.speaking_price(Service(kind="speech"), "", **tokens) == Decimal("0.002078")


def test_to_fix_tells_of_a_model_that_closes(db):
    Service.objects.create(title="Old", kind="speech", options_json={"model": "tts-1"})
    Service.objects.create(title="New", kind="speech")
    [finding] = to_fix._retiring_services(None)
    assert finding.name == "Old" and "2027-01-06" in finding.problem
