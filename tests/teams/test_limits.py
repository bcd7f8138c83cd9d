"""A team that is limited to some instances sends nothing to any other, through any door."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.db.backends.utils import CursorWrapper
from django.test import Client

from agents.bulk.batches.models import Batch
from agents.bulk.evals.models import Eval
from agents.knowledge.models import KnowledgeBase
from agents.tools.mcp_servers.models import McpServer, McpServerUse
from capabilities.catalog.openai.turn_owners import REALTIME_VOICE
from llm_instances.models import TeamInstance
from llm_instances.usage.ledger import Payer
from llm_instances.usage.models import UsageRecord
from tests.access.who_may import ROUTER
from tests.gateway import test_media
from tests.support.chat import Talk, dialect, http_tool
from tests.support.datasets import make_dataset
from tests.support.distillation import store, work
from tests.support.gateway import Gateway, make_route
from tests.support.live import make_agent, make_instance
from tests.support.provider import Answer
from tests.support.tool_services import make_service, will_call
from tests.usage import test_metered
from tests.usage.test_metered import PAID
from turing.core import config_cache
from turing.core.models import Job, Team
from turing.core.problems import Problem
from turing.dashboard import to_fix

CLAUDE = dialect("anthropic")
HELLO = [{"role": "user", "content": "Hello"}]
WHY = "The team “Europe” may not use the instance “Ohio”."


def limit(team, *instances):
    team.all_instances = False
    team.save()
    for instance in instances:
        TeamInstance.objects.create(team=team, instance=instance)


def answer(seen):
    if "embeddings" in seen.path:
        return Answer({"data": [{"index": 0, "embedding": [1.0]}]})
    return CLAUDE.says("Hi", stream=False)


@pytest.fixture
def world(api, live, servers):
    """Europe's agent and key, set up on Ohio before `narrow` leaves the team only Paris."""
    near, far, team = servers(), servers(), Team.objects.create(title="Europe")
    near.default = far.default = answer
    paris = make_instance("anthropic", near.url, title="Paris")
    ohio = make_instance("anthropic", far.url, ["token-counting"], title="Ohio")
    gpt = make_instance("openai", far.url, [REALTIME_VOICE.key], title="Ohio")
    agent, gateway = make_agent(ohio, team=team), Gateway.open(live, team=team)
    gateway.key.agents.add(agent)

    def narrow():
        limit(team, paris)
        far.requests.clear()

    def make(path, **body):
        response = api.post(f"/api/{path}", json=body)
        assert response.is_success, response.text
        return response.json()

    return SimpleNamespace(**locals())


def job_errors():
    work()
    return " ".join(Job.objects.values_list("error", flat=True))


def through_gateway(path, **body):
    def door(w):
        model = (w.gpt if path == "/embeddings" else w.ohio).slug
        return lambda: w.gateway.post(path, {"model": model} | body).json()["error"]["message"]

    return door


def gemini(w):
    path, body = f"/models/{w.ohio.slug}:generateContent", {"contents": {"parts": {"text": "Hi"}}}
    return lambda: w.gateway.post(path, body).json()["error"]["message"]


def media(path):
    return lambda w: lambda: test_media.send(w.gateway, path, w.gpt.slug).json()["error"]["message"]


def chat(w):
    return lambda: Talk(w.api, w.agent).say()["detail"]


def voice(w):
    agent = make_agent(w.gpt, picks=[REALTIME_VOICE.key], team=w.team)
    return lambda: w.api.post(f"/api/agent/{agent.pk}/voice", json={}).json()["detail"]


def batch(w, **fields):
    dataset = make_dataset(["Hello"], team=w.team)
    row = Batch.objects.create(title="B", agent=w.agent, dataset=dataset, team=w.team, **fields)
    w.make(f"batch/{row.pk}/start")
    return job_errors


def evaluation(w, agent=None, graders=({"type": "contains", "value": "Hi"},), **fields):
    about = {"agent": agent or w.agent, "dataset": make_dataset(["Hello"], team=w.team)}
    row = Eval(title="E", team=w.team, graders=list(graders), **about, **fields)
    row.save()
    w.make(f"eval/{row.pk}/run")
    return job_errors


def judge(w):
    rubric = [{"type": "rubric", "value": "It greets."}]
    return evaluation(w, make_agent(w.paris, team=w.team), rubric, judge=w.ohio)


def upload(w):
    base = KnowledgeBase.objects.create(title="K", team=w.team, embedding_instance=w.gpt)
    w.api.post(f"/api/knowledge-base/{base.pk}/document", files={"file": ("a.txt", b"Ferries")})
    return base


def indexing(w):
    upload(w)
    return job_errors


def search(w):
    base = upload(w)
    work()
    return lambda: " ".join(w.make(f"knowledge-base/{base.pk}/search", query="ferries")["notes"])


def tuning(w):
    operator = User.objects.get(username="operator")
    for number in range(20):
        store(w.agent, operator, (f"What is {number} doubled?", str(2 * number)))
    pk = w.make("distillation", title="D", agentId=str(w.agent.pk))["id"]
    work()
    w.make(f"distillation/{pk}/tuning", llmInstanceId=str(w.gpt.pk))
    return job_errors


# Each sets a call up, and gives a function that makes it and returns what the caller is told.
DOORS = {
    "/api/agent/*/chat": chat,
    "/v1/chat/completions": through_gateway("/chat/completions", messages=HELLO),
    "/v1/embeddings": through_gateway("/embeddings", input="Hello"),
    "/v1/messages": through_gateway("/messages", messages=HELLO, max_tokens=9),
    "/v1/messages/count_tokens": through_gateway("/messages/count_tokens", messages=HELLO),
    "/v1/responses": through_gateway("/responses", input="Hello"),
    "/v1/responses/compact": through_gateway("/responses/compact", input="Hello"),
    "/v1/models/*:*": gemini,
    **{f"/v1{path}": media(path) for path in test_media.CALLS},
    "agent as a model": through_gateway("/chat/completions", model="agent/helper", messages=HELLO),
    "voice": voice,
    "provider batch": batch,
    "batch in the loop": lambda w: batch(w, force_loop=True),
    "eval": evaluation,
    "judge": judge,
    "indexing": indexing,
    "search": search,
    "tuning": tuning,
}


@pytest.mark.parametrize(
    "door", sorted({*DOORS, *(path for path, methods in ROUTER.items() if "POST" in methods)})
)
def test_the_forbidden_instance_receives_nothing(world, door):
    call = DOORS[door](world)
    world.narrow()
    assert WHY in call()
    assert world.far.requests == []


@pytest.mark.parametrize("buy", [buy for buy, (kind, _) in PAID.items() if "Service" not in kind])
async def test_the_meter_refuses_whatever_is_bought(transactional_db, upstream, buy, monkeypatch):
    connect = test_metered.connect
    monkeypatch.setattr(test_metered, "connect", lambda *a, **k: replace(connect(*a, **k), id="x"))
    team = await Team.objects.acreate(title="Europe", all_instances=False)
    with pytest.raises(Problem, match="“Europe” may not use"):
        await buy(upstream, Payer(source="chat", team_id=str(team.pk)))
    assert (upstream.requests, await UsageRecord.objects.acount()) == ([], 0)


def test_fallbacks_and_routes_pass_it_over_and_say_why(world):
    talk = Talk(world.api, make_agent(world.ohio, world.paris, team=world.team))
    body = {"model": make_route(world.ohio, world.paris), "messages": HELLO}
    assert talk.say()["llmInstanceId"] == str(world.ohio.pk)
    world.narrow()

    [passed] = talk.say()["fallbacks"]
    assert (passed["cause"], passed["detail"]) == ("team_limit", WHY)
    routed = world.gateway.post("/chat/completions", body)
    assert routed.headers["x-gateway-fallbacks"] == f"{world.ohio.pk}=team_limit"
    assert (len(world.near.requests), world.far.requests) == (2, [])


def test_an_outage_is_reported_as_one_and_goes_nowhere_else(world):
    talk = Talk(world.api, make_agent(world.paris, world.ohio, team=world.team))
    world.narrow()
    world.near.default = Answer({"error": {"message": "Down."}}, 500)
    assert ("Down." in talk.say()["detail"], world.far.requests) == (True, [])


def test_a_turn_that_is_under_way_is_bound_at_its_next_call(world, servers):
    def narrow(seen):
        world.narrow()
        return Answer("Found")

    (site := servers()).default = narrow
    will_call(world.far, "lookup", {"q": "x"})
    talk = Talk(world.api, make_agent(world.ohio, tools=[http_tool(site)], team=world.team))
    assert (talk.say()["code"], world.far.requests) == ("team_limit", [])


def test_both_teams_limits_bind(world, make_user, client_for):
    shared = make_agent(world.ohio, world.paris, title="Shared", open_to_all=True)
    guest = make_user("chat user")
    world.team.members.add(guest)
    other_key = Gateway.open(world.live)
    other_key.key.agents.add(world.agent)
    world.agent.open_to_all = True
    world.agent.save()
    world.narrow()

    assert Talk(client_for(guest), shared).say()["llmInstanceId"] == str(world.paris.pk)
    asked = other_key.post("/chat/completions", {"model": "agent/helper", "messages": HELLO})
    assert (asked.status_code, world.far.requests) == (403, [])
    assert Talk(world.api, shared).say()["llmInstanceId"] == str(world.ohio.pk)


def test_a_key_lists_only_what_it_can_call(world):
    make_route(world.ohio, world.paris, model="mixed")
    make_route(world.ohio, model="abroad")
    world.narrow()
    assert [model.id for model in world.gateway.openai().models.list()] == ["mixed", "paris"]


def test_the_plan_and_to_fix_show_it(world):
    agent = make_agent(world.ohio, world.paris, title="Mixed", team=world.team)
    world.narrow()
    plan = world.api.get(f"/api/agent/{agent.pk}/plan").json()
    assert plan["llmInstanceId"] == str(world.paris.pk)
    assert ("team_limit", WHY) in [(v["reason"], v["message"]) for v in plan["capabilities"]]
    assert {f.name for f in to_fix.findings() if WHY in f.problem} == {"Helper", "Mixed"}


def test_saving_it_is_refused_with_the_cause(world):
    base = KnowledgeBase.objects.create(title="K", team=world.team)
    route = make_route(world.ohio)
    world.narrow()
    for path, field, value in [
        (f"agent/{world.agent.pk}", "llmInstanceIds", [str(world.paris.pk), str(world.ohio.pk)]),
        (f"knowledge-base/{base.pk}", "embeddingInstanceId", str(world.gpt.pk)),
        (f"gateway/key/{world.gateway.key.pk}", "models", [world.ohio.slug]),
        (f"gateway/key/{world.gateway.key.pk}", "models", [route]),
    ]:
        assert (
            WHY in world.api.patch(f"/api/{path}", json={field: value}).json()["errors"][field][0]
        )
    assert world.api.patch(f"/api/agent/{world.agent.pk}", json={"title": "New"}).is_success


def test_an_author_is_told_on_the_pages(world, make_user):
    world.team.members.add(author := make_user("author"))
    (browser := Client()).force_login(author)
    world.narrow()
    assert "No instance can answer" in browser.get("/admin/agents/agent/").text
    for page in ("/admin/home/to-fix/", f"/admin/agents/agent/{world.agent.pk}/playground/"):
        assert WHY in browser.get(page).text
    new = {"title": "New", "team": world.team.pk, "tool_choice": "auto"}
    refused = browser.post("/admin/agents/agent/add/", new | {"fallback_order": world.ohio.pk})
    assert refused.context["adminform"].form.errors["fallback_order"][0].startswith(WHY)


def test_a_warm_call_reads_no_team(world, monkeypatch):
    world.narrow()
    monkeypatch.setattr(config_cache, "FRESH_SECONDS", 600)
    body, seen, execute = {"model": "paris", "messages": HELLO}, [], CursorWrapper._execute
    world.gateway.post("/chat/completions", body)
    monkeypatch.setattr(
        CursorWrapper, "_execute", lambda c, sql, *a: seen.append(sql) or execute(c, sql, *a)
    )
    assert world.gateway.post("/chat/completions", body).is_success
    monkeypatch.undo()
    config_cache._cache.fresh_until = 0
    assert [sql for sql in seen if "core_team" in sql] == []


def test_tools_that_are_limited_to_other_teams_get_a_verdict(world, servers):
    site, others = servers(), {"all_teams": False}
    tool, service = http_tool(site, **others), make_service("searxng", site, **others)
    agent = make_agent(world.paris, picks=["turing-web-search"], tools=[tool], team=world.team)
    server = McpServer.objects.create(title="Shop", url=site.url, **others)
    McpServerUse.objects.create(agent=agent, server=server)
    will_call(world.near, "lookup", {"q": "x"})

    degraded = Talk(world.api, agent).say()["degraded"]
    assert ([v["reason"] for v in degraded], site.requests) == (["team_limit"] * 3, [])
    assert "tools" not in world.near.bodies[0]
    tool.teams.add(world.team)
    service.teams.add(world.team)
    assert [v["key"] for v in Talk(world.api, agent).say()["degraded"]] == [server.key]
