"""Secrets are used, quoted back by their servers and replaced, and must show nowhere.

`test_routes` looks for the same canary in the reply of every route.
"""

import logging

import pytest
from django.apps import apps
from django.db import connection

from tests.access.world import CANARY, GATE, echo, secret, shared_rows
from tests.support.chat import Talk, dialect
from tests.support.live import PASSWORD
from turing.alerts.outbox import send_alert
from turing.core.fields import SecretField
from turing.core.jobs import runner
from turing.core.models import Job


@pytest.fixture
def rows(live, provider, make_user):
    provider.default = echo
    return shared_rows(provider.url, make_user("author"))


def dump():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield table, str(cursor.fetchall())


def test_every_kind_of_secret_field_holds_a_canary(rows):
    for model in apps.get_models():
        for field in model._meta.local_fields:
            if isinstance(field, SecretField):
                assert CANARY in str(list(model.objects.values_list(field.name))), field


def test_a_canary_shows_in_no_reply_log_export_or_dump(
    rows, api, gateway, provider, browser_of, caplog
):
    caplog.set_level(logging.DEBUG)
    browser, seen = browser_of("admin"), {}

    def call(method, name, action="", **body):
        path = f"/api/{name}/{rows[name].pk}/{action}"
        reply = api.request(method, path, json=body)
        seen[f"{method} {path}"] = f"{reply.headers} {reply.text}"
        return reply

    for stream in (False, True):
        lookup = dialect("anthropic").calls(("call_1", "lookup", {}), stream=stream)
        provider.answer(lookup)
        talk = Talk(api, rows["agent"], stream)
        talk.say()
        seen[f"chat, stream {stream}"] = talk.response.text
        for part in ("", "/trace"):
            path = f"/api/conversation/{talk.conversation_id}{part}"
            seen[path] = api.get(path).raise_for_status().text
        ask = {"model": "routed", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
        for path in ("/messages", "/chat/completions"):
            seen[f"{path}, stream {stream}"] = gateway.post(path, ask | {"stream": stream}).text
    for name in ("llm", "mcp-server", "service", "alert-channel"):
        call("POST", name, "test")
    call("GET", "provider-account", "models")
    call("POST", "vendor-account", "import").raise_for_status()
    send_alert("sample", "A title", "A cause.", "/admin/")
    for job in Job.objects.filter(status="queued"):
        runner.perform(runner.claim(job.pk))
        seen[f"job {job}"] = api.get(f"/api/job/{job.pk}").text
    sent = str([(request.path, request.headers, request.data) for request in provider.requests])
    for kind in ("instance", "gate", "tool", "mcp", "service", "bill", "slack", "header"):
        assert secret(kind) in sent

    for name, field in (
        ("llm", "apiKey"),
        ("custom-tool", "authToken"),
        ("mcp-server", "authToken"),
        ("service", "apiKey"),
        ("vendor-account", "adminKey"),
        ("provider-account", "apiKey"),
    ):
        assert call("PATCH", name, **{field: secret("new")}).status_code == 200
        assert call("PUT", name, **{field: secret("bad\n") + "é"}).status_code == 400
    for url, status in ((f"{provider.url}/{secret('new')}", 200), (secret("bad"), 400)):
        assert call("PATCH", "alert-channel", slackUrl=url).status_code == status
    config = {"serverUrl": provider.url, "serverLabel": "shop", "authToken": secret("new")}
    call("PUT", "llm", f"capability/{GATE}", enabled=True, configJson=config).raise_for_status()
    for page, field in (
        ("llm_instances/llminstance", "api_key"),
        ("agents/customtool", "auth_token"),
    ):
        seen[page] = browser.post(f"/admin/{page}/add/", {field: secret("typed")}).text
    browser.post("/admin/login/", {"username": secret("misplaced"), "password": secret("wrong")})
    for path in ("usage", "audit", "audit/export", "audit/export?format=jsonl"):
        seen[path] = api.get(f"/api/{path}").raise_for_status().text

    seen |= dict(dump()) | {"the log": caplog.text}
    token = api.headers["authorization"].removeprefix("Bearer ")
    for canary in (CANARY, token, gateway.secret, PASSWORD):
        assert [place for place, text in seen.items() if canary in text] == []
