import sys
from importlib.metadata import EntryPoint

import pytest
from cryptography.fernet import Fernet
from django.core.checks import run_checks
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from llm_instances.models import LlmInstance
from llm_instances.vendors import vendors
from tests.support.calls import KEY
from tests.support.live import make_instance
from turing.apps import INSTALLATION
from turing.core.encryption import KEY_FILE, KeyMissing, unreadable_secrets
from turing.health import HealthMiddleware


@pytest.mark.parametrize("path", ["/healthz", "/healthz/", "/readyz", "/readyz/"])
def test_health_needs_no_login_and_no_known_host(client, db, path):
    reply = client.get(path, headers={"host": "probe.example"})
    assert (reply.status_code, reply.json()["status"]) == (200, "ok")


def test_a_waiting_migration_is_not_ready(client, db):
    MigrationRecorder(connection).record_unapplied("core", "0001_initial")
    reply = client.get("/readyz")
    assert reply.status_code == 503
    assert "turing migrate" in reply.json()["checks"]["migrations"]


def test_a_wrong_key_is_not_ready_and_loses_nothing(client, db, rekey):
    old, new = Fernet.generate_key(), Fernet.generate_key()
    rekey(old)
    instance = make_instance()
    rekey(new)
    assert unreadable_secrets() == [instance]
    assert client.get("/readyz").status_code == 503
    LlmInstance.objects.get().save()

    rekey(new, old)
    assert client.get("/readyz").status_code == 200
    assert LlmInstance.objects.get().api_key == KEY


def test_a_lost_key_is_not_replaced_and_entering_a_secret_says_why(db, rekey, tmp_path, rf):
    rekey()
    instance = make_instance()
    (tmp_path / KEY_FILE).unlink()
    rekey()
    assert unreadable_secrets() == [instance]
    with pytest.raises(KeyMissing) as refusal:
        make_instance()
    assert not (tmp_path / KEY_FILE).exists()
    page = HealthMiddleware(print).process_exception(rf.post("/"), refusal.value)
    assert page.status_code == 409 and b"TURING_ENCRYPTION_KEYS" in page.content


def test_a_malformed_key_is_named_by_position(rekey):
    rekey(Fernet.generate_key(), "hunter2")
    (error,) = [error for error in run_checks() if error.id == "turing.E002"]
    assert "Key 2" in error.msg and "hunter2" not in error.msg


def test_the_other_agents_package_is_noticed(tmp_path, monkeypatch):
    assert "turing.E001" not in [error.id for error in run_checks()]
    (tmp_path / "openai_agents-1.0.dist-info").mkdir()
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    assert "turing.E001" in [error.id for error in run_checks()]


def test_djangos_own_checks_pass_as_a_start_leaves_them_out():
    assert run_checks() == []


def test_a_start_names_a_plugin_that_cannot_be_imported(monkeypatch):
    entry = EntryPoint("acme", "turing_acme_is_gone", "turing.vendors")
    monkeypatch.setattr(
        "capabilities.plugins.entry_points", lambda group: [entry] * (group == entry.group)
    )
    monkeypatch.setattr("llm_instances.vendors.vendors", vendors.__wrapped__)
    [error] = run_checks(tags=[INSTALLATION])
    assert "turing_acme_is_gone" in error.msg
