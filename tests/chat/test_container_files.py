"""Attachments reach the provider's code container."""

import time
from base64 import b64decode, b64encode

import pytest

from llm_instances.models import InstanceCapability
from llm_instances.steps import uploads
from tests.support.chat import Talk, dialect, instance_on
from tests.support.dialects import anthropic
from tests.support.live import make_agent, make_instance
from tests.support.provider import Answer

KEYS = {
    "anthropic": "anthropic-code-execution",
    "openai-responses": "openai-code-interpreter",
    "gemini": "gemini-code-execution",
}
UPLOADING = ["anthropic", "openai-responses"]
CSV = b"who,sum\nana@example.com,30\n"


def attached(name="sales.csv", data=CSV):
    return [{"name": name, "data": b64encode(data).decode()}]


def host(provider, wire):
    def answer(seen):
        if seen.path.endswith("/files"):
            return Answer({"id": f"file_{len(uploaded(provider))}"})
        return dialect(wire).says("Done", stream=False)

    provider.default = answer
    return instance_on(wire, provider, gates=[KEYS[wire]])


def uploaded(provider):
    return [seen.data for seen in provider.requests if seen.path.endswith("/files")]


def named(provider, wire):
    """The ids of the files that the last request puts in the container."""
    body = provider.requests[-1].json
    dialect(wire).check(body)
    if wire != "anthropic":
        return body["tools"][0]["container"].get("file_ids", [])
    blocks = [block for message in body["messages"] for block in message["content"]]
    return [block["file_id"] for block in blocks if block["type"] == "container_upload"]


def analyst(api, provider, wire, **agent):
    return Talk(api, make_agent(host(provider, wire), picks=[KEYS[wire]], **agent))


@pytest.mark.parametrize("wire", UPLOADING)
def test_a_file_is_uploaded_once_to_expire_and_later_turns_name_it(api, provider, wire):
    talk = analyst(api, provider, wire)
    assert talk.say(attachments=attached())["degraded"] == []
    assert talk.say(attachments=attached("a.zip", b"PK\3\4\x9c"))["degraded"] == []
    assert named(provider, wire) == ["file_1", "file_2"]
    first, _ = uploaded(provider)
    assert all(piece in first for piece in (CSV, b'filename="sales.csv"', b"expires", b"86400"))


def test_an_expired_copy_is_made_again_and_thinking_over_the_old_one_stays_behind(
    api, provider, monkeypatch
):
    talk = analyst(api, provider, "anthropic")
    thought = {"type": "thinking", "thinking": "Hm", "signature": "signed"}
    said = anthropic.reply(thought, {"type": "text", "text": "Ok"}, stream=False)
    provider.answer(Answer({"id": "file_1"}), said)
    talk.say(attachments=attached()), talk.say()
    assert b"signed" in provider.requests[-1].data
    monkeypatch.setattr(uploads, "SPARE_SECONDS", time.time())
    talk.say()
    assert named(provider, "anthropic") == ["file_2"]
    assert b"signed" not in provider.requests[-1].data


def test_gemini_gets_the_file_inline_on_every_turn(api, provider):
    talk = analyst(api, provider, "gemini")
    assert talk.say(attachments=attached())["degraded"] == []
    talk.say()
    dialect("gemini").check(provider.bodies[1])
    parts = provider.bodies[1]["contents"][0]["parts"]
    [sent] = [part["inlineData"] for part in parts if "inlineData" in part]
    assert (sent["mimeType"], b64decode(sent["data"])) == ("text/csv", CSV)


@pytest.mark.parametrize(
    ("vendor", "wire", "path"),
    [
        ("azure-openai", "openai-responses", "/openai/v1/files"),
        ("foundry", "anthropic", "/anthropic/v1/files"),
    ],
)
def test_another_host_of_the_container_gets_the_file_too(api, provider, vendor, wire, path):
    provider.answer(Answer({"id": "file_1"}), dialect(wire).says("Done", stream=False))
    instance = make_instance(vendor, provider.url, [KEYS[wire]])
    reply = Talk(api, make_agent(instance, picks=[KEYS[wire]])).say(attachments=attached())
    assert (reply["degraded"], named(provider, wire)) == ([], ["file_1"])
    assert provider.requests[0].path == path and CSV in uploaded(provider)[0]


def test_the_instance_that_takes_over_gets_a_copy_of_its_own(api, provider, servers):
    other = servers()
    instances = host(provider, "anthropic"), host(other, "openai-responses")
    talk = Talk(api, make_agent(*instances, picks=[KEYS["anthropic"]]))
    talk.say(attachments=attached())
    provider.answer(Answer({"error": {"type": "overloaded_error"}}, status=529))
    assert talk.say()["text"] == "Done"
    assert CSV in uploaded(other)[0]
    assert named(other, "openai-responses") == ["file_1"]


@pytest.mark.parametrize("wire", KEYS)
def test_only_masked_text_leaves_an_agent_that_redacts(api, provider, wire):
    talk = analyst(api, provider, wire, redact=True)
    reply = talk.say(attachments=attached() + attached("a.zip", b"PK\3\4\x9c"))
    assert {v["key"]: v["status"] for v in reply["degraded"]}["file-input"] == "dropped"
    parts = provider.requests[-1].json.get("contents", [{}])[0].get("parts", ())
    inline = [b64decode(part["inlineData"]["data"]) for part in parts if "inlineData" in part]
    [sent] = uploaded(provider) + inline
    assert b"who,sum\nEMAIL_" in sent
    assert not any(b"ana@" in seen.data for seen in provider.requests)


@pytest.mark.parametrize("wire", ["anthropic", "openai-responses"])
def test_a_veto_on_storing_keeps_files_from_being_uploaded(api, provider, wire):
    instance = host(provider, wire)
    InstanceCapability.put(instance, "stored-completions", False, None)
    talk = Talk(api, make_agent(instance, picks=[KEYS[wire]]))
    [verdict] = talk.say(attachments=attached())["degraded"]
    assert (verdict["key"], verdict["reason"]) == ("container-files", "instance_gate_off")
    assert uploaded(provider) == []


def test_a_refused_upload_is_told_and_the_turn_goes_on(api, provider):
    talk = analyst(api, provider, "anthropic")
    provider.answer(Answer({"error": {"message": "Storage is full"}}, status=400))
    reply = talk.say(attachments=attached())
    assert reply["text"] == "Done"
    assert "Storage is full" in reply["degraded"][0]["message"]


@pytest.mark.parametrize("wire", UPLOADING)
def test_a_long_table_goes_whole_to_the_container_and_not_to_the_prompt(api, provider, wire):
    table = b"a,b\n" + b"1,2\n" * 2_000_000
    assert analyst(api, provider, wire).say(attachments=attached(data=table))["text"] == "Done"
    assert table in uploaded(provider)[0]
    assert len(provider.requests[-1].data) < 40_000
