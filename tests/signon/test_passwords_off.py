"""Password login switched off, and the link for emergencies."""

import time

import pytest
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from tests.support.live import PASSWORD
from turing.core.models import AuditEntry


def link_for(name):
    return call_command("loginlink", name, url="http://127.0.0.1/")


def test_no_door_takes_a_password(openid, client, make_user):
    admin = make_user("admin")
    login = {"username": "admin", "password": PASSWORD}
    assert client.post("/admin/login/", login).status_code == 302

    openid.configure(passwords=False)
    client = type(client)(headers={"cookie": client.cookies.output(header="", sep=";")})
    assert client.get("/admin/").status_code == 302
    page = client.get("/admin/login/").text
    assert "Log in with single sign-on" in page and 'type="password"' not in page
    assert client.post("/admin/login/", login).status_code == 403
    assert authenticate(**login) is None

    client = type(client)()
    client.force_login(admin)
    for path in ("/admin/password_change/", f"/admin/auth/user/{admin.pk}/password/"):
        assert "switched off" in client.post(path).text
    assert 'type="password"' not in client.get("/admin/auth/user/add/").text
    assert client.post("/admin/auth/user/add/", {"username": "robot"}).status_code == 302
    assert not User.objects.get(username="robot").has_usable_password()


def test_a_link_logs_in_once_and_is_audited(openid, client, make_user):
    openid.configure(passwords=False)
    make_user("admin"), make_user("author")
    link = link_for("admin")
    issued, created = AuditEntry.objects.filter(kind="user")[:2]
    assert (issued.after, issued.team_id) == ({"loginLink": "issued"}, created.team_id)
    assert client.post(link.replace("user=admin", "user=author")).status_code == 400
    assert "Log in as admin" in client.get(link).text
    assert client.get("/admin/").status_code == 302
    assert client.post(link).status_code == 302
    assert client.get("/admin/auth/user/").status_code == 200
    assert client.get("/admin/core/auditentry/").status_code == 200
    assert type(client)().post(link).status_code == 400


def test_a_link_ends_with_time_and_with_its_user(client, make_user, monkeypatch):
    make_user("author")
    link, later = link_for("author"), time.time() + 16 * 60
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert client.post(link).status_code == 400
    assert client.get(link).status_code == 200
    User.objects.update(is_active=False)
    assert client.post(link).status_code == 400
    with pytest.raises(CommandError, match="No active user"):
        link_for("author")
