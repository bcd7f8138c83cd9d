"""Turing's own search and fetch, in place of a client's hosted ones."""

import json
from urllib.parse import parse_qs

import pytest

from llm_instances.usage.models import UsageRecord
from tests.support.askers import ASKERS, ByGemini, ByMessages
from tests.support.chat import WIRES, dialect, instance_on
from tests.support.gateway import Gateway, both_ways, degraded, make_route
from tests.support.live import make_instance
from tests.support.provider import Answer
from tests.support.tool_services import make_service

BEDROCK, CLAUDE = dialect("bedrock-converse"), dialect("anthropic")
SEARCH, FETCH, FILLS = "turing-web-search", "turing-web-crawler", {"fillsIn": True}
NEWS, DOCS = "https://example.com/news", "https://docs.example.org/ferry"
LOOKS = ("s1", "search_web", {"query": "harbour"})
TOOL = {"type": "web_search_20250305", "name": "web_search"}
REPLACED = "server_tool_web_search_replaced"


@pytest.fixture
def searxng(servers, live):
    server = servers()
    pages = [{"url": url, "title": "Page", "content": "Open since May."} for url in (NEWS, DOCS)]
    server.default = Answer({"results": pages})
    server.service = make_service("searxng", server)
    return server


def filled(provider, wire="bedrock-converse", gates=None, **fields):
    return instance_on(wire, provider, gates={SEARCH: FILLS} | (gates or {}), **fields).slug


def ask(gateway, model, tool=TOOL, **fields):
    question = [{"role": "user", "content": "Any news?"}]
    body = {"model": model, "max_tokens": 1000, "messages": question, "tools": [tool]}
    return gateway.post("/messages", body | fields)


def searches(provider, model=BEDROCK, stream=False):
    provider.answer(model.calls(LOOKS, stream=stream), model.says("Open [1].", stream=stream))


def results(response):
    return [b["content"] for b in response.json()["content"] if b["type"].endswith("_tool_result")]


@both_ways
@pytest.mark.parametrize("asker", ASKERS)
def test_a_search_comes_back_cited_and_survives_the_next_turn(
    gateway, provider, searxng, asker, stream
):
    searches(provider, stream=stream)
    provider.answer(BEDROCK.says("In May [2].", stream=stream))
    client = asker(gateway, filled(provider), stream)
    client.search()

    said = client.say("Any news?")
    assert (said.text, said.calls, said.cited) == ("Open [1].", [], [NEWS])
    assert client.say("Since when?").cited == [DOCS]
    BEDROCK.check(provider.bodies[2])
    assert "Open since May." in BEDROCK.tool_results(provider.bodies[2])[0]
    assert len(searxng.requests) == 1
    if items := getattr(said.whole, "output", None):
        assert [item.type for item in items] == ["web_search_call", "message"]
        assert [source.url for source in items[0].action.sources] == [NEWS, DOCS]


@pytest.mark.parametrize("wire", WIRES)
def test_claude_codes_search_works_on_every_wire(gateway, provider, searxng, wire):
    searches(provider, dialect(wire), stream=True)
    options = {"tools": [TOOL | {"max_uses": 8}], "system": "You perform a web search."}
    options["tool_choice"] = {"type": "tool", "name": "web_search"}
    whole = ByMessages(gateway, filled(provider, wire), True, options=options).say("Search").whole

    call, found, _ = whole.content
    assert (call.type, call.name, call.input) == ("server_tool_use", "web_search", LOOKS[2])
    assert (found.tool_use_id, [page.url for page in found.content]) == (call.id, [NEWS, DOCS])
    assert (whole.stop_reason, whole.usage.server_tool_use.web_search_requests) == ("end_turn", 1)
    for body in provider.bodies:
        dialect(wire).check(body)


def test_claude_on_bedrock_is_filled_in_and_the_search_is_metered(gateway, provider, searxng):
    searches(provider, CLAUDE)
    claude = make_instance(
        "bedrock",
        provider.url,
        {SEARCH: FILLS},
        wire="anthropic",
        model_name="anthropic.claude-haiku-4-5",
    )
    response = ask(gateway, claude.slug, tool_choice={"type": "any"})
    assert degraded(response) == [REPLACED]
    assert response.headers["x-gateway-instance"] == str(claude.pk)
    assert [body.get("tool_choice", {}).get("type") for body in provider.bodies] == ["any", None]
    rows = UsageRecord.objects.filter(key_id=gateway.key.pk).order_by("created_at")
    assert [(row.web_searches, row.status) for row in rows] == [(0, "ok"), (1, "ok"), (0, "ok")]


def test_it_is_closed_by_default_and_the_fix_says_how_to_open_it(gateway, provider, searxng):
    provider.answer(BEDROCK.says("No idea", stream=False))
    model = instance_on("bedrock-converse", provider).slug
    assert degraded(ask(gateway, model)) == ["server_tool_web_search_dropped"]
    refused = ask(gateway, instance_on("anthropic", provider).slug)
    assert "set fillsIn on Turing Web Search" in refused.json()["error"]["message"]
    assert searxng.requests == []


def test_the_providers_own_search_comes_first(gateway, provider, searxng):
    provider.default = CLAUDE.calls(stream=False, text="Open.", searched=True)
    gates = {SEARCH: FILLS, "anthropic-web-search": None}
    native = instance_on("anthropic", provider, gates=gates)
    route = make_route(instance_on("ollama", provider, gates={SEARCH: FILLS}), native)
    assert (degraded(ask(gateway, route)), provider.bodies[0]["tools"]) == ([], [TOOL])


def test_a_service_of_another_team_does_not_fill_in(gateway, provider, searxng):
    from turing.core.models.team import Team

    searxng.service.all_teams = False
    searxng.service.save()
    searxng.service.teams.set([gateway.key.team])
    searches(provider)
    model = filled(provider)
    assert len(results(ask(gateway, model))[0]) == 2
    other = Gateway.open(gateway.url, team=Team.objects.create(title="Other"), strict=True)
    assert "limited to other teams" in ask(other, model).json()["error"]["message"]


@pytest.mark.parametrize(
    ("gates", "settings"),
    [
        ({SEARCH: FILLS | {"blockedDomains": ["example.org"], "maxUses": 1}}, {"max_uses": 5}),
        ({"anthropic-web-search": {"allowedDomains": ["example.com"], "maxUses": 1}}, {}),
        ({}, {"allowed_domains": ["example.com"], "max_uses": 1}),
    ],
)
def test_both_sides_domains_and_uses_bind(gateway, provider, searxng, gates, settings):
    from llm_instances.models import InstanceCapability

    provider.answer(CLAUDE.calls(("s0", *LOOKS[1:]), stream=False))
    searches(provider, CLAUDE)
    instance = instance_on("anthropic", provider, gates={SEARCH: FILLS} | gates)
    InstanceCapability.put(instance, "anthropic-web-search", False, None)
    found, refused = results(ask(gateway, instance.slug, TOOL | settings))
    assert ([page["url"] for page in found], refused["error_code"]) == ([NEWS], "max_uses_exceeded")
    [request] = searxng.requests
    assert "site:example" in parse_qs(request.data.decode())["q"][0]
    assert DOCS not in json.dumps(provider.bodies)


@both_ways
@pytest.mark.parametrize("asker", ASKERS)
def test_a_search_mixes_with_the_clients_tool_of_the_same_name(
    gateway, provider, searxng, asker, stream
):
    theirs = ("c1", "client_search_web", {"city": "Lima"})
    provider.answer(
        BEDROCK.calls(LOOKS, theirs, stream=stream), BEDROCK.says("Open [1].", stream=stream)
    )
    client = asker(gateway, filled(provider), stream, ("search_web",))
    client.search()
    said = client.say("Any news?")
    assert [call[1:] for call in said.calls] == [("search_web", {"city": "Lima"})]
    assert client.answer(said, "22 degrees").cited == [NEWS]
    found, answered = BEDROCK.tool_results(provider.bodies[1])
    assert (NEWS in found, answered, len(searxng.requests)) == (True, "22 degrees", 1)


def test_a_fetch_returns_the_page_within_its_domains(gateway, provider, servers, settings):
    site = servers().answer(Answer("Ferries run hourly.", content_type="text/plain"))
    settings.ALLOWED_PRIVATE_HOSTS = [f"127.0.0.1:{site.port}"]
    for path in ("open/times", "closed"):
        provider.answer(
            BEDROCK.calls((path[:4], "fetch_webpage", {"url": f"{site.url}/{path}"}), stream=False)
        )
    provider.answer(BEDROCK.says("Hourly [1].", stream=False))
    tool = {"type": "web_fetch_20250910", "name": "web_fetch", "citations": {"enabled": True}}
    tool["allowed_domains"] = ["127.0.0.1/open"]
    response = ask(gateway, filled(provider, gates={FETCH: FILLS}), tool)
    page, refused = results(response)
    assert page["content"]["source"]["data"] == "Ferries run hourly."
    assert (refused["error_code"], len(site.requests)) == ("url_not_allowed", 1)
    assert degraded(response) == ["web_fetch_replaced"]


def test_a_failing_instance_is_passed_over(gateway, provider, searxng, servers):
    down = servers().answer(Answer({"message": "Down"}, 503))
    searches(provider)
    gates = {SEARCH: FILLS}
    first, second = (instance_on("bedrock-converse", at, gates=gates) for at in (down, provider))
    response = ask(gateway, make_route(first, second))
    assert (len(results(response)), len(down.requests)) == (1, 1)
    assert response.headers["x-gateway-fallbacks"] == f"{first.pk}=outage"


@pytest.mark.parametrize("is_narrower", [False, True])
def test_the_next_instance_goes_on_from_a_search(gateway, provider, searxng, servers, is_narrower):
    down = servers().answer(CLAUDE.calls(LOOKS, stream=False), Answer({"message": "Down"}, 503))
    provider.answer(*[BEDROCK.calls(LOOKS, stream=False)] * is_narrower)
    provider.answer(BEDROCK.says("Open [1].", stream=False))
    first = instance_on("anthropic", down, gates={SEARCH: FILLS})
    bounds = {"allowedDomains": ["example.com"]} if is_narrower else {}
    second = instance_on("bedrock-converse", provider, gates={SEARCH: FILLS | bounds})
    response = ask(gateway, make_route(first, second))
    assert response.headers["x-gateway-fallbacks"] == f"{first.pk}=outage"
    assert (len(searxng.requests), len(results(response))) == (1 + is_narrower, 1)
    assert response.json()["content"][-1]["citations"][0]["url"] == NEWS
    BEDROCK.check(provider.bodies[-1])


def test_a_search_that_must_stay_off_the_live_web_is_not_filled_in(gateway, provider, searxng):
    provider.answer(dialect("openai-responses").says("No idea", stream=False))
    body = {"input": "Hi", "tools": [{"type": "web_search", "external_web_access": False}]}
    response = gateway.post("/responses", body | {"model": filled(provider, "openai-responses")})
    assert degraded(response) == ["server_tool_web_search_dropped"]
    assert "tools" not in provider.bodies[0]


def test_nothing_is_kept_for_a_client_that_says_so(gateway, provider, searxng):
    from turing.gateway.models import CarriedState

    searches(provider)
    body = {"model": filled(provider), "input": "Hi", "tools": [{"type": "web_search"}]}
    assert degraded(gateway.post("/responses", body | {"store": False})) == [REPLACED]
    assert not CarriedState.objects.exists()


def test_geminis_url_context_is_filled_in(gateway, provider, servers, settings):
    site = servers().answer(Answer("Ferries run hourly.", content_type="text/plain"))
    settings.ALLOWED_PRIVATE_HOSTS = [f"127.0.0.1:{site.port}"]
    fetches = BEDROCK.calls(("f1", "fetch_webpage", {"url": f"{site.url}/times"}), stream=False)
    provider.answer(fetches, BEDROCK.says("Hourly [1].", stream=False))
    model = filled(provider, gates={FETCH: FILLS})
    said = ByGemini(gateway, model, options={"tools": [{"url_context": {}}]}).say("When?")
    assert (said.cited, said.whole.degraded) == ([f"{site.url}/times"], ["urlContext_replaced"])


def test_a_stored_response_goes_on_with_its_sources(gateway, provider, searxng):
    searches(provider)
    provider.answer(BEDROCK.says("In May [2].", stream=False))
    body = {"model": filled(provider), "input": "Hi", "tools": [{"type": "web_search"}]}
    first = gateway.post("/responses", body).json()
    second = gateway.post("/responses", body | {"previous_response_id": first["id"]}).json()
    assert second["output"][0]["content"][0]["annotations"][0]["url"] == DOCS


def test_a_strict_key_takes_a_search_that_is_filled_in_whole(live, provider, searxng):
    searches(provider)
    strict, model = Gateway.open(live, strict=True), filled(provider)
    assert degraded(ask(strict, model)) == [REPLACED]
    placed = TOOL | {"user_location": {"type": "approximate", "city": "Lima"}}
    assert degraded(refused := ask(strict, model, placed)) == ["server_tool_web_search_adjusted"]
    assert refused.status_code == 400
