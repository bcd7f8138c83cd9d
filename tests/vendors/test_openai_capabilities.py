import random
import re

import pytest

from capabilities.ask import Sampling, ToolChoice
from capabilities.descriptor import Kind, Provider
from capabilities.registry import registry
from capabilities.target import Gate
from tests.support.calls import WEATHER, connect, request_for, sent, verdict
from tests.support.dialects import openai_chat, openai_responses

RESPONSES, CHAT = "openai-responses", "openai-chat"
DIALECTS = {RESPONSES: openai_responses, CHAT: openai_chat}
SEARCH, MCP = "openai-web-search", "openai-mcp"
SERVER = {"serverUrl": "https://mcp.example.com", "authToken": "token-0123456789"}
EXECUTORS = {"openai-computer-use": (), "openai-realtime-voice": ()}

# By key: the instance's config, and the tool that it gives.
TOOLS = {
    SEARCH: (
        {"allowedDomains": ["https://Example.com/"], "contextSize": "low", "country": "FR"},
        {
            "type": "web_search",
            "search_context_size": "low",
            "filters": {"allowed_domains": ["example.com"]},
            "user_location": {"type": "approximate", "country": "FR"},
        },
    ),
    "openai-code-interpreter": (
        {"memoryLimit": "4g"},
        {"type": "code_interpreter", "container": {"type": "auto", "memory_limit": "4g"}},
    ),
    "openai-image-generation": (
        {"outputFormat": "webp", "quality": "low"},
        {"type": "image_generation", "output_format": "webp", "quality": "low"},
    ),
    "openai-file-search": (
        {"vectorStoreIds": ["vs_1"], "maxResults": 3},
        {"type": "file_search", "vector_store_ids": ["vs_1"], "max_num_results": 3},
    ),
    MCP: (
        SERVER | {"allowedTools": ["find"]},
        {
            "type": "mcp",
            "server_label": "mcp",
            "server_url": SERVER["serverUrl"],
            "authorization": SERVER["authToken"],
            "allowed_tools": ["find"],
            "require_approval": "always",
        },
    ),
    "openai-computer-use": ({}, {"type": "computer"}),
}
GATES = {key: Gate(True, config) for key, (config, _) in TOOLS.items()}


def planned(model="", wire=RESPONSES, gates=GATES, **ask):
    connection = connect("openai", model, wire=wire, gates=gates)
    request = request_for(connection, executors=EXECUTORS, **ask)
    body = sent(connection, request).body
    DIALECTS[wire].check(body)
    return request.plan, body


@pytest.mark.parametrize("key", TOOLS)
def test_a_tool_is_sent_with_its_settings_when_both_gates_are_open(key):
    plan, body = planned(picks=(key,))
    assert (body["tools"], plan.degraded) == ([TOOLS[key][1]], [])
    assert body["tools"][0]["type"].startswith(registry()[key].triggers.tool_types)
    assert "tools" not in planned(picks=(key,), gates={})[1]


@pytest.mark.parametrize("key", TOOLS)
def test_on_chat_completions_a_tools_verdict_names_the_other_wire(key):
    plan, body = planned(wire=CHAT, picks=(key,))
    assert not body.keys() & {"tools", "web_search_options"}
    assert RESPONSES in verdict(plan, key).fix


@pytest.mark.parametrize(
    ("wire", "model", "key", "value", "expected"),
    [
        (RESPONSES, "", "reasoning-summary", "auto", {"reasoning": {"summary": "auto"}}),
        (
            *(RESPONSES, "gpt-4.1", "logprobs", {"topLogprobs": 0}),
            {"include": ["message.output_text.logprobs"], "top_logprobs": 0},
        ),
        (CHAT, "gpt-5.4", "logprobs", True, {"logprobs": True}),
        (
            *(CHAT, "gpt-4.1", "predicted-outputs", {"content": "x"}),
            {"prediction": {"type": "content", "content": "x"}},
        ),
        (RESPONSES, "", "openai-background", True, {"background": True, "store": True}),
        *(
            (wire, "", *case)
            for wire in DIALECTS
            for case in (
                ("service-tier", "flex", {"service_tier": "flex", "store": False}),
                ("safety-identifier", True, {"safety_identifier": "user-hash"}),
                ("stored-completions", True, {"store": True}),
                ("stored-completions", {"metadata": {"a": "b"}}, {"metadata": {"a": "b"}}),
            )
        ),
    ],
)
def test_an_option_is_sent_unless_vetoed(wire, model, key, value, expected):
    plan, body = planned(model, wire, options={key: value})
    assert body | expected == body
    assert plan.degraded == []
    assert (
        planned(model, wire, {key: Gate(False)}, options={key: value})[1] == planned(model, wire)[1]
    )


PREDICTION = {"predicted-outputs": {"content": "x"}}


@pytest.mark.parametrize(
    ("key", "reason", "ask"),
    [
        ("logprobs", "conflict", {"options": {"logprobs": True}}),
        ("reasoning-summary", "conflict", {"model": "gpt-5.4"}),
        ("reasoning-summary", "model_unsupported", {"model": "gpt-4.1"}),
        ("reasoning-summary", "vendor_unsupported", {"wire": CHAT}),
        ("predicted-outputs", "model_unsupported", {"wire": CHAT}),
        ("predicted-outputs", "vendor_unsupported", {"model": "gpt-4o"}),
        ("predicted-outputs", "conflict", {"model": "gpt-4o", "wire": CHAT, "tools": [WEATHER]}),
        ("openai-background", "instance_gate_off", {"gates": {"stored-completions": Gate(False)}}),
        (SEARCH, "conflict", {"model": "gpt-5", "options": {"reasoning-effort": "minimal"}}),
        (MCP, "config_missing", {"gates": [MCP]}),
        ("openai-file-search", "config_missing", {"gates": ["openai-file-search"]}),
        ("openai-computer-use", "model_unsupported", {"model": "gpt-5.2"}),
        ("openai-realtime-voice", "conflict", {"gates": ["openai-realtime-voice"]}),
    ],
)
def test_what_the_provider_would_refuse_is_dropped_with_a_reason(key, reason, ask):
    values = {"reasoning-summary": "auto"} | PREDICTION
    tool = registry()[key].kind is Kind.TOOL
    asked = {"picks": (key,)} if tool else {"options": {key: values.get(key, True)}}
    found = verdict(planned(**asked | ask)[0], key)
    assert (found.status, found.reason) == ("dropped", reason)


@pytest.mark.parametrize(
    ("config", "allowed"),
    [
        ({"blockedDomains": ["a.com"]}, None),
        ({"allowedDomains": ["a.com/docs"]}, None),
        ({"allowedDomains": ["a.com"], "blockedDomains": ["x.a.com"]}, None),
        ({"allowedDomains": ["a.com"], "blockedDomains": ["a.com"]}, None),
        ({"allowedDomains": ["a.com", "b.com"], "blockedDomains": ["b.com", "c.com"]}, ["a.com"]),
    ],
)
def test_a_domain_limit_holds_or_the_search_is_dropped(config, allowed):
    plan, body = planned(gates={SEARCH: Gate(True, config)}, picks=(SEARCH,))
    assert plan.fires(SEARCH) == bool(allowed)
    assert [t["filters"]["allowed_domains"] for t in body.get("tools", ())] == [allowed] * bool(
        allowed
    )


def test_a_cap_on_searches_says_when_other_tools_share_it():
    configs = {SEARCH: {"maxUses": 2}}
    plan, body = planned(picks=(SEARCH,), configs=configs)
    assert (body["max_tool_calls"], plan.degraded) == (2, [])
    plan, _ = planned(picks=(SEARCH, MCP), configs=configs)
    assert plan.fires(SEARCH)
    assert MCP in verdict(plan, SEARCH).message


def test_a_search_model_searches_on_chat_completions():
    gates = {SEARCH: Gate(True, {"contextSize": "high"})}
    _, body = planned("gpt-5-search-api", CHAT, gates, picks=(SEARCH,))
    assert body["web_search_options"] == {"search_context_size": "high"}
    assert not planned("gpt-5-search-api", CHAT, picks=(SEARCH,))[0].fires(SEARCH)


@pytest.mark.parametrize("operator", ["", "always", "never"])
@pytest.mark.parametrize("agent", ["", "always", "never"])
def test_an_agent_can_only_tighten_mcp_approval(operator, agent):
    gates = {MCP: Gate(True, SERVER | {"requireApproval": operator})}
    _, body = planned(gates=gates, picks=(MCP,), configs={MCP: {"requireApproval": agent}})
    waived = operator == "never" and agent != "always"
    assert body["tools"][0]["require_approval"] == ("never" if waived else "always")


@pytest.mark.parametrize("options", [{}, {"reasoning-effort": "high"}])
def test_on_chat_completions_reasoning_gives_way_to_tools(options):
    plan, body = planned("gpt-6-luna", CHAT, tools=[WEATHER], options=options)
    assert (body["reasoning_effort"], len(body["tools"])) == ("none", 1)
    assert [found.key for found in plan.degraded if RESPONSES in found.fix] == ["reasoning-effort"]
    assert bool(plan.dropped) == bool(options)


def test_on_chat_completions_tools_give_way_where_reasoning_cannot_stop():
    plan, body = planned("gpt-6.3-astra", CHAT, tools=[WEATHER])
    assert "tools" not in body
    assert RESPONSES in verdict(plan, "tool:get_weather").fix


# By model: whether it reasons unless told otherwise, and the efforts that it refuses.
MODELS = {
    "gpt-7": (True, {"none", "minimal"}),
    "gpt-6.3-astra": (True, {"none", "minimal"}),
    "gpt-6-luna": (True, {"minimal"}),
    "gpt-5.6-sol": (True, {"minimal"}),
    "gpt-5.4": (False, {"minimal", "max"}),
    "gpt-5": (True, {"none", "xhigh", "max"}),
    "o3": (True, {"none", "minimal", "xhigh", "max"}),
    "gpt-4.1": (False, set(registry()["reasoning-effort"].options)),
}


def test_random_mixes_never_build_a_request_that_is_known_to_be_refused():
    dice = random.Random(7)
    ours = [c for c in registry().values() if c.provider in (Provider.OPENAI, Provider.ANY)]
    values = PREDICTION | {"structured-outputs": {"schema": {"type": "object"}}}
    for _ in range(400):
        model, wire = dice.choice(list(MODELS)), dice.choice(list(DIALECTS))
        chosen = [capability for capability in ours if dice.random() < 0.35]
        _, body = planned(
            model,
            wire,
            picks=tuple(c.key for c in chosen if c.kind is Kind.TOOL),
            options={
                c.key: dice.choice(c.options) if c.options else values.get(c.key, True)
                for c in chosen
                if c.kind is Kind.REQUEST_OPTION
            },
            tools=dice.choice([[], [WEATHER]]),
            tool_choice=ToolChoice(
                *dice.choice([["auto"], ["none"], ["required"], ["named", WEATHER.name]])
            ),
            sampling=Sampling(*(dice.choice([None, value]) for value in (0, 0.5, 50))),
            stream=dice.random() < 0.5,
        )
        by_default, refused = MODELS[model]
        effort = body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")
        reasons = effort != "none" if effort else by_default
        types = {tool["type"] for tool in body.get("tools", ())}
        logprobs = "logprobs" in body or "message.output_text.logprobs" in body.get("include", ())
        assert effort not in refused
        assert not (reasons and (logprobs or body.keys() & {"temperature", "top_p"}))
        assert not (effort == "minimal" and "web_search" in types)
        assert "computer" not in types or len(types) == 1
        assert types or "tool_choice" not in body
        assert "max_tokens" not in body
        assert body["store"] or not body.get("background")
        if "prediction" in body:
            assert not (types or logprobs or "max_completion_tokens" in body)
        if wire == CHAT:
            assert effort != "max"
            assert not (types and reasons and re.match(r"gpt-(5\.[4-9]|[67])", model))
