import base64
import io
import json
from pathlib import Path

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from agents import files
from agents.models import StoredFile, Turn
from tests.datasets.samples import workbook
from tests.support.chat import WIRES, Talk, dialect, instance_on, talk_on
from tests.support.live import make_agent
from tests.support.provider import Answer

CLAUDE = dialect("anthropic")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))


def b64(data):
    return base64.b64encode(data).decode()


def attach(name, data, **fields):
    return [{"name": name, "data": b64(data), **fields}]


def pdf(text):
    def named(**entries):
        return DictionaryObject({NameObject(f"/{k}"): v for k, v in entries.items()})

    writer, out = PdfWriter(), io.BytesIO()
    page = writer.add_blank_page(300, 100)
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = named(Font=named(F1=font))
    content = ContentStream(None, None)
    content.set_data(f"BT /F1 12 Tf 10 50 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    writer.write(out)
    return out.getvalue()


@pytest.mark.parametrize("wire", WIRES)
def test_an_image_reaches_every_wire_on_this_turn_and_the_next(api, provider, wire):
    d = dialect(wire)
    shown = Answer({"capabilities": ["completion", "vision"]})
    provider.default = lambda seen: shown if "show" in seen.path else d.says("Ok", stream=False)
    talk = talk_on(api, wire, provider)
    assert talk.say(attachments=attach("photo.JPG", PNG))["degraded"] == []
    talk.say("And again?")

    d.check(provider.bodies[-1])
    assert b64(PNG) in json.dumps(provider.bodies[-1])
    assert StoredFile.objects.get().media_type == "image/png"
    assert b64(PNG) not in Turn.objects.first().messages_json


def test_an_image_for_a_model_that_cannot_see_is_reported(api, provider):
    provider.answer(CLAUDE.says("Ok", stream=False))
    agent = make_agent(instance_on("anthropic", provider, model_rules_json={"vision": False}))
    [verdict] = Talk(api, agent).say(attachments=attach("a.png", PNG))["degraded"]
    assert (verdict["key"], verdict["status"]) == ("image-input", "dropped")
    assert b64(PNG) not in json.dumps(provider.bodies)


@pytest.mark.parametrize("native", [True, False])
def test_a_pdf_goes_whole_or_as_its_text_with_a_verdict(api, provider, native):
    provider.answer(CLAUDE.says("Ok", stream=False))
    data = pdf("The ferry leaves at nine")
    talk = talk_on(api, "anthropic", provider, request_options_json={"native-pdf": native})
    reply, sent = talk.say(attachments=attach("a.pdf", data)), json.dumps(provider.bodies)

    assert (b64(data) in sent, "ferry leaves" in sent) == (native, not native)
    assert [v["status"] for v in reply["degraded"]] == ([] if native else ["replaced"])


def test_the_model_and_the_user_are_told_in_each_turn_what_a_files_text_lacks(api, provider):
    provider.answer(CLAUDE.says("Ok", stream=False), CLAUDE.says("Ok", stream=False))
    talk = talk_on(api, "anthropic", provider)
    fares = workbook(Fares=[["Route", "Fare"], ["Skye", "=6*2"]])
    for reply in talk.say(attachments=attach("a.xlsx", fares)), talk.say():
        [verdict] = reply["degraded"]
        assert verdict["key"] == "file-text/1" and "no saved result" in verdict["message"]
    for sent in map(json.dumps, provider.bodies):
        assert "Route | Fare" in sent and "no saved result" in sent


def test_a_scanned_pdf_is_not_passed_off_as_text(api, provider):
    provider.answer(CLAUDE.says("Ok", stream=False))
    reply = talk_on(api, "anthropic", provider).say(attachments=attach("scan.pdf", pdf("")))
    assert [(v["key"], v["status"]) for v in reply["degraded"]] == [("pdf-input", "dropped")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_reads_the_same_however_it_was_saved(api, provider, encoding):
    provider.answer(CLAUDE.says("Ok", stream=False))
    text = "ville;prix\nOrléans;12 €\nBesançon, près de la forêt;9 €"
    sent = attach("PRIX.CSV", text.encode(encoding), mediaType="application/vnd.ms-excel")
    talk_on(api, "anthropic", provider).say(attachments=sent)
    assert f">\n{text}\n<" in provider.bodies[0]["messages"][0]["content"][0]["text"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", b"%PDF-1.7 torn", "PDF cannot be read"),
        ("a.png", b"not an image", "does not hold"),
        ("a.txt", b"", "empty"),
        ("a.txt", "forêt".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(api, provider, name, data, cause):
    problem = talk_on(api, "anthropic", provider).say(attachments=attach(name, data))
    assert problem["status"] == 400
    assert name in problem["detail"] and cause in problem["detail"]
    assert not StoredFile.objects.exists()


def test_an_upload_serves_its_own_end_user_only(api, provider):
    provider.answer(CLAUDE.says("Ok", stream=False))
    upload = api.post("/api/file", files={"file": ("a.png", PNG)}, data={"endUserId": "ana"}).json()
    talk = talk_on(api, "anthropic", provider)
    assert talk.say(attachments=[upload["id"]], endUserId="bo")["status"] == 400
    talk.say(attachments=[upload["id"]], endUserId="ana")
    assert b64(PNG) in json.dumps(provider.bodies)


@pytest.mark.parametrize("name", ["a.xlsx", "a.zip", "a.parquet", "a.tiff", "a.aiff"])
def test_a_file_that_only_code_can_read_is_kept_with_a_verdict(api, provider, name):
    provider.answer(CLAUDE.says("Ok", stream=False))
    reply = talk_on(api, "anthropic", provider).say(attachments=attach(name, b"PK\3\4\x9c"))
    [verdict] = reply["degraded"]
    assert (verdict["key"], verdict["status"]) == ("file-input", "dropped")
    assert "turing-code-interpreter" in verdict["fix"]
    assert name in provider.bodies[0]["messages"][0]["content"][0]["text"]
    assert StoredFile.objects.get().size == 5


def test_an_svg_goes_as_text_since_providers_refuse_it_as_an_image(api, provider):
    provider.answer(CLAUDE.says("Ok", stream=False))
    talk_on(api, "anthropic", provider).say(attachments=attach("a.svg", b"<svg/>"))
    assert "<svg/>" in provider.bodies[0]["messages"][0]["content"][0]["text"]


@pytest.mark.parametrize(
    "data", ["data:text/csv;base64,YSxi", "data:text/csv;charset=utf-8,a%2Cb", "YS\nxi\n"]
)
def test_data_may_be_a_data_url_or_wrapped_base64(api, provider, data):
    provider.answer(CLAUDE.says("Ok", stream=False))
    talk_on(api, "anthropic", provider).say(attachments=[{"data": data}])
    assert StoredFile.objects.get().text == "a,b"


def test_data_that_is_not_base64_is_named(api, provider):
    problem = talk_on(api, "anthropic", provider).say(attachments=[{"name": "a", "data": "a,b"}])
    assert "The data of a is not base64" in problem["detail"]


def test_a_conversations_files_are_bounded_until_one_is_deleted(api, provider, monkeypatch):
    monkeypatch.setattr(files, "MAX_LOADED_BYTES", len(PNG) + 1)
    provider.default = CLAUDE.says("Ok", stream=False)
    talk = talk_on(api, "anthropic", provider)
    for _ in range(2):
        talk.say(attachments=attach("a.png", PNG))
    assert talk.say()["code"] == "too_large"
    api.delete(f"/api/file/{StoredFile.objects.first().pk}")
    assert talk.say()["text"] == "Ok"


@pytest.mark.parametrize("by_id", [False, True], ids=["earlier", "attached now"])
def test_a_file_that_is_gone_from_the_disk_gets_a_verdict_until_it_is_back(
    api, provider, stream, by_id
):
    provider.default = CLAUDE.says("Ok", stream=stream)
    talk = talk_on(api, "anthropic", provider, stream=stream)
    talk.say(attachments=attach("a.png", PNG))
    row = StoredFile.objects.get()
    (path := Path(row.content.path)).unlink()
    if by_id:
        talk.conversation_id = None
    [verdict] = talk.say(attachments=[str(row.pk)] * by_id)["degraded"]
    assert (verdict["key"], verdict["reason"]) == ("image-input", "file_missing")
    assert "deleted" not in json.dumps(provider.bodies[-1])
    path.write_bytes(PNG)
    assert talk.say()["degraded"] == []
    assert "image/png" in json.dumps(provider.bodies[-1])


def test_a_strict_agent_refuses_without_a_file_until_it_is_deleted(api, provider):
    provider.default = CLAUDE.says("Ok", stream=False)
    talk = talk_on(api, "anthropic", provider, strict=True)
    talk.say(attachments=attach("a.png", PNG))
    row = StoredFile.objects.get()
    Path(row.content.path).unlink()
    assert talk.say()["code"] == "capability_dropped"
    api.delete(f"/api/file/{row.pk}")
    assert talk.say()["text"] == "Ok"
    assert "has been deleted" in json.dumps(provider.bodies[-1])
