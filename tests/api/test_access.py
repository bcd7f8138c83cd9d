import re

import pytest
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from tests.api.conftest import Caller
from tests.api.rows import make_call, make_conversation, make_file, make_tool
from tests.support.live import make_agent, make_instance
from turing.core.models import Token

OPERATOR, AUTHOR, ANYONE = {"operator"}, {"operator", "author"}, {"operator", "author", "nobody"}
GATE = "/api/llm/{llm}/capability/anthropic-web-search"

# In an order in which each works: a row is deleted after its last use.
WHO_MAY = [
    ("GET", "/api/capability/registry", AUTHOR),
    ("GET", "/api/capability/matrix", AUTHOR),
    ("GET", "/api/llm/vendor", AUTHOR),
    ("GET", "/api/llm/{llm}/capability", AUTHOR),
    ("GET", GATE, AUTHOR),
    ("PUT", GATE, OPERATOR),
    ("DELETE", GATE, OPERATOR),
    ("GET", "/api/llm/{llm}/models", OPERATOR),
    ("POST", "/api/llm/{llm}/test", OPERATOR),
    ("GET", "/api/agent/{agent}/plan", AUTHOR),
    ("POST", "/api/conversation/{conversation}/cancel", AUTHOR),
    ("GET", "/api/file/{file}/content", AUTHOR),
    *(
        (method, f"/api/{name}" + (f"/{{{name}}}" if detail else ""), who)
        for name, readers, writers, writes in (
            ("usage", AUTHOR, None, ""),
            ("file", AUTHOR, AUTHOR, "POST DELETE"),
            ("conversation", AUTHOR, AUTHOR, "PUT PATCH DELETE"),
            ("agent", AUTHOR, AUTHOR, "POST PUT PATCH DELETE"),
            ("custom-tool", AUTHOR, OPERATOR, "POST PUT PATCH DELETE"),
            ("llm", AUTHOR, OPERATOR, "POST PUT PATCH DELETE"),
            ("token", ANYONE, ANYONE, "POST PUT PATCH DELETE"),
        )
        for method, detail, who in (
            ("GET", False, readers),
            ("GET", True, readers),
            *((write, write != "POST", writers) for write in writes.split()),
        )
    ),
    ("GET", "/api/schema", ANYONE),
    ("GET", "/api/docs", ANYONE),
]


@pytest.mark.parametrize("role", ["operator", "author", "nobody", "anonymous"])
def test_each_endpoint_admits_only_its_roles(role, caller, provider, transactional_db):
    client = caller(role)
    instance = make_instance("anthropic", provider.url)
    agent = make_agent(instance)
    spare = Token(user=client.user)
    spare.mint()
    ids = {
        "llm": instance.pk,
        "agent": agent.pk,
        "custom-tool": make_tool().pk,
        "conversation": make_conversation(agent, client.user).pk,
        "file": make_file(client.user).pk,
        "usage": make_call().pk,
        "token": spare.pk,
    }
    if role == "anonymous":
        client.credentials()

    for method, path, who in WHO_MAY:
        reply = client.generic(method, path.format_map(ids))
        if role in who:
            # An empty body is invalid for some, and the mock provider refuses.
            assert reply.status_code in (200, 201, 204, 400, 502), (method, path)
        else:
            assert reply.status_code == (401 if role == "anonymous" else 403), (method, path)
            assert reply["content-type"] == "application/problem+json"
    assert bool(provider.requests) == (role == "operator")


def test_the_table_above_leaves_out_no_endpoint():
    def shape(path):
        return re.sub(r"\{.*?\}|anthropic-web-search", "_", path)

    covered = {(method.lower(), shape(path)) for method, path, _ in WHO_MAY}
    collections = {path.split("/")[2] for _, path in covered}
    served = {
        (method, shape(path))
        for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items()
        for method in operations
        if path.split("/")[2] in collections and not path.endswith("/chat")
    }
    assert served <= covered


def test_a_refusal_names_the_missing_permission(author):
    assert "llm_instances.add_llminstance" in author.post("/api/llm", {}).json()["detail"]


def test_a_bad_token_and_an_inactive_user_are_asked_to_log_in(author):
    author.user.is_active = False
    author.user.save()
    for reply in (
        author.get("/api/agent"),
        Client(headers={"authorization": "Bearer nonsense"}).get("/api/agent"),
    ):
        assert (reply.status_code, reply["www-authenticate"]) == (401, "Bearer")


def test_a_session_needs_csrf_to_write(make_user):
    browser = Caller(enforce_csrf_checks=True)
    browser.force_login(make_user("author"))
    assert browser.get("/api/agent").status_code == 200

    refused = browser.post("/api/token", {})
    assert refused.status_code == 403
    assert "CSRF" in refused.json()["detail"]

    browser.cookies["csrftoken"] = "a" * 32
    assert browser.post("/api/token", {}, HTTP_X_CSRFTOKEN="a" * 32).status_code == 201
