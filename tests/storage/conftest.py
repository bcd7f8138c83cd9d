import asyncio
import os

import pytest
from botocore.httpsession import URLLib3Session

from tests.support import s3
from tests.support.services import free_port
from turing.core.storage import bucket as backend
from turing.settings_storage import storages


@pytest.fixture(scope="session")
def seaweed():
    with s3.seaweed() as server:
        yield server


class Bucket:
    """This process's settings, with an empty data folder and an empty place in the bucket."""

    def __init__(self, server, settings, monkeypatch, folder):
        self.server, self.settings, self.monkeypatch = server, settings, monkeypatch
        self.folder, self.environment = folder, server.environment()

    def use(self, **changes):
        for name, value in (self.environment | changes).items():
            self.monkeypatch.setenv(name, value)
        self.settings.S3_BUCKET = os.environ["TURING_S3_BUCKET"]
        self.settings.STORAGES = storages(self.folder, self.settings.S3_BUCKET)
        backend._impatient.cache_clear()

    def unset(self):
        self.use(**dict.fromkeys(self.environment, "") | {"AWS_EC2_METADATA_DISABLED": "true"})

    def stop(self):
        self.use(TURING_S3_URL=f"http://127.0.0.1:{free_port()}")

    @property
    def names(self):
        return self.server.names(self.environment)

    @property
    def on_disk(self):
        return sorted(path for path in self.folder.glob("*/**/*") if path.is_file())


@pytest.fixture
def bucket(seaweed, settings, monkeypatch, tmp_path):
    """Any test that uses it also fails if the bucket is called on an event loop."""
    on_a_loop, send = [], URLLib3Session.send

    def watched(session, request):
        if asyncio._get_running_loop():
            on_a_loop.append(request.url)
        return send(session, request)

    monkeypatch.setattr(URLLib3Session, "send", watched)
    (folder := tmp_path / "data").mkdir()
    place = Bucket(seaweed, settings, monkeypatch, folder)
    place.use()
    yield place
    assert not on_a_loop
