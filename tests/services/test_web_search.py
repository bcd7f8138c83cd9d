from urllib.parse import parse_qsl

import pytest
from perplexity.generated import api as sdk

from agents.tools.services.findings import Findings, WebHit
from llm_instances.budgets.models import Account, Budget, Reservation
from tests.support.provider import Answer
from tests.support.recordings import recording
from tests.support.tool_services import CLAUDE, SERVICE_KEY, make_service, talk_with, will_call

KEY = "turing-web-search"
SCHEMA = {"type": "object", "properties": {"height": {"type": "number"}}}
CONTROLS = {"recency": "week", "contextSize": "high", "allowedDomains": ["tides.example"]}
ANSWER_CONTROLS = {"reasoningEffort": "low", "structuredOutput": SCHEMA}
TIDES = {"title": "Tides", "url": "https://www.tides.example/a", "snippet": "High at six."}
RUMOURS = {"title": "Rumours", "url": "https://rumours.example/b", "snippet": "Never high."}


def response(*results):
    cost = {"currency": "USD", "input_cost": 0.001, "output_cost": 0.001, "total_cost": 0.007}
    text = {"type": "output_text", "text": "At six [3]."}
    body = {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "perplexity/sonar",
        "status": "completed",
        "output": [
            {
                "type": "search_results",
                "results": [r | {"id": n} for n, r in enumerate(results, 3)],
            },
            {
                "type": "message",
                "id": "m",
                "role": "assistant",
                "status": "completed",
                "content": [text],
            },
        ],
        "usage": {"input_tokens": 40, "output_tokens": 9, "total_tokens": 49, "cost": cost},
    }
    sdk.ResponsesResponseOutput.model_validate(body)
    return Answer(body)


def sent(server, request_type):
    body = server.requests[-1].json
    request_type.model_validate(body, extra="forbid", strict=True)
    return body


def form(server):
    return dict(parse_qsl(server.requests[-1].data.decode()))


@pytest.fixture
def search(use):
    return lambda config=None, query="tides", **agent: use(
        KEY, "search_web", {"query": query}, config, **agent
    )


def searches(api):
    return [row for row in api.get("/api/usage").json()["results"] if not row["llmInstanceId"]]


def test_perplexity_answers_with_numbered_sources_and_is_metered(
    search, server, api, client, make_user
):
    make_service("perplexity", server.answer(response(TIDES)), url=f"{server.url}/v1/")
    call = search(CONTROLS | ANSWER_CONTROLS)
    assert call["result"].startswith(f"At six [1].\n\nSources:\n[1] Tides\n    {TIDES['url']}")
    assert [source["url"] for source in call["sources"]] == [TIDES["url"]]
    assert server.requests[0].path == "/v1/responses"
    assert server.requests[0].headers["authorization"] == f"Bearer {SERVICE_KEY}"
    body = sent(server, sdk.ResponsesRequestInput)
    filters = {"search_domain_filter": ["tides.example"], "search_recency_filter": "week"}
    assert body["tools"] == [
        {"type": "web_search", "filters": filters, "search_context_size": "high"}
    ]
    assert body["reasoning"] == {"effort": "low"}
    assert body["response_format"]["json_schema"]["schema"] == SCHEMA
    [row] = searches(api)
    assert (float(row["costUsd"]), row["inputTokens"], row["webSearches"]) == (0.007, 40, 1)
    assert row["agentId"]
    client.force_login(make_user("admin"))
    assert "perplexity/sonar" in client.get("/admin/usage/usagerecord/").text


def test_a_mode_goes_to_plain_search_which_says_what_it_cannot_apply(search, server, api):
    server.answer(Answer({"id": "s", "results": [TIDES]}))
    make_service("perplexity", server, {"searchesPerThousand": 5})
    call = search(CONTROLS | ANSWER_CONTROLS | {"mode": "sec"})
    assert server.requests[0].path == "/search"
    assert sent(server, sdk.ApiSearchRequestInput)["search_mode"] == "sec"
    assert "cannot apply reasoningEffort, structuredOutput" in call["result"]
    assert float(searches(api)[0]["costUsd"]) == 0.005


def test_a_sonar_model_takes_every_control(search, server, api):
    server.answer(recording("openai-chat", "citations-with-perplexity-sonar")[0].answer)
    make_service("perplexity", server)
    config = {"model": "sonar-pro", "mode": "academic", "blockedDomains": ["rumours.example"]}
    call = search(config | ANSWER_CONTROLS | {"recency": "day", "contextSize": "low"})
    body = sent(server, sdk.ApiChatCompletionsRequestInput)
    assert (body["search_mode"], body["search_domain_filter"]) == ("academic", ["-rumours.example"])
    assert "[1] Ruby (programming language) - Wikipedia (2001-10-17)" in call["result"]
    assert "Note:" not in call["result"]
    assert len(call["sources"]) == 6
    assert float(searches(api)[0]["costUsd"]) == 0.00519


def test_a_search_that_sonar_has_closed_on_goes_to_the_agent_api(search, server):
    make_service("perplexity", server.answer(Answer({"error": "Gone"}, 410), response(TIDES)))
    call = search({"model": "sonar-pro"})
    assert [seen.path for seen in server.requests] == ["/chat/completions", "/v1/responses"]
    assert server.bodies[1]["model"] == "perplexity/sonar"
    assert not call["isError"] and "closed its Sonar API" in call["result"]


def test_bare_citations_stand_in_for_search_results(search, server):
    choice = {"message": {"content": "<think>Hm.</think>Six [1]."}}
    make_service("perplexity", server, {"api": "sonar"})
    server.answer(Answer({"choices": [choice], "citations": [TIDES["url"]]}))
    assert search()["result"] == f"Six [1].\n\nSources:\n[1] Untitled\n    {TIDES['url']}"


def test_the_operators_list_on_native_search_binds_results_and_answer(search, server):
    make_service("perplexity", server.answer(response(TIDES, RUMOURS)))
    call = search(gates={"anthropic-web-search": {"blockedDomains": ["rumours.example"]}})
    assert server.bodies[0]["tools"][0]["filters"] == {"search_domain_filter": ["-rumours.example"]}
    assert "withheld" in call["result"]
    assert "At six" not in call["result"]
    assert "rumours" not in str(call).lower()


def test_searxng_gets_what_it_can_take_and_the_rest_is_said(search, server, api):
    results = [TIDES | {"content": "High at six.", "publishedDate": None}, RUMOURS]
    server.answer(Answer({"results": results, "unresponsive_engines": [["bing", "timeout"]]}))
    make_service("searxng", server, {"language": "en"}, api_key="")
    call = search(CONTROLS | {"mode": "academic", "model": "sonar"}, query="!!g tides :fr")
    assert form(server) == {
        "q": '"!!g" tides ":fr" site:tides.example',
        "format": "json",
        "categories": "science",
        "safesearch": "1",
        "language": "en",
        "time_range": "week",
    }
    assert "authorization" not in server.requests[0].headers
    assert [source["url"] for source in call["sources"]] == [TIDES["url"]]
    assert "SearXNG cannot apply model, contextSize" in call["result"]
    assert "bing: timeout" in call["result"]
    assert searches(api) == []


def test_max_uses_holds_for_parallel_calls_and_starts_anew_each_turn(api, provider, server):
    server.default = Answer({"results": [TIDES]})
    make_service("searxng", server)
    talk = talk_with(api, provider, KEY, {"maxUses": 2})
    for turn in (1, 2):
        will_call(provider, "search_web", *({"query": word} for word in "abc"))
        refused = [call for call in talk.say()["toolCalls"] if call["isError"]]
        assert ["maxUses is 2" in call["result"] for call in refused] == [True]
        assert len(server.requests) == 2 * turn


def test_max_uses_holds_for_a_turn_that_resumes(api, provider, server):
    server.default = Answer({"results": [TIDES]})
    make_service("searxng", server)
    talk = talk_with(api, provider, KEY, {"maxUses": 1}, approval_tools=["search_web"])
    calls = [(word, "search_web", {"query": word}) for word in "ab"]
    provider.answer(*(CLAUDE.calls(call, stream=False) for call in calls))
    provider.default = CLAUDE.says("Done", stream=False)
    talk.say()
    for word in "ab":
        reply = talk.say("", approvals=[{"callId": word, "approved": True}])
    assert ("maxUses is 1" in reply["toolCalls"][1]["result"], len(server.requests)) == (True, 1)


def test_an_agent_names_its_service(search, servers):
    older, newer = (servers().answer(Answer({"results": []})) for _ in range(2))
    make_service("searxng", older)
    make_service("searxng", newer, slug="newer")
    search({"service": "newer"})
    assert (len(older.requests), len(newer.requests)) == (0, 1)


@pytest.mark.parametrize(
    ("kind", "config", "status", "said"),
    [
        ("searxng", {"service": "gone"}, "dropped", "has that slug"),
        ("searxng", {"recency": "hour"}, "active", "covers a day"),
        ("perplexity", {"mode": "sec", "reasoningEffort": "low"}, "active", "reasoningEffort"),
    ],
)
def test_the_reply_says_what_a_service_cannot_do(api, provider, server, kind, config, status, said):
    make_service(kind, server)
    provider.answer(CLAUDE.says("Hi", stream=False))
    [verdict] = talk_with(api, provider, KEY, config).say()["degraded"]
    assert (verdict["status"], "tools" in provider.bodies[0]) == (status, status == "active")
    assert said in verdict["message"]


@pytest.mark.parametrize(
    ("options", "refusal"),
    [({"searchesPerThousand": 9000}, "$5"), ({}, "price on “perplexity” is unknown")],
)
def test_a_search_that_a_budget_refuses_is_not_made(search, server, options, refusal):
    Budget.objects.create(max_usd=5)
    make_service("perplexity", server, {"api": "search"} | options)
    call = search(max_output_tokens=100)
    assert (call["isError"], server.requests) == (True, [])
    assert refusal in call["result"]


def test_searches_settle_in_a_budget_even_when_they_fail(search, server, api):
    Budget.objects.create(max_usd=5)
    make_service("perplexity", server.answer(response(TIDES), Answer({}, 500)))
    assert [search(max_output_tokens=100)["isError"] for _ in range(2)] == [False, True]
    assert [row["status"] for row in searches(api)] == ["error", "ok"]
    assert (Account.objects.get().usd > 0.007, Reservation.objects.count()) == (True, 0)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Answer({"error": {"message": f"Bad key {SERVICE_KEY}"}}, 401), "HTTP 401: Bad key"),
        (Answer(f"{'x' * 490}{SERVICE_KEY}", 500, "text/plain"), "HTTP 500"),
        (Answer("<h1>Forbidden</h1>", 403, "text/html"), "search.formats"),
        (Answer("<h1>Welcome</h1>", 200, "text/html"), "did not answer as SearXNG does"),
        (Answer({"results": [TIDES | {"title": SERVICE_KEY}]}), "[1] ********"),
    ],
)
def test_failures_name_the_cause_and_never_the_key(search, server, answer, said):
    make_service("searxng", server.answer(answer))
    call = search()
    assert said in call["result"]
    assert SERVICE_KEY[:9] not in str(call)


def test_images_come_back_as_links_and_are_never_fetched(use, server, servers):
    host = servers()
    found = [
        {"title": "A\nheron", "url": TIDES["url"], "img_src": f"{host.url}/heron.png"},
        {"title": "Inline", "url": TIDES["url"], "img_src": "data:image/png;base64,AAAA"},
        {"title": "Blocked", "url": RUMOURS["url"], "img_src": f"{host.url}/blocked.png"},
    ]
    make_service("searxng", server.answer(Answer({"results": found})))
    config = {"blockedDomains": ["rumours.example"]}
    call = use("turing-image-search", "search_images", {"query": "heron"}, config)
    assert form(server)["categories"] == "images"
    links = [(source["title"], source["url"]) for source in call["sources"]]
    assert links == [("A heron", f"{host.url}/heron.png")]
    assert host.requests == []


@pytest.mark.parametrize(
    "url",
    [
        "https://tides.example@rumours.example/docs",
        "https://rumours.example\\@tides.example/docs",
        "https://tides.example.rumours.example/docs",
        "https://tides.example/docs/../other",
        "javascript://tides.example/docs",
        "https://[broken/docs",
    ],
)
def test_a_result_cannot_pose_as_an_allowed_one(url):
    output = Findings([WebHit(url)], "An answer.").output(
        {"allowedDomains": ["tides.example/docs"]}, number=None
    )
    assert (output.sources, output.empty) == ([], True)
    assert output.text.startswith("Nothing was found.")
