"""An agent as a full model: a client's tools, output format and the agent's citations."""

import json
import re

import pytest

from llm_instances.usage.models import UsageRecord
from tests.support.askers import ASKERS, WEATHER, ByChat, ByMessages
from tests.support.chat import WIRES, dialect, http_tool, instance_on
from tests.support.gateway import Gateway, both_ways, degraded
from tests.support.live import make_agent
from tests.support.provider import Answer
from tests.support.tool_services import make_service
from turing.gateway.models import CarriedState

CLAUDE = dialect("anthropic")
LOOKUP, LIMA = ("own", "lookup", {"q": "stock"}), ("theirs", "weather", {"city": "Lima"})
CITY = WEATHER | {"additionalProperties": False}
any_client = pytest.mark.parametrize("asker", ASKERS)


@pytest.fixture
def site(servers):
    site = servers()
    site.default = Answer({"stock": 17})
    return site


@pytest.fixture
def agent(gateway, provider, site):
    def make(wire="anthropic", **fields):
        fields = {"tools": [] if fields.get("picks") else [http_tool(site)]} | fields
        model = {"model_name": "claude-haiku-4-5"} if wire == "anthropic" else {}  # can be forced
        gateway.key.agents.add(made := make_agent(instance_on(wire, provider, **model), **fields))
        return f"agent/{made.slug}"

    return make


def chat_body(model, **fields):
    asker = ByChat(None, model, tools=("weather",), options=fields)
    return asker.fields(messages=[{"role": "user", "content": "Hi"}])


@both_ways
@any_client
def test_a_mixed_round_runs_the_agents_tools_once_and_hands_back_the_clients(
    gateway, provider, site, agent, asker, stream
):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "sealed"}
    uses = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in (LOOKUP, LIMA)]
    provider.answer(
        CLAUDE.calls(("first", "lookup", {"q": "price"}), text="Looking.", stream=stream),
        CLAUDE.reply(thought, *uses, stop="tool_use", stream=stream),
        CLAUDE.says("Sunny", stream=stream),
        CLAUDE.says("Bye", stream=stream),
    )
    client = asker(gateway, agent(), stream, ("weather",))

    said = client.say("Hi")
    assert (said.text, [call[1:] for call in said.calls]) == ("Looking.", [LIMA[1:]])
    assert client.answer(said, "22 degrees").text == "Sunny"
    assert client.say("Thanks").text == "Bye"

    assert len(site.requests) == 2
    for body in provider.bodies[2:]:
        CLAUDE.check(body)
        results = CLAUDE.tool_results(body)
        assert ["17" in each for each in results] == [True, True, False]
        assert (results[2], body["messages"][3]["content"][0]) == ("22 degrees", thought)
    turns = list(UsageRecord.objects.order_by("created_at").values_list("turn_id", flat=True))
    assert turns[0] == turns[1] == turns[2] != turns[3]


@pytest.mark.parametrize("wire", WIRES)
def test_every_wire_gets_both_sides_results(gateway, provider, site, agent, wire):
    model = dialect(wire)
    provider.answer(model.calls(LOOKUP, LIMA, stream=True), model.says("Sunny", stream=True))
    client = ByMessages(gateway, agent(wire), True, ("weather",))
    assert client.answer(client.say("Hi"), "22 degrees").text == "Sunny"
    model.check(provider.bodies[1])
    own, theirs = model.tool_results(provider.bodies[1])
    assert ("17" in own, theirs, len(site.requests)) == (True, "22 degrees", 1)


def test_work_is_sealed_and_goes_to_no_other_conversation_or_key(gateway, provider, site, agent):
    site.answer(Answer("Ada's secret"), Answer("Bob's secret"))
    mixed = CLAUDE.calls(LOOKUP, LIMA, stream=False)
    provider.answer(mixed, mixed).default = CLAUDE.says("Sunny", stream=False)
    model = agent()
    ada, bob = (ByChat(gateway, model, tools=("weather",)) for _ in range(2))
    said, _ = ada.say("Hi"), bob.say("Hi")
    ada.answer(said, "22 degrees")
    assert "Ada's secret" in CLAUDE.tool_results(provider.bodies[-1])[0]
    assert not CarriedState.objects.filter(sealed__contains="secret").exists()

    stranger = Gateway.open(gateway.url)
    stranger.key.agents.set(gateway.key.agents.all())
    response = stranger.post("/chat/completions", ada.fields(messages=ada.history[:-1]))
    assert CLAUDE.tool_results(provider.bodies[-1]) == ["22 degrees"]
    assert degraded(response) == ["earlier_tool_calls_adjusted"]


@both_ways
def test_a_name_that_both_use_reaches_the_right_side(gateway, provider, site, agent, stream):
    theirs = ("theirs", "client_lookup", {"city": "Lima"})
    provider.answer(CLAUDE.calls(LOOKUP, theirs, stream=stream))
    choice = {"tool_choice": {"type": "tool", "name": "lookup"}}
    said = ByMessages(gateway, agent(), stream, ("lookup",), options=choice).say("Hi")
    assert [call[1:] for call in said.calls] == [("lookup", {"city": "Lima"})]
    assert [tool["name"] for tool in provider.bodies[0]["tools"]] == ["lookup", "client_lookup"]
    assert (provider.bodies[0]["tool_choice"]["name"], len(site.requests)) == ("client_lookup", 1)


@pytest.mark.parametrize(
    ("agents", "clients", "choices", "offered"),
    [
        ("auto", "required", ["any", "any"], ["lookup", "weather"]),
        ("lookup", "required", ["tool", "any"], ["lookup", "weather"]),
        ("lookup", "auto", ["tool", "auto"], ["lookup", "weather"]),
        ("auto", "none", ["auto", "auto"], ["lookup"]),
    ],
)
def test_the_clients_tool_choice_follows_the_agents(
    gateway, provider, agent, agents, clients, choices, offered
):
    last = (
        CLAUDE.says("No", stream=False) if clients == "none" else CLAUDE.calls(LIMA, stream=False)
    )
    provider.answer(CLAUDE.calls(LOOKUP, stream=False), last)
    body = chat_body(agent(tool_choice=agents), tool_choice=clients)
    assert degraded(gateway.post("/chat/completions", body)) == []
    assert [b.get("tool_choice", {}).get("type", "auto") for b in provider.bodies] == choices
    assert [tool["name"] for tool in provider.bodies[0]["tools"]] == offered


def test_an_agent_that_calls_no_tools_says_so(gateway, provider, agent):
    provider.answer(CLAUDE.says("No", stream=False))
    response = gateway.post("/chat/completions", chat_body(agent(tool_choice="none")))
    assert degraded(response) == ["tools_dropped"]


@pytest.mark.parametrize("guarded", ["lookup", "weather"])
def test_approval_holds_and_no_tool_of_the_clients_satisfies_it(
    gateway, provider, site, agent, guarded
):
    from agents.models import Agent

    provider.answer(CLAUDE.calls(LOOKUP, LIMA, stream=False))
    model = agent(approval_tools=["lookup"])
    agent_row = Agent.objects.get()
    agent_row.approval_tools = [guarded]
    agent_row.save()
    response = gateway.post("/chat/completions", chat_body(model))
    [call] = response.json()["choices"][0]["message"]["tool_calls"]
    assert (call["function"]["name"], site.requests) == ("weather", [])
    assert "approval_lookup_dropped" in degraded(response)


@pytest.mark.parametrize(
    "limit", [{"max_iterations": 2}, {"max_tool_calls": 3}, {"max_turn_tokens": 30}]
)
@any_client
def test_a_turns_limits_span_its_requests(gateway, provider, site, agent, limit, asker):
    again = [(f"{call[0]}2", *call[1:]) for call in (LOOKUP, LIMA)]
    provider.answer(CLAUDE.calls(LOOKUP, LIMA, stream=True), CLAUDE.calls(*again, stream=True))
    client = asker(gateway, agent(**limit), True, ("weather",))
    assert (client.answer(client.say("Hi"), "22 degrees").calls, len(site.requests)) == ([], 1)


def test_the_model_sees_placeholders_and_the_client_real_values(gateway, provider, agent):
    def calls(seen):
        [hidden] = set(re.findall(r"EMAIL_\w{8}", json.dumps(seen.json["messages"])))
        return CLAUDE.calls(("theirs", "weather", {"city": hidden}), stream=False)

    def chooses(seen):
        [only] = seen.json["output_config"]["format"]["schema"]["properties"]["city"]["enum"]
        return CLAUDE.says(json.dumps({"city": only}), stream=False)

    provider.answer(calls, chooses)
    client = ByChat(gateway, agent(redact=True), tools=("weather",))
    client.typed(CITY | {"properties": {"city": {"type": "string", "enum": ["eve@example.com"]}}})
    said = client.say("I am ada@example.com")
    assert said.calls[0][2] == {"city": "ada@example.com"}
    assert json.loads(client.answer(said, "bob@example.com").text) == {"city": "eve@example.com"}
    assert "@example.com" not in json.dumps(provider.bodies)


@both_ways
@any_client
def test_a_typed_answer_is_only_its_json_with_its_citations(
    gateway, provider, site, agent, asker, stream
):
    site.default = Answer({"results": [{"url": "https://example.com/lima", "content": "Lima."}]})
    make_service("searxng", site)
    provider.answer(
        CLAUDE.calls(("own", "search_web", {"query": "Peru"}), text="Looking.", stream=stream),
        CLAUDE.says('{"city": "Lima [1]"}', stream=stream),
    )
    client = asker(gateway, agent(picks=["turing-web-search"]), stream)
    client.typed(CITY)
    said = client.say("Hi")
    assert (json.loads(said.text), said.cited) == (
        {"city": "Lima [1]"},
        ["https://example.com/lima"],
    )
    assert provider.bodies[1]["output_config"]["format"]["schema"] == CITY


def test_an_answer_that_does_not_fit_is_an_error(gateway, provider, agent):
    provider.answer(CLAUDE.says('{"town": "Lima"}', stream=False))
    client = ByChat(gateway, agent())
    client.typed(CITY)
    response = gateway.post("/chat/completions", chat_body(client.model, **client.options))
    assert response.status_code == 502
    assert "does not fit the schema" in response.text


def test_a_format_that_the_model_cannot_keep_is_named_in_the_clients_words(
    gateway, provider, agent
):
    provider.answer(CLAUDE.says("{}", stream=False))
    body = chat_body(agent(), response_format={"type": "json_object"})
    assert degraded(gateway.post("/chat/completions", body)) == ["response_format_dropped"]


@both_ways
def test_a_model_that_cannot_mix_a_schema_with_tools_answers_in_one_more_call(
    gateway, provider, agent, stream
):
    ollama = dialect("ollama")
    provider.answer(
        ollama.calls(LOOKUP, stream=stream),
        ollama.says("It is Lima.", stream=stream),
        ollama.says('{"city": "Lima"}', stream=stream),
    )
    client = ByChat(gateway, agent("ollama", strict=True), stream)
    client.typed(CITY)
    assert json.loads(client.say("Hi").text) == {"city": "Lima"}
    sent = [("tools" in body, body.get("format")) for body in provider.bodies]
    assert sent == [(True, None), (True, None), (False, CITY)]
