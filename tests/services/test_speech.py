from base64 import b64encode
from decimal import Decimal
from email import message_from_bytes

import httpx2
import openai
import pytest
from openai.types.audio import SpeechCreateParams

from agents.files import read_upload
from agents.tools.services import speech
from agents.tools.services.models import Service
from llm_instances.budgets.models import Account, Budget, Reservation
from llm_instances.usage.models import UsageRecord
from llm_instances.vendors.retirements import Retirement
from tests.support.chat import talk_on
from tests.support.live import eventually, log_in
from tests.support.provider import Answer
from tests.support.referee import validate
from tests.support.tool_services import CLAUDE, make_service, talk_with, wav, will_call

MEMO = {"name": "Memo é.wav", "mediaType": "audio/x-wav", "data": b64encode(wav()).decode()}
MP3 = b"ID3\x04" + bytes(100)


def parts(request):
    head = f"content-type: {request.headers['content-type']}\r\n\r\n".encode()
    return {
        part.get_param("name", header="content-disposition"): (
            part.get_filename(),
            part.get_payload(decode=True),
        )
        for part in message_from_bytes(head + request.data).get_payload()
    }


def test_a_recording_is_transcribed_in_a_later_turn_as_the_sdk_would_ask(api, provider, server):
    server.default = Answer({"text": " Buy milk. "})
    make_service("transcription", server)
    talk = talk_with(api, provider, "turing-transcribe-audio")
    provider.answer(CLAUDE.says("Got it", stream=False))
    assert talk.say(attachments=[MEMO])["degraded"] == []
    assert "Memo é.wav" in str(provider.bodies[0])
    assert MEMO["data"][:40] not in str(provider.bodies[0])

    will_call(provider, "transcribe_audio", {"file": MEMO["name"], "language": "en"}, {"file": "x"})
    heard, missing = sorted(talk.say()["toolCalls"], key=lambda call: call["isError"])
    assert heard["result"] == "Buy milk."
    assert "The audio files are: 'Memo é.wav'" in missing["result"]

    http = httpx2.Client(trust_env=False)
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="k", http_client=http) as sdk:
        sdk.audio.transcriptions.create(
            model="gpt-transcribe", file=("audio.wav", wav()), language="en", response_format="json"
        )
    ours, theirs = server.requests
    assert (ours.path, parts(ours)) == (theirs.path, parts(theirs))


def test_audio_that_nothing_transcribes_gets_a_verdict(api, provider):
    provider.answer(CLAUDE.says("Hm", stream=False))
    [verdict] = talk_on(api, "anthropic", provider).say(attachments=[MEMO])["degraded"]
    assert (verdict["key"], verdict["status"]) == ("audio-input", "dropped")
    assert "turing-transcribe-audio" in verdict["fix"]


def test_speech_is_a_file_that_can_be_played_from_any_point(api, provider, server):
    make_service("speech", server.answer(Answer(MP3, content_type="application/octet-stream")))
    will_call(provider, "speak", {"text": "Good morning"})
    [file] = talk_with(api, provider, "turing-speak", {"voice": "coral"}).say()["files"]
    validate(SpeechCreateParams, server.bodies[0])
    assert (server.requests[0].path, server.bodies[0]["voice"]) == ("/v1/audio/speech", "coral")
    whole = api.get(file["url"])
    assert (whole.content, whole.headers["content-type"]) == (MP3, "audio/mpeg")
    piece = api.get(file["url"], headers={"range": "bytes=1-2"})
    assert (piece.status_code, piece.content) == (206, b"D3")
    assert piece.headers["content-range"] == "bytes 1-2/104"


def test_a_reply_that_is_no_audio_is_an_error(use, server):
    make_service("speech", server.answer(Answer({"detail": "Loading"})))
    call = use("turing-speak", "speak", {"text": "Hello"})
    assert call["isError"]
    assert "sent no audio" in call["result"]


@pytest.mark.parametrize(
    ("data", "media_type"),
    [
        (b"\xff\xfb\x90\x00", "audio/mpeg"),
        (b"\x00\x00\x00\x1cftypM4A ", "audio/mp4"),
        (b"\x1a\x45\xdf\xa3\x9f", "audio/webm"),
        (b"OggS\x00\x02", "audio/ogg"),
        (b"fLaC\x00", "audio/flac"),
        (b"ID3 tags explained", "text/plain"),
        ("text".encode("utf-16"), "text/plain"),
    ],
)
def test_audio_is_known_by_its_bytes(data, media_type):
    assert read_upload("recording", "", data).media_type == media_type


def test_a_browser_plays_an_audio_file(page, make_user, client_for):
    user = make_user("author")
    url = client_for(user).post("/api/file", files={"file": ("a.wav", wav(2))}).json()["url"]
    log_in(page, user)
    page.goto(url)
    eventually(lambda: page.evaluate("document.querySelector('video').duration") == 2)
    assert page.evaluate("document.querySelector('video').error") is None


@pytest.mark.parametrize(
    ("price", "told", "cost"),
    [
        (0.36, {"usage": {"type": "duration", "seconds": 90}}, Decimal("0.009")),
        (0.36, {"duration": 10.0}, Decimal("0.001")),
        (0.36, {}, None),
        (0, {}, 0),
    ],
)
def test_a_transcription_is_charged_by_its_length(api, provider, server, price, told, cost):
    make_service(
        "transcription", server.answer(Answer({"text": "Hi"} | told)), {"pricePerHour": price}
    )
    will_call(provider, "transcribe_audio", {"file": MEMO["name"]})
    talk_with(api, provider, "turing-transcribe-audio").say(attachments=[MEMO])
    assert UsageRecord.objects.get(model="gpt-transcribe").cost_usd == cost


@pytest.mark.parametrize(
    ("options", "refusal"),
    [({"charactersPerMillion": 15}, ""), ({}, "give the service its price")],
)
def test_speech_is_held_to_a_budget(api, provider, server, options, refusal):
    Budget.objects.create(max_usd=5)
    make_service("speech", server.answer(Answer(MP3, content_type="audio/mpeg")), options)
    will_call(provider, "speak", {"text": "x" * 2000})
    [call] = talk_with(api, provider, "turing-speak", max_output_tokens=100).say()["toolCalls"]
    assert refusal in call["result"]
    assert call["isError"] == (not server.requests) == bool(refusal)
    assert (Account.objects.get().usd >= Decimal("0.03")) == (not refusal)
    assert not Reservation.objects.exists()


def test_the_list_prices_speech_on_its_own_host_and_in_its_own_units(monkeypatch):
    monkeypatch.setattr(Retirement, "has_come", False)

    def service(kind, model, url=""):
        return Service(kind=kind, url=url, options_json={"model": model})

    spoken, heard = speech.speaking_price, speech.transcribing_price
    assert spoken(service("speech", "tts-1"), "x" * 1000) == Decimal("0.015")
    assert spoken(service("speech", "tts-1", "http://speaker:8000"), "x") is None
    assert spoken(service("speech", "gpt-4o-mini-tts"), "x") is None
    assert heard(service("transcription", "whisper-1"), 60, 0, 0) == Decimal("0.006")
    by_tokens = service("transcription", "gpt-4o-transcribe")
    assert heard(by_tokens, 0, 100, 10) == Decimal("0.0007")
    assert heard(by_tokens, 60, 0, 0) is None
