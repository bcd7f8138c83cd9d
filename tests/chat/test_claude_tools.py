"""Claude's tool search, advisor, wait and skills, and its region and task budget."""

from decimal import Decimal

import pytest

from llm_instances.models import InstanceCapability
from llm_instances.usage.models import UsageRecord
from tests.support.chat import Talk, http_tool, instance_on
from tests.support.dialects import anthropic
from tests.support.live import make_agent
from tests.support.messages_client import HELLO, WEATHER, ask

SEARCH, ADVISOR, WAIT = "anthropic-tool-search", "anthropic-advisor", "anthropic-wait"
CODE, SKILLS, BROWSER = "anthropic-code-execution", "anthropic-skills", "anthropic-browser"
GEO, BUDGET = "anthropic-inference-geo", "anthropic-task-budget"
DONE = {"type": "text", "text": "Done"}
OPUS = "claude-opus-4-8"
XLSX = {"type": "anthropic", "skill_id": "xlsx"}


def hosted(name, kind, content):
    call = {"type": "server_tool_use", "id": "srvtoolu_1", "name": name, "input": {}}
    return call, {"type": f"{kind}_tool_result", "tool_use_id": call["id"], "content": content}


FOUND = hosted(
    "tool_search_tool_bm25",
    "tool_search",
    {
        "type": "tool_search_tool_search_result",
        "tool_references": [{"type": "tool_reference", "tool_name": "lookup"}],
    },
)
ADVICE = hosted("advisor", "advisor", {"type": "advisor_result", "text": "Go left."})


@pytest.fixture
def claude(api, provider):
    def make(gates, stream=False, **agent):
        provider.default = anthropic.says("Done", stream=stream)
        instance = instance_on("anthropic", provider, gates=gates)
        return Talk(api, make_agent(instance, picks=gates, **agent), stream)

    yield make
    for body in provider.bodies:
        anthropic.check(body)


def test_tools_are_deferred_and_a_reference_goes_with_its_tool(claude, provider, api, stream):
    tools = [http_tool(provider, name) for name in ("lookup", "kept")]
    talk = claude({SEARCH: {"alwaysLoaded": ["kept"]}}, stream, tools=tools)
    provider.answer(anthropic.reply(*FOUND, DONE, stream=stream))
    [call] = talk.say()["toolCalls"]
    assert (call["function"], call["result"]) == ("tool_search", "lookup")
    deferred = {t["name"]: t.get("defer_loading") for t in provider.bodies[0]["tools"]}
    assert deferred == {"lookup": True, "kept": None, "tool_search_tool_bm25": None}
    talk.say()
    assert provider.bodies[1]["messages"][1]["content"] == [*FOUND, DONE]
    api.patch(f"/api/agent/{talk.agent.pk}", json={"customToolIds": []}).raise_for_status()
    talk.say()
    assert provider.bodies[2]["messages"][1]["content"][1]["content"]["tool_references"] == []


def test_what_claude_found_stays_loaded_under_turings_search(claude, provider, api):
    talk = claude([SEARCH], tools=[http_tool(provider, name) for name in ("lookup", "other")])
    provider.answer(anthropic.reply(*FOUND, DONE, stream=False))
    talk.say()
    api.patch(f"/api/agent/{talk.agent.pk}", json={"nativeCapabilities": ["turing-tool-search"]})
    talk.say()
    assert [tool["name"] for tool in provider.bodies[1]["tools"]] == ["search_tools", "lookup"]
    assert provider.bodies[1]["messages"][1]["content"] == [DONE]


def test_advice_is_a_result_and_is_priced_at_the_advisors_model(claude, provider, stream):
    talk = claude({ADVISOR: {"model": OPUS, "maxUses": 2, "cacheTtl": "5m"}}, stream)
    advice = {"type": "advisor_message", "model": OPUS, "output_tokens": 1000}
    usage = {"input_tokens": 1000, "output_tokens": 100, "iterations": [advice]}
    provider.answer(anthropic.reply(*ADVICE, DONE, stream=stream, usage=usage))
    [call] = talk.say()["toolCalls"]
    assert (call["function"], call["result"]) == ("advisor", "Go left.")
    assert provider.requests[0].headers["anthropic-beta"] == "advisor-tool-2026-03-01"
    row = UsageRecord.objects.get()
    assert (row.cost_usd, row.output_tokens) == (Decimal("0.003") + Decimal("0.025"), 1100)


def test_a_wait_is_answered_within_its_limit(claude, provider):
    talk = claude({WAIT: {"maxWaitSeconds": 1}})
    provider.answer(anthropic.calls(("w", "wait", {"timeout_seconds": 900}), stream=False))
    assert talk.say()["toolCalls"][0]["result"].startswith("Waited 1 seconds.")


def test_skills_stay_with_their_container(claude, provider):
    talk = claude({CODE: {}, SKILLS: {"skills": ["xlsx", "skill_01@3"]}})
    provider.answer(anthropic.reply(DONE, stream=False, container={"id": "container_1"}))
    talk.say(), talk.say()
    skills = [XLSX, {"type": "custom", "skill_id": "skill_01", "version": "3"}]
    containers = [body["container"] for body in provider.bodies]
    assert containers == [{"skills": skills}, {"id": "container_1", "skills": skills}]


def test_an_agent_sets_its_region_and_task_budget(api, provider):
    provider.default = anthropic.says("Done", stream=False)
    options = {GEO: "us", BUDGET: {"totalTokens": 50_000}, "reasoning-effort": "low"}
    agent = make_agent(instance_on("anthropic", provider), request_options_json=options)
    assert Talk(api, agent).say()["degraded"] == []
    [body] = provider.bodies
    anthropic.check(body)
    assert body["inference_geo"] == "us"
    budget = {"type": "tokens", "total": 50_000}
    assert body["output_config"] == {"effort": "low", "task_budget": budget}


ASKED = {
    "tools": [
        WEATHER | {"defer_loading": True},
        {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"},
        {"type": "advisor_20260301", "name": "advisor", "model": "claude-opus-5-6"},
        {"type": "wait_20261101", "name": "wait"},
        {"type": "browser_toolset_20260801"},
        {"type": "code_execution_20260521", "name": "code_execution"},
    ],
    "container": {"skills": [XLSX]},
    "inference_geo": "us",
    "output_config": {"task_budget": {"type": "tokens", "total": 90_000, "remaining": 500}},
}


@pytest.fixture
def through(gateway, provider):
    def send(gates, vetoes=()):
        provider.default = anthropic.says("Done", stream=False)
        instance = instance_on("anthropic", provider, gates=gates)
        for key in vetoes:
            InstanceCapability.put(instance, key, False, None)
        history = [HELLO, {"role": "assistant", "content": [*ADVICE, DONE]}, HELLO]
        said = ask(gateway.anthropic(), instance.slug, history, **ASKED)
        anthropic.check(provider.bodies[0])
        return provider.bodies[0], set(said.degraded)

    return send


def test_open_gates_let_a_clients_request_through_unchanged(through):
    gates = {key: {} for key in (SEARCH, WAIT, BROWSER, CODE, SKILLS)}
    body, degraded = through(gates | {ADVISOR: {"model": "claude-opus-5-6"}})
    assert ({name: body[name] for name in ASKED}, degraded) == (ASKED, set())
    assert body["messages"][1]["content"] == [*ADVICE, DONE]


def test_a_client_cannot_choose_an_advisor_that_the_operator_has_not(through):
    body, degraded = through([ADVISOR, CODE])
    assert "claude-opus-5-6" not in str(body)
    assert "advisor_dropped" in degraded


def test_closed_gates_take_each_out_and_say_so(through):
    body, degraded = through([CODE], vetoes=[GEO, BUDGET])
    assert body["tools"] == [WEATHER, ASKED["tools"][-1]]
    assert body.keys() & ASKED.keys() == {"tools"}
    assert body["messages"][1]["content"] == [DONE]
    assert {name.removesuffix("_dropped") for name in degraded} == {
        *("tool_search", "advisor", "wait", "browser_toolset_20260801", "skills"),
        *("inference_geo", "task_budget"),
    }


def test_the_operators_settings_bind_a_client(through):
    gates = {CODE: {}, ADVISOR: {"model": OPUS}, SKILLS: {"skills": ["pdf"]}}
    body, degraded = through(gates | {BUDGET: {"totalTokens": 30_000}})
    assert [tool["model"] for tool in body["tools"] if "model" in tool] == [OPUS]
    assert "container" not in body
    assert body["output_config"]["task_budget"]["total"] == 30_000
    assert {"advisor_adjusted", "skills_dropped"} <= degraded
