import json
import uuid

import pytest

from capabilities.registry import registry
from llm_instances.models import InstanceCapability
from tests.support.live import make_agent, make_instance

SEARCH = "anthropic-web-search"
TOKEN = "mcp-canary-0123456789"
MCP = {"serverUrl": "https://mcp.example.com/a", "serverLabel": "crm", "authToken": TOKEN}


@pytest.fixture
def gates(instance):
    return f"/api/llm/{instance.pk}/capability"


def by_key(reply):
    return {row["key"]: row for row in reply.json()}


def test_the_registry_is_a_bare_array_with_filters(author):
    everything = by_key(author.get("/api/capability/registry"))
    assert everything.keys() == registry().keys()
    assert everything[SEARCH]["function"] == "web_search"
    assert "maxUses" in everything[SEARCH]["configSchema"]["properties"]
    assert everything["service-tier"]["valueType"] == "SELECT"
    assert "flex" in everything["service-tier"]["options"]

    query = "kind=tool&provider=ANTHROPIC&function=web_search&category=web"
    assert list(by_key(author.get(f"/api/capability/registry?{query}"))) == [SEARCH]


def test_with_no_rows_native_tools_are_off_and_all_else_is_allowed(operator, gates):
    rows = by_key(operator.get(gates))
    assert rows[SEARCH] == {
        "key": SEARCH,
        "pluginType": "anthropic",
        "enabled": False,
        "configJson": {},
    }
    assert rows["citations"]["enabled"] and rows["turing-date-time"]["enabled"]
    assert "openai-web-search" not in rows


def test_claude_on_vertex_has_claudes_rows(operator):
    instance = make_instance("vertex", "http://127.0.0.1:9", model_name="claude-sonnet-5-6")
    rows = by_key(operator.get(f"/api/llm/{instance.pk}/capability"))
    assert rows[SEARCH]["pluginType"] == "anthropic"


def test_a_gate_opens_keeps_its_config_and_is_forgotten(operator, gates):
    def open_keys():
        return operator.get("/api/capability/matrix").json()[0]["enabledCapabilityKeys"]

    path = f"{gates}/{SEARCH}"
    opened = operator.put(path, {"enabled": True, "configJson": '{"maxUses": 2}'}).json()
    assert (opened["enabled"], opened["configJson"]) == (True, {"maxUses": 2})
    assert SEARCH in open_keys()
    assert operator.put(path, opened).json() == opened

    assert operator.put(path, {"enabled": False}).json() == opened | {"enabled": False}
    assert SEARCH not in open_keys()

    assert [operator.delete(path).status_code for _ in range(2)] == [204, 204]
    assert operator.get(path).json()["configJson"] == {}


@pytest.mark.parametrize(
    ("key", "body", "field"),
    [
        ("no.such-key", {"enabled": True}, "key"),
        ("openai-web-search", {"enabled": True}, "key"),
        (SEARCH, {}, "enabled"),
        (SEARCH, {"enabled": True, "configJson": {"maxUses": "many"}}, "configJson"),
        (SEARCH, {"enabled": True, "configJson": "[]"}, "configJson"),
        (SEARCH, {"enabled": True, "config": {}}, "config"),
    ],
)
def test_a_bad_gate_is_refused_and_not_stored(operator, gates, key, body, field):
    reply = operator.put(f"{gates}/{key}", body)
    assert (reply.status_code, list(reply.json()["errors"])) == (400, [field])
    assert not InstanceCapability.objects.exists()


@pytest.mark.parametrize("unknown", ["nonsense", uuid.UUID(int=1)])
def test_an_unknown_instance_is_not_found(operator, unknown):
    reply = operator.put(f"/api/llm/{unknown}/capability/{SEARCH}", {"enabled": True})
    assert reply.status_code == 404


def test_a_secret_in_a_config_is_in_no_reply(operator, instance, gates):
    path, agent = f"{gates}/anthropic-mcp", make_agent(instance, picks=["anthropic-mcp"])
    saved = operator.put(path, {"enabled": True, "configJson": json.dumps(MCP)})
    replies = [
        saved,
        operator.put(path, saved.json()),
        operator.get(gates),
        operator.get(f"/api/agent/{agent.pk}/plan"),
        operator.put(path, {"enabled": True, "configJson": MCP | {"authToken": [TOKEN]}}),
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 200, 400]
    assert "mcp.example.com" in replies[3].text
    assert not any(TOKEN in reply.text for reply in replies)
    assert InstanceCapability.objects.get().gate().config["authToken"] == TOKEN


def test_a_new_server_needs_its_token_again(operator, gates):
    path = f"{gates}/anthropic-mcp"
    row = operator.put(path, {"enabled": True, "configJson": MCP}).json()
    row["configJson"]["serverUrl"] = "https://mcp.example.com/b"
    assert "enter authToken again" in operator.put(path, row).json()["detail"]
