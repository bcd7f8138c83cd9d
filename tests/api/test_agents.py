import uuid

import pytest

from agents.models import Agent, CustomTool
from tests.api.rows import make_tool
from tests.support.calls import KEY
from tests.support.live import make_agent, make_instance

SEARCH = "anthropic-web-search"


@pytest.fixture
def new(instance):
    return {"title": "Helper", "llmInstanceIds": [str(instance.pk)]}


def test_a_title_and_an_instance_make_a_legacy_agent(author, new):
    made = author.post("/api/agent", new)
    assert made.status_code == 201
    expected = {"nativeCapabilities": None, "toolChoice": "auto", "requestOptionsJson": {}}
    lists = {"mcpServerIds": [], "customToolIds": [], "knowledgeBaseIds": []}
    assert made.json() == made.json() | new | expected | lists


def test_a_reply_can_be_sent_back(author, new):
    body = {
        "systemPrompt": " Be brief.\n",
        "temperature": 0,
        "customToolIds": [str(make_tool().pk)],
    }
    made = author.post("/api/agent", new | body).json()
    assert made == made | body
    saved = author.put(f"/api/agent/{made['id']}", made).json()
    assert saved == made | {"updatedAt": saved["updatedAt"]}


def test_instances_keep_their_order_until_it_is_changed(author, agent, instance):
    path, ids = f"/api/agent/{agent.pk}", [str(make_instance("openai").pk), str(instance.pk)]
    assert author.patch(path, {"llmInstanceIds": ids}).json()["llmInstanceIds"] == ids
    assert author.patch(path, {"title": "Other"}).json()["llmInstanceIds"] == ids
    assert author.patch(path, {"llmInstanceIds": ids[::-1]}).json()["llmInstanceIds"] == ids[::-1]
    make_agent(instance)
    assert author.get(f"/api/agent?llmInstanceId={ids[0]}").json()["count"] == 1


@pytest.mark.parametrize(
    ("field", "sent", "kept"),
    [
        ("nativeCapabilities", f"{SEARCH}, turing-date-time,", [SEARCH, "turing-date-time"]),
        ("nativeCapabilities", "", []),
        ("nativeCapabilities", [], []),
        ("nativeCapabilities", None, None),
        ("requestOptionsJson", '{"citations": "true"}', {"citations": "true"}),
        ("requestOptionsJson", None, {}),
        ("toolChoice", {"type": "tool", "name": "lookup"}, "lookup"),
        ("toolChoice", "required", "required"),
    ],
)
def test_each_spelling_is_understood(author, agent, field, sent, kept):
    assert author.patch(f"/api/agent/{agent.pk}", {field: sent}).json()[field] == kept


@pytest.mark.parametrize(
    ("field", "sent", "cause"),
    [
        ("llmInstanceIds", [], "empty"),
        ("llmInstanceIds", [str(uuid.UUID(int=1))], "no LLM instance"),
        ("llmInstanceIds", ["x"] * 1001, "at most 1000"),
        ("nativeCapabilities", ["anthropic-websearch"], SEARCH),
        ("nativeCapabilities", [SEARCH, "openai-web-search"], "Pick one"),
        ("requestOptionsJson", {"service-tier": "gold"}, "not one of"),
        ("capabilityConfigJson", {"anthropic-mcp": {"authToken": "x"}}, "only an operator"),
        ("toolChoice", {"type": "tool"}, "a tool's name"),
        ("mcpServerIds", [str(uuid.UUID(int=1))], "no MCP server"),
        ("knowledgeBaseIds", [str(uuid.UUID(int=1))], "no knowledge base"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_agent_is_refused_with_the_cause(author, new, field, sent, cause):
    assert cause in author.post("/api/agent", new | {field: sent}).json()["errors"][field][0]
    assert not Agent.objects.exists()


def test_the_plan_follows_the_gate(operator, instance):
    path = f"/api/agent/{make_agent(instance, picks=[SEARCH]).pk}/plan"
    closed = operator.get(path).json()
    assert closed["capabilities"][0]["reason"] == "instance_gate_off"
    assert closed["tools"] == []

    operator.put(f"/api/llm/{instance.pk}/capability/{SEARCH}", {"enabled": True})
    opened = operator.get(f"{path}?llmInstanceId={instance.pk}")
    assert opened.json()["capabilities"][0]["status"] == "active"
    assert opened.json()["tools"] == ["web_search"]
    assert opened.json()["request"]["body"]["tools"][0]["name"] == "web_search"
    assert KEY not in opened.text


def test_the_plan_is_only_for_a_bound_instance(author, agent):
    for other in (make_instance("openai").pk, "nonsense"):
        reply = author.get(f"/api/agent/{agent.pk}/plan?llmInstanceId={other}")
        assert list(reply.json()["errors"]) == ["llmInstanceId"]


def test_an_http_tool_keeps_its_token_to_itself(operator):
    body = {"name": "lookup", "url": "http://127.0.0.1:9/a", "method": "get", "authToken": KEY}
    made = operator.post("/api/custom-tool", body | {"parametersJson": '{"properties": {}}'})
    assert (made.json()["method"], made.json()["authTokenSet"]) == ("GET", True)
    assert made.json()["parametersJson"] == {"type": "object", "properties": {}}
    assert KEY not in made.text

    path = f"/api/custom-tool/{made.json()['id']}"
    assert operator.put(path, made.json() | {"authToken": "********"}).status_code == 200
    assert CustomTool.objects.get().auth_token == KEY
    assert "authToken" in operator.patch(path, {"url": "http://127.0.0.1:9/b"}).json()["errors"]


def test_an_attached_tool_cannot_be_deleted(operator, instance):
    tool = make_tool()
    agent = make_agent(instance, tools=[tool])
    assert "Helper" in operator.delete(f"/api/custom-tool/{tool.pk}").json()["detail"]
    operator.patch(f"/api/agent/{agent.pk}", {"customToolIds": []})
    assert operator.delete(f"/api/custom-tool/{tool.pk}").status_code == 204
