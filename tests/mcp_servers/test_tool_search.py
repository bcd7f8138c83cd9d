"""An agent with a real MCP server of 1,000 tools."""

import json
from itertools import product

import pytest
from mcp import types
from mcp.server import Server

from agents.chat.deferred import MOST_LOADED, DeferredTools
from capabilities.ask import Ask
from capabilities.messages import Message, ToolResult, ToolSpec
from capabilities.resolver import resolve
from capabilities.target import Abilities, Target
from tests.mcp_servers.hosting import attach, make_server
from tests.support.chat import WIRES, Talk, dialect, instance_on, talk_on
from tests.support.live import make_agent

VERBS = [
    "create",
    "delete",
    "list",
    "update",
    "archive",
    "export",
    "import",
    "approve",
    "refund",
    "merge",
]
NOUNS = [
    "invoice",
    "ticket",
    "order",
    "user",
    "report",
    "album",
    "shipment",
    "contract",
    "meeting",
    "sensor",
]
REGIONS = ["chile", "peru", "kenya", "japan", "norway", "spain", "india", "egypt", "canada", "fiji"]
NAMES = ["_".join(words) for words in product(VERBS, NOUNS, REGIONS)]
WANTED = "refund_invoice_kenya"
SEARCH = ("s1", "search_tools", {"query": "refunding invoices in Kenya"})


def warehouse():
    schema = {"type": "object", "properties": {"id": {"type": "string"}}}
    tools = [
        types.Tool(name=name, description=f"Does this: {name}.", input_schema=schema)
        for name in NAMES
    ]

    async def list_tools(context, params):
        return types.ListToolsResult(tools=tools)

    async def call_tool(context, params):
        return types.CallToolResult(content=[types.TextContent(text=f"Ran {params.name}.")])

    return Server("warehouse", on_list_tools=list_tools, on_call_tool=call_tool)


def sent(request):
    body = request.data.decode()
    return [name for name in NAMES if f"Does this: {name}." in body]


@pytest.fixture
def searching(api, provider, host):
    def make(wire, picks=("turing-tool-search",), **agent):
        provider.default = dialect(wire).says("Done", stream=False)
        talk = talk_on(api, wire, provider, picks=list(picks), **agent)
        attach(talk, make_server(url=host(warehouse).url))
        return talk

    return make


@pytest.mark.parametrize("wire", WIRES)
def test_only_found_tools_are_sent_and_they_stay_loaded(searching, provider, wire):
    talk = searching(wire)
    for call in (SEARCH, ("c1", WANTED, {"id": "7"})):
        provider.answer(dialect(wire).calls(call, stream=False))
    reply = talk.say()
    assert reply["degraded"] == []
    assert reply["toolCalls"][1]["result"] == f"Ran {WANTED}."
    talk.say("And again")
    first, second, _, later = map(sent, provider.requests)
    assert first == []
    assert len(second) == 5
    assert WANTED in second
    assert later == second


def test_a_model_without_tool_calling_searches_in_its_prompt(api, provider, host):
    chat = dialect("openai-chat")
    for name, arguments in (SEARCH[1:], (WANTED, {"id": "7"})):
        written = json.dumps({"name": name, "arguments": arguments})
        provider.answer(chat.says(f"<tool_call>{written}</tool_call>", stream=False))
    provider.answer(chat.says("Done", stream=False))
    instance = instance_on("openai-chat", provider, model_rules_json={"tools": "inline"})
    talk = Talk(api, make_agent(instance, picks=["turing-tool-search"]))
    attach(talk, make_server(url=host(warehouse).url))
    assert talk.say()["toolCalls"][1]["result"] == f"Ran {WANTED}."
    assert [len(sent(request)) for request in provider.requests] == [0, 5, 5]


@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize(
    ("wire", "key"),
    [("anthropic", "anthropic-tool-search"), ("openai-responses", "openai-tool-search")],
)
def test_turings_search_stands_by_for_the_providers(searching, provider, wire, key, is_open):
    talk = searching(wire, picks=[key, "turing-tool-search"], gates=[key] if is_open else [])
    assert talk.say()["text"] == "Done"
    tools = provider.bodies[0]["tools"]
    assert sum(tool.get("defer_loading", False) for tool in tools) == len(tools) - 1
    assert len(tools) == (1001 if is_open else 1)


def test_a_tool_needs_its_approval_even_if_it_was_never_found(searching, provider):
    talk = searching("anthropic", approval_tools=[WANTED])
    provider.answer(dialect("anthropic").calls(("c1", WANTED, {}), stream=False))
    assert talk.say()["finishReason"] == "approval"


@pytest.mark.parametrize(("most", "loaded"), [(None, MOST_LOADED), (10, 7), (2, 0)])
def test_the_latest_finds_are_kept_within_the_models_limit(most, loaded):
    place = {"title": "", "model": "", "vendor": "", "wire": "openai-chat", "family": ""}
    plan = resolve(Ask(), Target(**place, abilities=Abilities(max_tools=most)))
    tools = DeferredTools(plan, [ToolSpec(name, "", {}) for name in NAMES])
    found = [Message("tool", [ToolResult("", "", found_tools=[name])]) for name in NAMES]
    assert [spec.name for spec in tools.to_send(found, beside=3)] == NAMES[1000 - loaded :]
