"""Real processes that share only PostgreSQL, Redis, a bucket and their keys."""

import json

import httpx
import pytest
from cryptography.fernet import Fernet

from tests.deployment.conftest import postgres, turing  # noqa: F401
from tests.sandbox.conftest import sandbox  # noqa: F401
from tests.storage.test_bucket import DONE, NOTE, bash, upload
from tests.support import services

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]

AGENT = """
from tests.support.live import make_agent, make_instance
keys = ["anthropic-bash"]
print(make_agent(make_instance("anthropic", "{url}", keys), picks=keys).pk)
"""


def test_they_hold_one_conversation(turing, postgres, seaweed, sandbox, provider):  # noqa: F811
    port = services.free_port()
    turing.env |= seaweed.environment() | {
        "REDIS_URL": f"redis://127.0.0.1:{port}/0",
        "TURING_SECRET_KEY": "shared" * 10,
        "TURING_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
    }
    folders = [turing.folder / name for name in ("data", "second", "worker")]
    with services.redis(port):
        turing.up()
        other = turing.start("up", "--port", "0", TURING_DATA_DIR=str(folders[1]))
        turing.start("worker", "--concurrency", "1", TURING_DATA_DIR=str(folders[2]))
        chat = f"/api/agent/{turing.python(AGENT.format(url=provider.url))}/chat"
        first = turing.api
        options = {"headers": first.headers, "trust_env": False, "timeout": 60}
        with httpx.Client(base_url=turing.url_of(other), **options) as second:
            provider.answer(bash("tr a-z A-Z < note.txt > loud.txt"), DONE, bash("cat *"), DONE)
            began = first.post(chat, json={"message": "Shout it", "attachments": NOTE}).json()
            assert second.get(began["files"][0]["url"]).text == "THE GATE CODE IS 4711."

            body = {"message": "Read them", "conversationId": began["conversationId"]}
            reply = second.post(chat, json=body).json()
            assert reply["toolCalls"][0]["result"] == "THE GATE CODE IS 4711.The gate code is 4711."
            assert reply["degraded"] == []
            assert "The gate code is 4711." in json.dumps(provider.bodies[2]["messages"][0])

            base = first.post("/api/knowledge-base", json={"title": "Harbour"}).json()["id"]
            documents = f"/api/knowledge-base/{base}/document"
            made = first.post(documents, files={"file": ("tides.md", b"High tide is at noon.")})
            url = f"{documents}/{made.json()['id']}"
            turing.wait_for(lambda: second.get(url).json()["status"] != "indexing")
            assert second.get(url).json()["status"] == "ready"
            assert second.get(f"{url}/content").text == "High tide is at noon."

            second.delete(f"/api/conversation/{began['conversationId']}").raise_for_status()
    [left] = seaweed.names(turing.env)
    assert left.startswith("files/knowledge/")
    assert not [path for folder in folders for path in folder.glob("*/*")]


def test_a_backup_holds_the_buckets_files_and_restores_to_another(turing, seaweed):  # noqa: F811
    turing.env |= seaweed.environment()
    turing.up()
    url = upload(turing.api).json()["url"]
    assert turing.run("backup", "all.tar.gz").returncode == 0
    turing.env |= seaweed.environment() | {"TURING_DATA_DIR": str(turing.folder / "restored")}
    assert "turing movefiles" in turing.run("restore", "all.tar.gz").stdout
    turing.up()
    assert turing.api.get(url).text == "Hello"
    assert turing.run("movefiles").stdout.endswith(": 1.\n")
    assert (len(seaweed.names(turing.env)), turing.api.get(url).text) == (1, "Hello")
