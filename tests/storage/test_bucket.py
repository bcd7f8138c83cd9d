"""Stored files in a real S3 server."""

import base64
import json
import os
import signal
import uuid
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages
from django.core.management import CommandError, call_command
from django.utils import timezone

from agents.models import Conversation, StoredFile
from agents.tools.sandbox import jobs as workspaces
from tests.sandbox.conftest import sandbox  # noqa: F401
from tests.support.chat import dialect, talk_on
from turing import settings_storage
from turing.core.jobs import enqueue
from turing.core.jobs.runner import claim, perform
from turing.core.models import DiscardedFile, Job
from turing.core.storage import Unavailable
from turing.core.storage import bucket as backend
from turing.erasure import erase
from turing.jobs import delete_old_conversations

pytestmark = pytest.mark.heavy

CLAUDE = dialect("anthropic")
DONE = CLAUDE.says("Done", stream=False)
NOTE = [{"name": "note.txt", "data": base64.b64encode(b"The gate code is 4711.").decode()}]


def bash(command):
    return CLAUDE.calls((f"c{uuid.uuid4().hex}", "bash", {"command": command}), stream=False)


@pytest.fixture
def talk(api, provider, bucket):
    provider.default = DONE
    return talk_on(api, "anthropic", provider, gates=["anthropic-bash"], picks=["anthropic-bash"])


def upload(api, data=b"Hello", name="a.txt"):
    return api.post("/api/file", files={"file": (name, data)})


def test_a_large_upload_comes_back_whole_and_goes_with_its_row(api, bucket):
    data = os.urandom(20 * 2**20)
    file = upload(api, data, "a.zip").json()
    assert (len(bucket.names), bucket.on_disk) == (1, [])
    assert api.get(file["url"]).content == data
    api.delete(f"/api/file/{file['id']}")
    assert (bucket.names, DiscardedFile.objects.count()) == ([], 0)


def test_a_missing_file_is_told_from_a_bucket_that_cannot_be_used(api, bucket):
    url = upload(api).json()["url"]
    for wrong in ({"TURING_S3_BUCKET": "other"}, {"TURING_S3_SECRET_ACCESS_KEY": "wrong"}):
        bucket.use(**wrong)
        assert api.get(url).json()["code"] == "storage_unavailable"
    bucket.use()
    default_storage.delete(StoredFile.objects.get().content.name)
    assert api.get(url).status_code == 410


def test_while_it_is_down_only_what_needs_a_file_is_refused(api, talk, provider, bucket):
    talk.say(attachments=NOTE)
    assert api.get("/readyz").json()["checks"]["bucket"] == "ok"
    bucket.stop()
    assert talk.say()["code"] == upload(api).json()["code"] == "storage_unavailable"
    ready = api.get("/readyz")
    assert (ready.status_code, ready.json()["checks"]["bucket"]) == (
        200,
        "The bucket cannot be used.",
    )
    first, talk.conversation_id = talk.conversation_id, None
    assert [talk.say()["text"], talk.say()["text"]] == ["Done", "Done"]
    bucket.use()
    talk.conversation_id = first
    assert talk.say("Again")["degraded"] == []
    assert "4711" in json.dumps(provider.bodies[-1])


def test_a_bucket_that_hangs_is_waited_for_once(bucket, seaweed, settings, monkeypatch):
    monkeypatch.setattr(backend, "CHECK_SECONDS", 0.1)
    options = settings.STORAGES["default"]["OPTIONS"]
    storage = backend.BucketStorage(seconds=0.3, attempts=1, **options)
    seaweed.process.send_signal(signal.SIGSTOP)
    try:
        for cause in ("ReadTimeoutError", "it is not answering"):
            with pytest.raises(Unavailable, match=cause):
                storage.open("a")
    finally:
        seaweed.process.send_signal(signal.SIGCONT)


def test_an_erasure_outlasts_an_outage(sandbox, talk, provider, bucket):  # noqa: F811
    provider.answer(bash("cp note.txt copy.txt"))
    talk.say(attachments=NOTE, endUserId="ann")
    assert len(bucket.names) == 4
    bucket.stop()
    assert "once the bucket answers: 3" in call_command("erase", "ann")
    job = enqueue("discarded-files")
    perform(claim(job.pk))
    assert len(bucket.names) == 4
    bucket.use()
    Job.objects.update(run_after=None)
    perform(claim(job.pk))
    assert (bucket.names, DiscardedFile.objects.count()) == ([], 0)


def test_retention_and_idleness_empty_it(sandbox, talk, provider, bucket, settings, monkeypatch):  # noqa: F811
    provider.answer(bash("touch a"))
    talk.say(attachments=NOTE)
    storages["workspaces"].save(f"{uuid.uuid4()}/known", ContentFile(b""))
    assert workspaces.clear_workspaces(None) == {"workspaces": 0}
    monkeypatch.setattr(workspaces, "IDLE", -timedelta(minutes=1))
    assert workspaces.clear_workspaces(None) == {"workspaces": 1}
    assert len(bucket.names) == 3
    settings.RETENTION_DAYS, long_ago = 1, timezone.now() - timedelta(days=2)
    Conversation.objects.update(created_at=long_ago)
    Conversation.objects.get().turns.update(created_at=long_ago, lease_until=long_ago)
    delete_old_conversations(None)
    assert bucket.names == []


def test_older_files_open_before_and_after_they_move(sandbox, talk, provider, bucket):  # noqa: F811
    def read_again():
        provider.answer(bash("cat /tmp/kept"))
        reply = talk.say()
        assert (reply["toolCalls"][0]["result"], reply["degraded"]) == (
            "The gate code is 4711.",
            [],
        )

    bucket.unset()
    provider.answer(bash("cp note.txt /tmp/kept"))
    talk.say(attachments=NOTE, endUserId="ann")
    talk.body = lambda *args, body=talk.body, **more: body(*args, endUserId="ann", **more)
    bucket.use()
    read_again()
    assert len(bucket.on_disk) == 1  # the workspace has moved by being saved
    assert call_command("movefiles").endswith(": 1.")
    assert bucket.on_disk == []
    read_again()
    erase("ann")
    assert bucket.names == []


def test_moving_deletes_only_what_the_bucket_gives_back(api, bucket):
    bucket.unset()
    urls = [upload(api, data).json()["url"] for data in (b"one", b"two", b"three")]
    default_storage.save("aa/erased-elsewhere", ContentFile(b"x"))
    _, uploaded, differing = (row.content.name for row in StoredFile.objects.order_by("created_at"))
    bucket.stop()
    with pytest.raises(CommandError, match="Stopped after 0 files"):
        call_command("movefiles")
    assert len(bucket.on_disk) == 4
    bucket.use()
    default_storage.add(uploaded, b"two")  # as by a run that was killed
    default_storage.add(differing, b"other")
    with pytest.raises(CommandError, match=r": 2\. .* nothing uses them: 1\. .* differs: 1\."):
        call_command("movefiles")
    assert sorted(path.read_bytes() for path in bucket.on_disk) == [b"three", b"x"]
    assert [api.get(url).content for url in urls] == [b"one", b"two", b"other"]


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("https://s3.example.com/files", {}, "address goes in TURING_S3_URL"),
        ("", {"TURING_S3_URL": "http://s3"}, "must be a bucket's name"),
        ("files", {"TURING_S3_URL": "s3:8333"}, "must look like https"),
        ("files", {"TURING_S3_ACCESS_KEY_ID": "a"}, "Set both"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, tmp_path, name, given, cause):
    for variable, value in given.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(ImproperlyConfigured, match=cause):
        settings_storage.storages(tmp_path, name)
