"""Routes that are patterns, and routes that take over after an overflow."""

from decimal import Decimal

import pytest
import yaml

from llm_instances import failover
from llm_instances.budgets.models import Budget
from llm_instances.models import TeamInstance
from llm_instances.usage.models import UsageRecord
from tests.api.test_provider_accounts import HELLO, ask
from tests.manifest.conftest import apply, refusal, turing  # noqa: F401
from tests.support.gateway import Gateway, degraded, make_route
from tests.support.live import make_instance
from tests.support.provider import Answer
from turing.core import config_cache
from turing.core.models import Team
from turing.gateway import routing
from turing.gateway.models import Route

ROUTES = "/api/gateway/route"
TOO_LONG = Answer({"error": {"message": "prompt is too long: 9 tokens > 8 maximum"}}, 400)


@pytest.fixture
def claude(live, provider):
    provider.default = HELLO
    own = {"prices_json": {"inputPerMillion": 1000, "outputPerMillion": 1000}, "slug": "own"}
    return make_instance("anthropic", provider.url, model_name="claude-own", **own)


def key_for(api, live, *models):
    made = api.post("/api/gateway/key", json={"title": "App", "models": models})
    return Gateway(live, None, made.raise_for_status().json()["key"])


def sent(provider):
    return [body["model"] for body in provider.bodies]


def test_rules_prices_and_the_ledger_follow_the_asked_name(gateway, claude, provider):
    make_route(claude, model="claude-*")
    for model in ("claude-own", "claude-haiku-4-5"):
        ask(gateway, model).raise_for_status()
    own, other = UsageRecord.objects.order_by("created_at")
    assert (own.cost_usd, other.cost_usd) == (Decimal("0.002"), Decimal("0.000006"))
    assert (other.model, other.route) == ("claude-haiku-4-5", "claude-*")
    body = {"messages": [{"role": "user", "content": "Hi"}], "temperature": 0.5}
    lost = [
        degraded(gateway.post("/chat/completions", body | {"model": model}))
        for model in ("claude-haiku-4-5", "claude-opus-5-6")
    ]
    assert lost == [[], ["temperature_dropped"]]
    assert [model.id for model in gateway.openai().models.list()] == ["own"]
    assert gateway.openai().models.retrieve("claude-any").id == "claude-any"


def test_the_instances_gates_and_budget_bind_every_name(gateway, claude):
    make_route(claude, model="claude-*")
    Budget.objects.create(scope="instance", subject=str(claude.pk), max_requests=1)
    search = {"model": "claude-a", "input": "News?", "tools": [{"type": "web_search"}]}
    assert "server_tool_web_search_dropped" in degraded(gateway.post("/responses", search))
    assert ask(gateway, "claude-b").status_code == 429


def test_exact_names_and_longer_patterns_win_and_are_not_granted_along(api, live, claude, provider):
    for model in ("*", "claude-*", "claude-big*", "claude-exact"):
        make_route(claude, model=model)
    make_instance("anthropic", provider.url, slug="claude-slug")
    app = key_for(api, live, "claude-*")
    names = ("claude-a", "claude-exact", "claude-slug", "claude-big-1", "gpt", "agent/a")
    assert [ask(app, name).status_code for name in names] == [200, 403, 403, 403, 403, 403]
    assert ask(key_for(api, live, "*"), "agent/a").status_code == 403
    ask(key_for(api, live, "claude-exact"), "claude-exact")
    assert sent(provider) == ["claude-a", "claude-own"]


def test_a_target_says_what_is_sent(api, gateway, provider):
    provider.default = HELLO
    every = make_instance("anthropic", provider.url, model_name="*", slug="every")
    for model, sent_as in (("ant/*", "*"), ("*-old", "claude-*"), ("any-*", "fixed"), ("b", "c")):
        target = {"llmInstanceId": str(every.pk), "model": sent_as}
        api.post(ROUTES, json={"model": model, "targets": [target]}).raise_for_status()
    for model in ("ant/a", "b-old", "any-c", "b"):
        ask(gateway, model)
    assert sent(provider) == ["a", "claude-b", "fixed", "c"]
    assert ask(gateway, "every").status_code == 404
    bare = {"model": "exact", "llmInstanceIds": [str(every.pk)]}
    assert "Only a pattern" in api.post(ROUTES, json=bare).text
    assert "one *" in api.post(ROUTES, json=bare | {"model": "*a*"}).text


def test_a_name_cannot_alter_the_path_or_open_a_gate(gateway, provider):
    make_route(make_instance("bedrock", provider.url, api_key="k"), model="aws*")
    Route.objects.get().targets.update(model="*")
    for name in (
        "aws..",
        "aws.",
        "aws/a",
        "awsa/../b",
        "awsa?b",
        "awsa#b",
        "awsa%2f",
        "aws*",
        "aws",
    ):
        assert ask(gateway, name).status_code == 404, name
    make_route(make_instance("openrouter", provider.url), model="x/*")
    assert "no gate can stop" in ask(gateway, "x/a:online").text
    for name in ("awsus.claude/a:0", "awsnova"):
        ask(gateway, name)
    paths = [seen.path for seen in provider.requests]
    assert paths == ["/model/us.claude%2Fa%3A0/invoke", "/model/nova/converse"]


def test_names_fill_no_cache_and_rest_no_instance(gateway, claude, provider, monkeypatch):
    monkeypatch.setattr(routing, "MATCHES_KEPT", 2)
    make_route(claude, model="claude-*")
    provider.default = Answer({"error": {"type": "not_found_error", "message": "model: x"}}, 404)
    config_cache.catch_up()
    for number in range(4):
        ask(gateway, f"claude-{number}")
    loads = config_cache._cache.loads
    assert "claude-3" not in str(list(loads))
    assert {("claude-3", False)} <= loads["directory"].served.keys()
    assert len(loads["directory"].served) <= 2
    assert str(claude.pk) not in failover._failures


@pytest.fixture
def large(api, claude, provider):
    large = make_instance("anthropic", provider.url, model_name="claude-large")
    larger = api.post(ROUTES, json={"model": "long", "llmInstanceIds": [str(large.pk)]}).json()
    small = {"model": "short", "llmInstanceIds": [str(claude.pk)], "overflowRouteId": larger["id"]}
    api.post(ROUTES, json=small).raise_for_status()
    return large


def test_an_overflow_goes_on_to_the_larger_route(gateway, claude, large, provider):
    provider.answer(TOO_LONG, HELLO, TOO_LONG, TOO_LONG, Answer({}, 400))
    answer = ask(gateway, "short")
    assert answer.headers["x-gateway-instance"] == str(large.pk)
    assert answer.headers["x-gateway-fallbacks"] == f"{claude.pk}=context_overflow"
    assert "too long" in ask(gateway, "short").text
    assert ask(gateway, "short").status_code == 400
    assert sent(provider) == ["claude-own", "claude-large"] * 2 + ["claude-own"]


def test_grants_and_team_limits_hold_after_an_overflow(api, live, gateway, claude, large, provider):
    provider.default = TOO_LONG
    assert "too long" in ask(key_for(api, live, "short"), "short").text
    team = Team.objects.get()
    team.all_instances = False
    team.save()
    TeamInstance.allow(team, [claude])
    assert "too long" in ask(gateway, "short").text
    assert sent(provider) == ["claude-own"] * 2


def test_overflows_make_no_circle(api, gateway, large, provider):
    long, short = Route.objects.all()
    back = api.patch(f"{ROUTES}/{long.pk}", json={"overflowRouteId": str(short.pk)})
    assert "long → short → long" in back.json()["detail"]
    assert api.delete(f"{ROUTES}/{long.pk}").status_code == 409
    long.overflow_route = short  # as two saves at once could leave it
    long.save()
    provider.default = TOO_LONG
    assert (ask(gateway, "short").status_code, len(provider.requests)) == (400, 2)


def test_a_file_holds_them_in_any_order(apply, refusal, turing):  # noqa: F811
    make_instance(slug="i")
    file = """version: 1
routes:
  a*: {targets: [{llmInstance: i, model: "*"}], overflowRoute: c}
  c: {llmInstances: [i], overflowRoute: b}
  b: {llmInstances: [i]}
"""
    assert "3 added" in apply(file)
    exported = turing("export")
    assert yaml.safe_load(exported)["routes"]["a*"]["overflowRoute"] == "c"
    assert "Nothing to change" in apply(exported)
    assert "circle" in refusal(file.replace("[i]}", "[i], overflowRoute: c}"))
    assert "3 deleted" in apply("version: 1\nroutes: {}", "--prune")
