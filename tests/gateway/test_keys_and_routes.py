import subprocess
import sys
import tomllib
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from llm_instances.budgets.models import Budget
from llm_instances.usage.models import UsageRecord
from tests.support.chat import dialect, instance_on
from tests.support.gateway import Gateway, degraded, make_route, model_on
from tests.support.live import make_agent
from tests.support.provider import Answer
from turing.gateway.models import Key
from turing.gateway.snippets import client_snippets

CLAUDE = dialect("anthropic")
HI = CLAUDE.says("Hi", stream=False)
SEARCH = {"type": "web_search_20250305", "name": "web_search"}


def ask(gateway, model, **fields):
    body = {"model": model, "max_tokens": 400, "messages": [{"role": "user", "content": "Hello"}]}
    return gateway.post("/messages", body | fields)


def key_from(api, live, **fields):
    made = api.post("/api/gateway/key", json={"title": "CI"} | fields).json()
    return Gateway(live, made["id"], made["key"])


def test_a_key_is_shown_once_stored_hashed_and_revoked_at_once(api, live, provider):
    provider.default = HI
    gateway, model = key_from(api, live), model_on("anthropic", provider)
    assert ask(gateway, model).status_code == 200
    assert gateway.secret not in api.get("/api/gateway/key").text + str(Key.objects.values().get())
    assert UsageRecord.objects.get().key_id == gateway.key

    api.delete(f"/api/gateway/key/{gateway.key}").raise_for_status()
    refused = ask(gateway, model)
    assert (refused.status_code, refused.json()["error"]["type"]) == (401, "authentication_error")


def test_a_rest_token_an_expired_key_and_a_disabled_key_are_refused(api, live):
    token = Gateway(live, None, api.headers["authorization"].split()[1])
    expired = Gateway.open(live, expires_at=timezone.now() - timedelta(seconds=1))
    for gateway in (token, expired, Gateway.open(live, enabled=False)):
        assert ask(gateway, "any").status_code == 401


def test_a_key_sees_and_uses_only_its_models_and_its_named_agents(api, live, gateway, provider):
    provider.default = HI
    ours, other = instance_on("anthropic", provider), model_on("anthropic", provider)
    agent = make_agent(ours)
    scoped = key_from(api, live, models=[ours.slug], agentIds=[str(agent.pk)])

    assert [ask(scoped, m).status_code for m in (ours.slug, "agent/helper", other)] == [
        200,
        200,
        403,
    ]
    assert [ask(gateway, m).status_code for m in ("agent/helper", "nope")] == [403, 404]
    for client in (scoped.openai(), scoped.anthropic()):
        assert [model.id for model in client.models.list()] == [ours.slug, "agent/helper"]


def test_a_key_has_a_rate_limit_and_a_budget(api, live, provider):
    provider.default = CLAUDE.says("Hi", stream=False, usage=(1, 400))
    prices = {"inputPerMillion": 0, "outputPerMillion": 1000}
    model = model_on("anthropic", provider, prices_json=prices)
    for limit, code in ({"requestsPerMinute": 2}, "per minute"), ({"budgetUsd": 1}, "per month"):
        gateway = key_from(api, live, **limit)
        *fine, refused = (ask(gateway, model) for _ in range(3))
        assert [reply.status_code for reply in (*fine, refused)] == [200, 200, 429]
        assert code in refused.text and "retry-after" in refused.headers
    assert "budget_exceeded" in refused.text

    url = f"/api/gateway/key/{gateway.key}"
    assert api.put(url, json=api.get(url).json() | {"budgetUsd": None}).json()["budgetUsd"] is None
    assert ask(gateway, model).status_code == 200


def test_a_route_round_trips_and_protects_its_instances(api, provider):
    a, b = (str(instance_on("anthropic", provider).pk) for _ in "ab")
    route = api.post("/api/gateway/route", json={"model": "org/m", "llmInstanceIds": [a, b]}).json()
    url = f"/api/gateway/route/{route['id']}"
    assert [target["priority"] for target in route["targets"]] == [0, 1]
    route = api.put(url, json=route | {"llmInstanceIds": [b, a]}).json()
    assert route["llmInstanceIds"] == [b, a]
    route["targets"][1]["weight"] = 3
    assert api.put(url, json=route).json()["targets"][1]["weight"] == 3

    in_use = api.delete(f"/api/llm/{a}")
    assert in_use.status_code == 409 and "org/m" in in_use.text


def test_a_route_fails_over_and_rests_an_instance_that_keeps_failing(gateway, servers):
    down, up = servers(), servers()
    down.default, up.default = Answer({"error": "down"}, 503), HI
    backup = instance_on("anthropic", up)
    model = make_route(instance_on("anthropic", down), backup)
    replies = [ask(gateway, model) for _ in range(5)]
    assert {reply.headers["x-gateway-instance"] for reply in replies} == {str(backup.pk)}
    assert len(down.requests) == 3


def test_equal_priorities_share_by_weight(gateway, api, provider):
    provider.default = HI
    light, heavy = (str(instance_on("anthropic", provider).pk) for _ in "ab")
    targets = [{"llmInstanceId": light}, {"llmInstanceId": heavy, "weight": 4}]
    api.post("/api/gateway/route", json={"model": "m", "targets": targets}).raise_for_status()
    shares = Counter(ask(gateway, "m").headers["x-gateway-instance"] for _ in range(100))
    assert 0 < shares[light] < shares[heavy]


def test_a_route_prefers_the_instance_that_can_serve_everything(gateway, servers):
    closed, opened = servers().answer(HI), servers().answer(HI)
    model = make_route(
        instance_on("anthropic", closed),
        instance_on("anthropic", opened, gates=["anthropic-web-search"]),
    )
    assert degraded(ask(gateway, model, tools=[SEARCH])) == degraded(ask(gateway, model)) == []
    assert (opened.bodies[0]["tools"], len(closed.requests)) == ([SEARCH], 1)


def test_a_strict_key_refuses_any_loss(live, provider):
    reply = ask(Gateway.open(live, strict=True), model_on("ollama", provider), tools=[SEARCH])
    assert (reply.status_code, degraded(reply)) == (400, ["server_tool_web_search_dropped"])
    assert provider.requests == []


@pytest.mark.parametrize("wire", ["openai-chat", "gemini", "ollama"])
def test_embeddings_reach_each_protocol_and_are_metered(gateway, provider, wire):
    vectors = [[0.5, -1.0], [0.25, 2.0]]
    data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    listed = [{"values": vector} for vector in vectors] if wire == "gemini" else vectors
    provider.default = Answer({"data": data, "embeddings": listed})
    client, model = gateway.openai(), model_on(wire, provider)
    reply = client.embeddings.create(
        model=model, input=["a", "b"], encoding_format="float", dimensions=2
    )
    assert [item.embedding for item in reply.data] == vectors
    assert ": 2" in str(provider.bodies[0])
    assert UsageRecord.objects.get().input_tokens == reply.usage.total_tokens > 0
    client._strict_response_validation = (
        False  # it checks before it decodes its own default, base64
    )
    assert client.embeddings.create(model=model, input=["a", "b"]).data[1].embedding == vectors[1]


def test_the_admin_mints_a_key_with_set_up_that_runs(client, make_user, live, provider):
    provider.default = HI
    model = model_on("anthropic", provider)
    client.force_login(make_user("operator"))
    form = {"title": "Team", "enabled": "on", "budget_usd": "5", "budget_period": "week"}
    page = client.post("/admin/gateway/key/add/", form, follow=True)
    secret, key = page.context["secret"], Key.objects.get()
    assert "Claude Code" in page.text and key.budget.period == "week"
    assert secret not in client.get(f"/admin/gateway/key/{key.pk}/change/").text

    texts = client_snippets(live, secret, model)
    program = "\n".join(texts[f"{vendor} SDK"] for vendor in ("OpenAI", "Anthropic", "Google"))
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout == "Hi\n" * 3, ran.stderr
    assert tomllib.loads(texts["Codex"])["model_providers"]["turing"]["base_url"] == f"{live}/v1"


@pytest.mark.parametrize("tokens", [[5, 6], [[5, 6]]])
def test_token_numbers_are_embedded_only_by_hosts_that_take_them(gateway, provider, tokens):
    provider.default = Answer({"data": [{"index": 0, "embedding": [0.5]}]})
    taken, refused = (
        gateway.post("/embeddings", {"model": model_on(wire, provider), "input": tokens})
        for wire in ("openai-chat", "ollama")
    )
    assert taken.json()["data"][0]["embedding"] == [0.5]
    assert [body["input"] for body in provider.bodies] == [[[5, 6]]]
    assert (refused.status_code, "check_embedding_ctx_length" in refused.text) == (400, True)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("as_agent", [False, True])
def test_a_budgets_warning_is_a_header(live, provider, stream, as_agent):
    provider.default = CLAUDE.says("Hi", stream=stream)
    agent = make_agent(instance := instance_on("anthropic", provider, title="Zoë"))
    (gateway := Gateway.open(live)).key.agents.add(agent)
    Budget.objects.create(scope="instance", subject=instance.pk, max_requests=4, warn_at_percent=50)
    model = "agent/helper" if as_agent else instance.slug
    first, second = (ask(gateway, model, stream=stream).headers for _ in range(2))
    assert "x-gateway-budget-warning" not in first
    assert second["x-gateway-budget-warning"].startswith("50% of the limit")


def test_a_lost_parameter_does_not_outrank_the_operators_order(gateway, servers):
    foreign, own = servers(), servers()
    foreign.default, own.default = dialect("gemini").says("Hi", stream=False), HI
    model = make_route(instance_on("gemini", foreign), instance_on("anthropic", own))
    assert degraded(ask(gateway, model, novelty=1)) == ["novelty_dropped"]
    assert own.requests == []

    content = [{"type": "text", "text": "Hello"}, {"type": "container_upload", "file_id": "f"}]
    reply = ask(gateway, model, messages=[{"role": "user", "content": content}])
    assert reply.headers["x-gateway-fallbacks"].endswith("=capability_dropped")


def test_sampling_that_claude_drops_does_not_send_the_call_to_gpt(gateway, servers):
    claude, gpt = servers().answer(HI), servers()
    first = instance_on("anthropic", claude, model_name="claude-sonnet-4-5")
    model = make_route(first, instance_on("openai-chat", gpt))
    reply = ask(gateway, model, temperature=0.7, top_p=1)
    assert (degraded(reply), gpt.requests) == (["top_p_dropped"], [])
    assert "x-gateway-fallbacks" not in reply.headers


def test_the_list_of_keys_shows_what_each_has_spent(client, make_user, gateway, provider):
    provider.default = HI
    gateway.key.set_limits(None, 5, "month")
    prices = {"inputPerMillion": 0, "outputPerMillion": 10_000}
    ask(gateway, model_on("anthropic", provider, prices_json=prices))
    client.force_login(make_user("operator"))
    assert "$0.05" in client.get("/admin/gateway/key/").text


def test_a_key_does_not_delete_a_budget_that_was_given_to_another_subject(gateway):
    gateway.key.set_limits(None, 5, "month")
    Budget.objects.update(scope="install", subject="")
    Key.objects.get().set_limits(None, None, "month")
    assert Budget.objects.get().scope == "install"
