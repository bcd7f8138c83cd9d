import re

import pytest
from django.core.management import call_command
from django.test import Client
from jsonschema import validate

from tests.api.rows import make_call, make_conversation, make_file, make_tool
from tests.support.live import log_in


def test_the_schema_is_valid_and_made_without_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=str(tmp_path / "schema"))
    assert "/api/agent/{id}/chat" in (tmp_path / "schema").read_text()


def test_replies_match_the_schema(operator, instance, agent):
    served = operator.get("/api/schema")
    schema = served.json()
    assert set(re.findall(r'"#/components/schemas/(\w+)"', served.text)) <= set(
        schema["components"]["schemas"]
    )
    operator.patch(f"/api/agent/{agent.pk}", {"nativeCapabilities": ["anthropic-web-search"]})
    ids = {
        "llm": instance.pk,
        "agent": agent.pk,
        "custom-tool": make_tool().pk,
        "conversation": make_conversation(agent, operator.user).pk,
        "file": make_file(operator.user).pk,
        "usage": make_call().pk,
    }
    revision = {"agentId": agent.pk, "number": 1}
    for path, operations in schema["paths"].items():
        name = path.split("/")[2]
        if (
            "get" in operations
            and name in (*ids, "capability")
            and not path.endswith(("/models", "/content", "/export", "/trace"))
        ):
            reply = operator.get(path.format(id=ids.get(name), key="citations", **revision))
            shape = operations["get"]["responses"]["200"]["content"]["application/json"]["schema"]
            validate(reply.json(), shape | {"components": schema["components"]})


@pytest.mark.django_db
def test_a_browser_is_sent_to_log_in_first():
    reply = Client().get("/api/docs", headers={"accept": "text/html"})
    assert reply["location"] == "/admin/login/?next=/api/docs"


def test_the_docs_open_with_nothing_from_elsewhere(page, live, make_user):
    log_in(page, make_user("author"))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/api/docs")
    # Swagger UI draws only the rows that are in view.
    page.locator("[data-path='/api/agent']").first.click()
    page.get_by_role("button", name="Try it out").wait_for()
    assert all(url.startswith(live) for url in asked)
