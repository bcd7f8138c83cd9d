"""Anthropic's client, answered by a provider that speaks Messages."""

import json

import pytest

from capabilities.registry import registry
from llm_instances.usage.models import UsageRecord
from tests.support.dialects import anthropic, bedrock_converse
from tests.support.gateway import Gateway, both_ways, degraded, model_on
from tests.support.live import make_instance
from tests.support.messages_client import BUDGET, HELLO, MARKER, SEARCH, WEATHER, ask, text, user
from tests.support.provider import Answer, sse

HAIKU = "claude-haiku-4-5"
THOUGHTS = [
    {"type": "thinking", "thinking": "", "signature": "signed"},
    {"type": "redacted_thinking", "data": "hidden"},
]
CALL = {"type": "tool_use", "id": "toolu_1", "name": "get_weather", "input": {}}
CLEAR, COMPACT = {"type": "clear_tool_uses_20250919"}, {"type": "compact_20260112"}
IMAGE = {"type": "image", "source": {"type": "url", "url": "https://example.com/cat.png"}}


@pytest.fixture
def client(gateway):
    return gateway.anthropic()


@pytest.fixture
def claude(provider):
    """Makes an instance, on which `vetoes` are switched off."""
    from llm_instances.models import InstanceCapability

    def make(*vetoes, vendor="anthropic", **fields):
        provider.default = anthropic.says("Hi", stream=False)
        instance = make_instance(vendor, provider.url, wire="anthropic", **fields)
        for key in vetoes:
            InstanceCapability.put(instance, key, False, None)
        return instance.slug

    return make


def test_claude_codes_request_arrives_as_it_was_sent(gateway, provider, claude):
    long_lived = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    body = {
        "model": claude(),
        "max_tokens": 32000,
        "stream": True,
        "system": [text("x-anthropic-billing-header: cch=1;"), text("Code.", **long_lived)],
        "tools": [WEATHER | long_lived | {"novelty": 1}],
        "messages": [user(text("x" * 5_000_000, **MARKER), {"type": "hologram", **MARKER})],
        "thinking": {"type": "adaptive"},
        "output_config": {"effort": "high"},
        "context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
        "metadata": {"user_id": "someone"},
        "novelty": {"a": 1},
    }
    first, *rest = anthropic.events(text("Hi"), novelty=2)
    provider.answer(answer := sse(first, {"type": "novelty"}, *rest))
    headers = {"anthropic-beta": "claude-code-20250219,new-2027", "anthropic-version": "2023-06-01"}
    response = gateway.post("/messages?beta=true", body, headers)
    assert (response.content, degraded(response)) == (answer.data, [])
    assert provider.bodies == [body | {"model": "claude-sonnet-5-6"}]
    assert provider.requests[0].headers.items() >= headers.items()


@both_ways
def test_a_paused_turn_is_the_clients_to_resume(client, provider, claude, stream):
    model, pending = claude(gates=["anthropic-web-search"]), anthropic.search()[:1]
    provider.answer(anthropic.reply(*pending, stream=stream, stop="pause_turn"))
    said = ask(client, model, stream=stream, tools=[SEARCH])
    assert (said.message["stop_reason"], said.content) == ("pause_turn", pending)
    history = [HELLO, {"role": "assistant", "content": said.content}]
    ask(client, model, history, tools=[SEARCH])
    assert provider.bodies[1]["messages"] == history


@both_ways
@pytest.mark.parametrize("kept", [True, False])
def test_thinking_returns_to_claude_whether_or_not_the_client_kept_it(
    client, provider, claude, stream, kept
):
    model, blocks = claude(model_name=HAIKU), [THOUGHTS[0], text("So."), THOUGHTS[1], CALL]
    provider.answer(anthropic.reply(*blocks, stream=stream, stop="tool_use"))
    first = ask(client, model, stream=stream, tools=[WEATHER], thinking=BUDGET)
    first.message["content"] = first.content if kept else first.content[1::2]
    last = ask(client, model, first.answered("Rain"), tools=[WEATHER], thinking=BUDGET)
    assert provider.bodies[1]["messages"][1]["content"] == blocks
    assert (provider.bodies[1]["thinking"], last.degraded) == (BUDGET, [])


def test_budget_thinking_is_off_for_a_turn_whose_thinking_is_gone(client, provider, claude):
    result = {"type": "tool_result", "tool_use_id": CALL["id"]}
    history = [HELLO, {"role": "assistant", "content": [CALL]}, user(result)]
    edits = {"edits": [{"type": "clear_thinking_20251015"}]}
    fields = {"tools": [WEATHER], "thinking": BUDGET, "context_management": edits}
    said = ask(client, claude(model_name=HAIKU), history, **fields)
    assert said.degraded == ["extended_thinking_dropped"]
    assert not provider.bodies[0].keys() & {"thinking", "context_management"}


ADAPTIVE = {"type": "adaptive", "display": "summarized"}
HIGH = {"output_config": {"effort": "high"}}


@pytest.mark.parametrize(
    ("model", "fields", "thinking", "lost"),
    [
        (HAIKU, {"max_tokens": 50}, None, ["extended_thinking_dropped"]),
        (HAIKU, {"max_tokens": 1500}, {"budget_tokens": 1024}, ["extended_thinking_adjusted"]),
        (HAIKU, {"thinking": {"type": "adaptive"}, "max_tokens": 9000}, {"type": "enabled"}, []),
        (HAIKU, HIGH | {"max_tokens": 20000}, BUDGET, ["effort_dropped"]),
        (HAIKU, {"temperature": 0, "top_k": 5}, BUDGET, ["top_k_dropped", "temperature_dropped"]),
        ("claude-opus-4-8", {}, ADAPTIVE, ["extended_thinking_adjusted"]),
        ("claude-opus-4-8", {"thinking": {"type": "disabled"}}, {"type": "disabled"}, []),
        ("claude-opus-5-6", {"thinking": {"type": "disabled"}}, ADAPTIVE, ["thinking_adjusted"]),
    ],
)
def test_thinking_fits_the_model_and_the_cap_is_never_raised(
    client, provider, claude, model, fields, thinking, lost
):
    said = ask(client, claude(model_name=model), **{"thinking": BUDGET} | fields)
    (body,) = provider.bodies
    anthropic.check(body)
    assert (said.degraded, body["max_tokens"]) == (lost, fields.get("max_tokens", 4000))
    assert body["thinking"].items() >= thinking.items() if thinking else "thinking" not in body


def test_vetoed_caching_leaves_no_marker(client, provider, claude):
    result = {"type": "tool_result", "tool_use_id": CALL["id"], "content": [text("a", **MARKER)]}
    history = [HELLO, {"role": "assistant", "content": [CALL | MARKER]}, user(result | MARKER)]
    fields = {"tools": [WEATHER | MARKER], "system": [text("Be brief.", **MARKER)], **MARKER}
    said = ask(client, claude("prompt-caching"), history, **fields)
    assert said.degraded == ["prompt_caching_dropped"]
    assert b"cache_control" not in provider.requests[0].data
    anthropic.check(provider.bodies[0])


@pytest.mark.parametrize(
    ("veto", "left", "lost"),
    [("compaction", CLEAR, "compaction"), ("context-editing", COMPACT, "context_management")],
)
def test_a_veto_takes_only_its_own_edit(client, provider, claude, veto, left, lost):
    said = ask(client, claude(veto), context_management={"edits": [CLEAR, COMPACT]})
    assert provider.bodies[0]["context_management"] == {"edits": [left]}
    assert said.degraded == [f"{lost}_dropped"]


def test_an_operators_edit_settings_apply_once(client, provider, claude):
    model = claude(gates={"context-editing": {"keepToolUses": 2}})
    ask(client, model, context_management={"edits": [CLEAR]})
    kept = {"keep": {"type": "tool_uses", "value": 2}}
    assert provider.bodies[0]["context_management"] == {"edits": [CLEAR | kept]}


def test_content_that_the_plan_dropped_is_taken_out(client, provider, claude):
    source = {"type": "text", "media_type": "text/plain", "data": "Notes"}
    document = {"type": "document", "source": source}
    model = claude("citations", model_rules_json={"vision": False})
    said = ask(client, model, [user(IMAGE, document | {"citations": {"enabled": True}})])
    assert set(said.degraded) == {"citations_dropped", "image_input_dropped"}
    sent = user(text("[The image is not shown to you.]"), document)
    assert provider.bodies[0]["messages"] == [sent]


def test_a_pdf_passes_through(client, provider, claude):
    messages = [user({"type": "document", "source": {"type": "url", "url": "https://a.example"}})]
    assert ask(client, claude(), messages).degraded == []
    assert provider.bodies[0]["messages"] == messages


def test_the_operators_limits_bound_the_clients_search(client, provider, claude):
    limits = {"maxUses": 2, "allowedDomains": ["example.com"]}
    tool = SEARCH | MARKER | {"max_uses": 9, "allowed_domains": ["news.example.com", "other.org"]}
    ask(client, claude(gates={"anthropic-web-search": limits}), tools=[tool])
    bounded = {"max_uses": 2, "allowed_domains": ["news.example.com"]}
    assert provider.bodies[0]["tools"] == [SEARCH | MARKER | bounded]


def test_no_hosted_tool_gets_past_a_closed_gate(client, provider, claude):
    code = {"type": "code_execution_20260521", "name": "code_execution"}
    addition = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": SEARCH}}
    said = ask(
        client,
        claude(),
        [HELLO, {"role": "system", "content": [addition]}],
        tools=[
            code,
            {"type": "mcp_toolset", "mcp_server_name": "m"},
            {"type": "tool_search_tool_regex_20251119", "name": "tool_search"},
            WEATHER | {"allowed_callers": [code["type"]], "defer_loading": True},
        ],
        tool_choice={"type": "tool", "name": "code_execution"},
        container={"skills": [{"type": "anthropic", "skill_id": "xlsx"}]},
        mcp_servers=[{"type": "url", "name": "m", "url": "https://mcp.example"}],
        fallbacks=[{"model": "claude-opus-5-6"}],
        betas="mcp-client-2025-11-20",
    )
    assert provider.bodies == [
        {"model": "claude-sonnet-5-6", "max_tokens": 4000, "messages": [HELLO], "tools": [WEATHER]}
    ]
    assert {value.removesuffix("_dropped") for value in said.degraded} == {
        *("code_execution", "mcp_servers", "tool_search", "tool_addition", "tool_choice"),
        *("fallbacks", "anthropic_beta", "skills"),
    }


def test_a_vetoed_effort_is_not_set_from_within_the_conversation(client, provider, claude):
    said = ask(client, claude("reasoning-effort"), [HELLO, {"role": "system", **HIGH}])
    assert (provider.bodies[0]["messages"], said.degraded) == ([HELLO], ["effort_dropped"])


def test_every_one_of_claudes_triggers_is_wanted():
    from llm_instances.wires.anthropic.inbound import DIALECT

    for key, capability in registry().items():
        for prefix in capability.triggers.tool_types if capability.provider == "ANTHROPIC" else ():
            body = {"model": "any", "messages": [HELLO], "tools": [{"type": f"{prefix}2027"}]}
            assert list(DIALECT.features(body, {}).wanted) == [key]


@pytest.mark.parametrize("vendor", ["anthropic", "bedrock"])
def test_a_search_that_no_instance_offers_is_refused(client, provider, claude, vendor):
    from anthropic import BadRequestError

    with pytest.raises(BadRequestError, match="server_tool_web_search_unavailable"):
        ask(client, claude(vendor=vendor), tools=[SEARCH])
    assert not provider.requests


def test_a_search_that_the_client_itself_switched_off_is_not_refused(client, claude):
    model = claude(gates=["anthropic-web-search"])
    assert ask(client, model, tools=[SEARCH], tool_choice={"type": "none"}).text == "Hi"


def test_vertex_gets_the_betas_and_the_search_version_that_it_has(client, provider, claude):
    place = {"provider_options_json": {"project": "acme"}, "model_name": "claude-sonnet-5-6"}
    model = claude(vendor="vertex", gates=["anthropic-web-search"], **place)
    later = SEARCH | {"type": "web_search_20260318"}
    said = ask(client, model, tools=[later], betas="new-2027")
    assert (provider.bodies[0]["tools"], said.degraded) == (
        [SEARCH],
        ["web_search_version_dropped"],
    )
    assert provider.requests[0].headers["anthropic-beta"] == "new-2027"


@both_ways
def test_bedrock_gets_its_own_betas_and_no_billing_line(client, provider, claude, stream):
    model = claude(vendor="bedrock")
    if stream:
        provider.answer(bedrock_converse.invoked(*anthropic.events(text("Hi"))))
    system = [text("x-anthropic-billing-header: cch=1;"), text("Code.", **MARKER)]
    betas = "context-management-2025-06-27,prompt-caching-scope-2026-01-05"
    said = ask(client, model, stream=stream, system=system, betas=betas)
    assert (said.text, said.degraded) == ("Hi", ["anthropic_beta_dropped"])
    assert provider.bodies[0]["anthropic_beta"] == ["context-management-2025-06-27"]
    assert provider.bodies[0]["system"] == system[1:]


def test_claude_on_converse_thinks_and_caches(client, provider):
    provider.answer(bedrock_converse.says("Hi", stream=False))
    model = model_on("bedrock-converse", provider, model_name=f"global.anthropic.{HAIKU}")
    assert ask(client, model, [user(text("Hi", **MARKER))], thinking=BUDGET).degraded == []
    bedrock_converse.check(provider.bodies[0])
    assert provider.bodies[0]["additionalModelRequestFields"]["thinking"] == BUDGET
    assert "cachePoint" in json.dumps(provider.bodies[0])


def test_tokens_are_counted_by_the_provider(client, provider, claude):
    provider.answer(Answer({"input_tokens": 42}))
    assert client.messages.count_tokens(model=claude(), messages=[HELLO]).input_tokens == 42
    anthropic.check(provider.bodies[0])


def test_switching_thinking_off_is_no_loss_under_a_veto(client, provider, claude):
    off = {"type": "disabled"}
    said = ask(client, claude("anthropic-extended-thinking", model_name=HAIKU), thinking=off)
    assert (provider.bodies[0]["thinking"], said.degraded) == (off, [])


@pytest.mark.parametrize("vendor", ["bedrock", "vertex"])
def test_cloud_hosts_get_automatic_caching_as_a_marker_and_no_betas_from_the_body(
    client, provider, claude, vendor
):
    said = ask(client, claude(vendor=vendor), **MARKER, anthropic_beta=["new-2027"], speed="fast")
    assert provider.bodies[0]["messages"] == [user(text("Hello", **MARKER))]
    assert not provider.bodies[0].keys() & {"cache_control", "anthropic_beta", "speed"}
    assert said.degraded == ["anthropic_beta_dropped", "speed_dropped"]


def test_the_operators_cache_lifetime_bounds_the_clients(client, provider, claude):
    hour = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    model = claude(gates={"prompt-caching": {"ttl": "5m"}})
    messages = [user(text("A", **hour), text("B", **MARKER))]
    said = ask(client, model, messages, tools=[WEATHER | hour], system=[text("C", **hour)], **hour)
    assert json.dumps(provider.bodies[0]).count("ephemeral") == 5
    assert "1h" not in json.dumps(provider.bodies[0])
    assert said.degraded == ["cache_ttl_dropped"]


def test_fast_mode_has_a_price_of_its_own_and_can_be_vetoed(client, provider, claude):
    opus = {"model_name": "claude-opus-5-5"}
    for speed in ("standard", "fast"):
        answer = anthropic.says("Hi", stream=False)
        answer.body["model"], answer.body["usage"]["speed"] = opus["model_name"], speed
        provider.answer(answer)
        assert ask(client, claude(**opus), speed=speed).degraded == []
    usual, fast = (UsageRecord.objects.order_by("created_at")).values_list("cost_usd", flat=True)
    assert fast > usual > 0
    said = ask(client, claude("anthropic-fast-mode", **opus), speed="fast")
    assert said.degraded == ["speed_dropped"]
    assert [body.get("speed") for body in provider.bodies] == ["standard", "fast", None]


def test_under_a_veto_of_native_pdfs_the_text_is_sent(client, provider, claude, monkeypatch):
    monkeypatch.setattr("turing.gateway.translation.extract_text", lambda *_: ("The words.", ""))
    source = {"type": "base64", "media_type": "application/pdf", "data": "JVBERg=="}
    said = ask(client, claude("native-pdf"), [user({"type": "document", "source": source})])
    sent = json.dumps(provider.bodies[0])
    assert "The words." in sent and source["data"] not in sent
    assert sorted(said.degraded) == ["native_pdf_dropped", "pdf_input_adjusted"]


@both_ways
def test_a_container_is_open_only_to_the_key_that_it_was_made_for(
    live, client, provider, claude, stream
):
    model = claude(gates=["anthropic-code-execution"])
    container = {"id": "container_1", "expires_at": "2030-01-01T00:00:00Z"}
    provider.answer(anthropic.reply(text("Hi"), stream=stream, container=container))
    ask(client, model, stream=stream)
    for named in ("container_1", {"id": "container_1"}):
        ask(client, model, container=named)
        assert provider.bodies[-1]["container"] == named
        body = {"model": model, "max_tokens": 9, "messages": [HELLO], "container": named}
        refused = Gateway.open(live).post("/messages", body)
        assert (refused.status_code, "container" in refused.text) == (400, True)
    assert len(provider.requests) == 3
