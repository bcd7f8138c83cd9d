"""Images, sound and moderations, as OpenAI's SDK asks for them."""

import time
from email import message_from_bytes, policy

import httpx
import openai
import pytest

from capabilities import endpoint_gates
from llm_instances import failover
from llm_instances.budgets.models import Budget, Reservation
from llm_instances.models import InstanceCapability
from llm_instances.usage.models import UsageRecord
from llm_instances.vendors.retirements import Retirement
from tests.support.gateway import Gateway, degraded, make_route
from tests.support.live import KEY, make_instance
from tests.support.provider import Answer, sse
from tests.support.tool_services import wav
from turing.core.web import presence
from turing.gateway.media import webm
from turing.gateway.media.routes import POSTED

PNG = ("cat é.png", b"\x89PNG\r\n--\x00\xff", "image/png")
DRAWN = {
    "input_tokens": 110,
    "input_tokens_details": {"text_tokens": 10, "image_tokens": 100},
    "output_tokens": 1000,
    "total_tokens": 1110,
}
PICTURE = {"created": 1, "data": [{"b64_json": "YQ=="}], "usage": DRAWN}
HEARD = {"text": "Hé", "usage": {"type": "duration", "seconds": 100}}
SOUND = Answer((b"ID3", b"\x00\xff"), content_type="audio/mpeg")
RECORDING = {"files": {"file": ("a.wav", wav())}}
# Each endpoint: a request, and its host's good answer.
CALLS = {
    "/images/generations": ({"json": {"prompt": "A cat"}}, Answer(PICTURE)),
    "/images/edits": ({"data": {"prompt": "A hat"}, "files": {"image": PNG}}, Answer(PICTURE)),
    "/audio/transcriptions": (RECORDING, Answer(HEARD)),
    "/audio/translations": (RECORDING, Answer(HEARD)),
    "/audio/speech": ({"json": {"input": "Hi", "voice": "ash"}}, SOUND),
    "/moderations": ({"json": {"input": "Hi"}}, Answer({"results": []})),
    "/files": (RECORDING, Answer({"id": "file-1"})),
}
each_endpoint = pytest.mark.parametrize("path", [endpoint.path for endpoint in POSTED])


def send(gateway, path, model, **fields):
    request = dict(CALLS[path][0])
    holder = "json" if "json" in request else "data"
    request[holder] = request.get(holder, {}) | {"model": model} | fields
    return httpx.post(f"{gateway.url}/v1{path}", headers={"x-api-key": gateway.secret}, **request)


def parts(seen):
    head = f"content-type: {seen.headers['content-type']}\r\n\r\n".encode()
    return [
        (part.get_param("name", header="content-disposition"), part.get_payload(decode=True))
        for part in message_from_bytes(head + seen.data, policy=policy.HTTP).iter_parts()
    ]


@pytest.fixture
def on(provider):
    def on(model, vendor="openai", gates=None, **fields):
        instance = make_instance(vendor, provider.url, model_name=model, **fields)
        opened = {endpoint_gates.KEYS.get(kind) for kind in instance.connection().vendor.media}
        for key in opened - {None}:
            InstanceCapability.put(instance, key, True, (gates or {}).get(key))
        return instance

    return on


def cost():
    return float(UsageRecord.objects.get().cost_usd)


@each_endpoint
def test_it_fails_over_leaves_its_rows_and_obeys_a_budget(gateway, provider, on, path):
    lacking, failing, working = on("claude", "deepseek"), on("a"), on("b")
    model = make_route(lacking, failing, working)
    Budget.objects.create(scope="install", period="day", max_requests=2)
    provider.answer(Answer({"error": {"message": "Down."}}, 503), CALLS[path][1])

    response = send(gateway, path, model)
    assert (response.status_code, response.headers["x-gateway-instance"]) == (200, str(working.pk))
    assert f"{failing.pk}=outage" in response.headers["x-gateway-fallbacks"]
    assert [seen.path for seen in provider.requests] == [f"/v1{path}"] * 2
    assert sorted(UsageRecord.objects.values_list("status", "route")) == [
        ("error", model),
        ("ok", model),
    ]
    assert (send(gateway, path, model).status_code, Reservation.objects.count()) == (429, 0)


@each_endpoint
def test_it_is_refused_without_a_grant_or_a_host_that_has_it(gateway, provider, on, path):
    narrow = Gateway.open(gateway.url, all_models=False)
    assert send(narrow, path, on("a").slug).json()["error"]["code"] == "model_not_allowed"
    error = send(gateway, path, on("a", "deepseek").slug).json()["error"]
    assert (error["code"], provider.requests) == ("endpoint_unsupported", [])
    assert f"DeepSeek, which has no /v1{path}" in error["message"]


@each_endpoint
def test_a_refusal_holds_no_secret_and_a_web_page_is_no_answer(gateway, provider, on, path):
    provider.answer(Answer({"error": {"message": f"Bad {KEY}"}}, 400))
    provider.answer(Answer("<html>Log in</html>", content_type="text/html"))
    model = on("a").slug
    refused, unreadable = send(gateway, path, model), send(gateway, path, model)
    assert (refused.status_code, KEY in refused.text) == (400, False)
    assert unreadable.json()["error"]["code"] == "unreadable_reply"


def test_a_server_without_the_endpoint_is_not_taken_for_sick(gateway, provider, on):
    provider.default = Answer({"error": {"message": "Not found"}}, 404)
    instance = on("a", "openai-compatible")
    response = send(gateway, "/audio/speech", instance.slug)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "endpoint_unsupported")
    assert str(instance.pk) not in failover._failures


@pytest.mark.parametrize(("model", "usd"), [("gpt-image-2", 0.03085), ("gpt-image-1.5", 0.03285)])
def test_an_edit_arrives_whole_and_is_priced_by_its_tokens(gateway, provider, on, model, usd):
    provider.answer(Answer(PICTURE))
    images = gateway.openai().images
    reply = images.edit(model=on(model).slug, prompt="Hé\r\n", image=[PNG, PNG], n=1)
    assert (reply.data[0].b64_json, cost()) == ("YQ==", usd)
    assert sorted(parts(provider.requests[0])) == [
        *[("image[]", PNG[1])] * 2,
        ("model", model.encode()),
        ("n", b"1"),
        ("prompt", "Hé\r\n".encode()),
    ]
    assert 'filename="cat é.png"'.encode() in provider.requests[0].data


def test_images_stream(gateway, provider, on):
    look = {"background": "auto", "output_format": "png", "quality": "low", "size": "auto"}
    look |= {"b64_json": "YQ==", "created_at": 1}
    partial = {"type": "image_generation.partial_image", "partial_image_index": 0} | look
    provider.answer(sse(partial, {"type": "image_generation.completed", "usage": DRAWN} | look))
    provider.answer(sse(partial, {"type": "error", "error": {"message": "No more."}}))
    asked = {"model": on("gpt-image-2").slug, "prompt": "A cat", "stream": True}
    events = gateway.openai().images.generate(**asked)
    assert ([event.type[17:] for event in events], cost()) == (
        ["partial_image", "completed"],
        0.03085,
    )
    with pytest.raises(openai.APIError, match="No more"):
        list(gateway.openai().images.generate(**asked))


def test_a_budget_reserves_for_every_image(gateway, provider, on):
    provider.default = Answer({"data": [{"url": "a"}] * 2})
    model = on("flux", "openai-compatible", prices_json={"imagesPerThousand": 40}).slug
    Budget.objects.create(scope="install", period="day", max_usd="0.1")
    assert send(gateway, "/images/generations", model, n=3).status_code == 429
    assert send(gateway, "/images/generations", model, n=2).headers["x-turing-cost-usd"] == "0.08"
    unpriced = send(gateway, "/images/generations", on("b", "openai-compatible").slug)
    assert (unpriced.status_code, "imagesPerThousand" in unpriced.text) == (403, True)


@pytest.mark.parametrize("vendor", ["openai", "openai-compatible"])
@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("/images/generations", "openai-image-generation"),
        ("/images/edits", "openai-image-generation"),
        ("/audio/transcriptions", "gateway-transcription"),
        ("/audio/translations", "gateway-transcription"),
        ("/audio/speech", "gateway-speech"),
        ("/moderations", "moderation"),
    ],
)
def test_an_endpoint_is_open_as_its_gate_shows(gateway, provider, vendor, path, key):
    provider.default = CALLS[path][1]
    instance = make_instance(vendor, provider.url, model_name="a")
    assert send(gateway, path, instance.slug).status_code == (200 if key == "moderation" else 403)
    InstanceCapability.put(instance, key, True, None)
    assert send(gateway, path, instance.slug).status_code == 200
    assert [verdict["key"] for verdict in UsageRecord.objects.last().plan.verdicts] == [key]
    InstanceCapability.put(instance, key, False, None)
    asked, refused = len(provider.requests), send(gateway, path, instance.slug)
    assert (refused.status_code, key in refused.text, len(provider.requests)) == (403, True, asked)


def test_a_pattern_draws_only_where_the_gate_is_open(gateway, provider):
    provider.default = Answer(PICTURE)
    make_route(instance := make_instance("openai", provider.url), model="gpt-*")
    assert send(gateway, "/images/generations", "gpt-image-2").status_code == 403
    InstanceCapability.put(instance, "openai-image-generation", True, None)
    assert send(gateway, "/images/generations", "gpt-image-2").status_code == 200
    assert (provider.bodies[0]["model"], cost()) == ("gpt-image-2", 0.03085)


def test_the_gates_bound_an_image_and_say_so(gateway, provider, on):
    provider.default = Answer(PICTURE)
    instance = on("a", gates={"openai-image-generation": {"quality": "low"}})
    InstanceCapability.put(instance, "stored-completions", False, None)
    fields = {"quality": "max", "store": "true", "svg[model]": "dear", "Model": "dear", "new": "1"}
    response = send(gateway, "/images/edits", instance.slug, **fields)
    assert sorted(degraded(response)) == [
        *("Model_dropped", "quality_adjusted", "store_dropped", "svg_dropped")
    ]
    sent = dict(parts(provider.requests[0]))
    assert (sent.keys(), sent["quality"]) == (
        {"prompt", "model", "quality", "new", "image"},
        b"low",
    )
    strict = Gateway.open(gateway.url, strict=True)
    assert send(strict, "/images/edits", instance.slug, **fields).status_code == 400


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/images/edits", {"images[][file_id]": "theirs"}),
        ("/images/edits", {"mask": '{"file_id": "theirs"}'}),
        ("/images/edits", {"previous_request_id": "theirs"}),
        ("/audio/speech", {"voice": {"id": "theirs"}}),
    ],
)
def test_it_names_nothing_of_another_keys(gateway, provider, on, path, fields):
    response = send(gateway, path, on("a").slug, **fields)
    assert (response.status_code, provider.requests) == (403, [])


@pytest.mark.parametrize("shape", ["json", "text"])
def test_a_transcription_is_priced_by_its_length(gateway, provider, on, shape):
    provider.answer(Answer(HEARD))
    reply = gateway.openai().audio.transcriptions.create(
        model=on("whisper-1").slug, file=("a.wav", wav()), response_format=shape
    )
    assert (reply.text if shape == "json" else reply.strip(), cost()) == ("Hé", 0.01)
    assert dict(parts(provider.requests[0]))["file"] == wav()


@pytest.mark.filterwarnings("ignore:deprecated")
def test_subtitles_are_priced_by_the_recording(gateway, provider, on):
    provider.answer(Answer("WEBVTT\n\nHé", content_type="text/plain"))
    head = bytearray(wav()[:44])
    size = 10 * int.from_bytes(head[28:32], "little")
    head[40:44] = size.to_bytes(4, "little")
    reply = gateway.openai().audio.translations.create(
        model=on("whisper-1").slug, file=("a.wav", bytes(head) + bytes(size)), response_format="vtt"
    )
    assert (reply, cost(), UsageRecord.objects.get().estimated) == ("WEBVTT\n\nHé", 0.001, True)


@pytest.mark.parametrize("streams", [True, False])
def test_a_transcription_streams_whether_its_host_does_or_not(gateway, provider, on, streams):
    used = {"type": "tokens", "input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    done = {"text": "Hé", "usage": used | {"input_token_details": {"audio_tokens": 100}}}
    events = (
        {"type": "transcript.text.delta", "delta": "Hé"},
        {"type": "transcript.text.done"} | done,
    )
    provider.answer(sse(*events, "data: [DONE]\n\n") if streams else Answer(done))
    delta, last = gateway.openai().audio.transcriptions.create(
        model=on("gpt-4o-transcribe").slug, file=("a.wav", wav()), stream=True
    )
    assert (delta.delta, last.text, cost()) == ("Hé", "Hé", 0.0007)


def test_speech_comes_as_it_is_made_and_with_no_heartbeat(gateway, provider, on, monkeypatch):
    monkeypatch.setattr(presence, "HEARTBEAT_SECONDS", 0.02)
    provider.answer(Answer((b"ID3", 0.2, b"\x00\xff"), content_type="audio/mpeg"))
    speech = gateway.openai().audio.speech.with_streaming_response
    with speech.create(model=on("tts-1").slug, input="a" * 1000, voice="ash") as reply:
        assert reply.headers["content-type"] == "audio/mpeg"
        assert b"".join(reply.iter_bytes()) == b"ID3\x00\xff"
    assert cost() == 0.015


def test_speech_that_breaks_off_is_not_taken_for_whole(gateway, provider, on):
    provider.answer(Answer((b"ID3", 0.05), content_type="audio/mpeg", cut=True))
    with pytest.raises(httpx.RemoteProtocolError):
        send(gateway, "/audio/speech", on("gpt-4o-mini-tts").slug)
    row = UsageRecord.objects.get()
    assert (row.status, row.estimated, row.cost_usd > 0) == ("error", True, True)


def test_a_listener_who_leaves_stops_the_host_and_still_pays(gateway, provider, on):
    provider.answer(Answer((b"ID3", 20, b"\x00"), content_type="audio/mpeg"))
    asked = {"model": on("tts-1").slug, "input": "a" * 1000, "voice": "ash"}
    with gateway.connection("/audio/speech", asked) as connection:
        assert connection.getresponse().read(3) == b"ID3"
    assert provider.requests[0].hung_up.wait(10)
    while not UsageRecord.objects.exists():
        time.sleep(0.01)
    assert (UsageRecord.objects.get().status, cost()) == ("cancelled", 0.015)


def test_moderation_needs_no_model_and_is_free(gateway, provider, on):
    provider.answer(Answer({"id": "m", "model": "omni", "results": []}))
    on("claude", "anthropic"), on("local", "openai-compatible"), on("gpt-6-luna")
    Budget.objects.create(scope="install", period="day", max_usd=1)
    assert gateway.openai().moderations.create(input="Hi").results == []
    assert (provider.bodies, cost()) == ([{"input": "Hi", "model": "omni-moderation-latest"}], 0)


def test_azures_client_names_the_model_in_the_path(gateway, provider, on):
    provider.answer(Answer(HEARD))
    client = openai.AzureOpenAI(
        azure_endpoint=gateway.url,
        azure_deployment=on("whisper-1").slug,
        api_key=gateway.secret,
        api_version="2025-04-01-preview",
    )
    assert client.audio.transcriptions.create(model="any", file=("a.wav", wav())).text == "Hé"
    assert [value for name, value in parts(provider.requests[0]) if name == "model"] == [
        b"whisper-1"
    ]


def test_a_client_hears_that_the_speech_api_closes(gateway, provider, on, monkeypatch):
    provider.answer(SOUND, Answer({"error": {"message": "No such model"}}, 404))
    model = on("tts-1").slug
    assert send(gateway, "/audio/speech", model).headers["sunset"].startswith("Wed, 06 Jan 2027")
    monkeypatch.setattr(Retirement, "has_come", True)
    assert "That ends OpenAI's Speech API" in send(gateway, "/audio/speech", model).text


def test_azure_gets_its_own_path(gateway, provider, on):
    provider.answer(SOUND)
    assert send(gateway, "/audio/speech", on("ours", "azure-openai").slug).content == SOUND.data
    assert provider.requests[0].path == "/openai/v1/audio/speech?api-version=preview"


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        ({"json": {"model": "openai"}}, "file: "),
        (RECORDING, "model: "),
        (RECORDING | {"data": {"model": "openai", "stream": "maybe"}}, "stream: "),
        ({"content": b"--", "headers": {"content-type": "multipart/form-data"}}, "cannot be read"),
        ({"files": {"file": b"a", "n": b"9"}, "data": {"model": "openai"}}, "n: "),
        ({"files": [("file", b"a")] * 200}, "cannot be read"),
        ({"content": b"sound"}, "not valid JSON"),
    ],
)
def test_bad_input_names_its_cause(gateway, on, request_, said):
    on("a")
    with httpx.Client(headers={"x-api-key": gateway.secret}) as client:
        response = client.post(f"{gateway.url}/v1/audio/transcriptions", **request_)
    assert (response.status_code, said in response.json()["error"]["message"]) == (400, True)


def test_an_upload_is_bounded(gateway, provider, on, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert (send(gateway, "/files", on("a").slug).status_code, provider.requests) == (413, [])


def test_a_browsers_recording_is_priced_by_its_last_block(gateway, provider, on):
    def cluster(began, *offsets):
        blocks = (b"\xa3\x50\x04\x81" + ms.to_bytes(2) + bytes(4097) for ms in offsets)
        return b"\x1f\x43\xb6\x75\xff\xe7\x82" + began.to_bytes(2) + b"".join(blocks)

    sound = webm.MAGIC + cluster(0, *range(0, 30_000, 250)) + cluster(30_000, 0, 5_900)
    provider.answer(Answer("WEBVTT", content_type="text/vtt"))
    model = on("whisper-1", prices_json={"audioPerHour": 36}).slug
    gateway.openai().audio.transcriptions.create(
        model=model, file=("a.webm", sound), response_format="vtt"
    )
    assert float(UsageRecord.objects.get().cost_usd) == 0.36
    assert {webm.seconds(sound[:cut]) for cut in range(12)} <= {None, 0}
