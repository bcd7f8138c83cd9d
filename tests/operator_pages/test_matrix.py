import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from llm_instances.admin import switching
from llm_instances.dependants import GateClosure, losses
from llm_instances.probes.models import ProbeResult
from llm_instances.probes.results import fingerprint
from tests.operator_pages.ledger import record
from tests.support.live import make_agent, make_instance
from turing.core.models import AuditEntry
from turing.gateway.models import Route, RouteTarget

MATRIX = "/admin/llm_instances/llminstance/matrix/"
SEARCH, FETCH = "anthropic-web-search", "anthropic-web-fetch"


def states(client, **query):
    rows = client.get(MATRIX, query).context["rows"]
    return {row.instance.title: row.cells[0].state.id for row in rows}


def switch(client, *instances, **data):
    chosen = [str(instance.pk) for instance in instances]
    return client.post(f"{MATRIX}switch/", {"column": "web_search", "chosen": chosen} | data)


def is_open(instance, key=SEARCH):
    return instance.gates.filter(key=key, enabled=True).exists()


def probed(title, outcome, stale=False):
    instance = make_instance(title=title, gates=[SEARCH])
    mark = "older" if stale else fingerprint(instance.connection(), SEARCH)
    ProbeResult.objects.create(
        instance=instance, key=SEARCH, outcome=outcome, probed_at=timezone.now(), fingerprint=mark
    )
    return instance


def lost(instance, key):
    found = losses([GateClosure(instance.connection(), key)])
    return {loss.name: f"{loss.what}. {loss.then}" for loss in found}


def route(name, instance):
    Route.objects.create(model=name).set_targets([RouteTarget(instance=instance)])


@pytest.fixture
def varied(db):
    refuses = {"unsupported": [SEARCH]}
    make_instance(title="off")
    make_instance("openai", title="on", gates=["openai-web-search"])
    make_instance("ollama", title="no such tool")
    make_instance(title="not this model", model_rules_json=refuses)
    make_instance(title="blocked", gates=[SEARCH], model_rules_json=refuses)
    probed("passed", "fired")
    probed("failed", "error")
    probed("stale", "error", stale=True)


def test_each_cell_says_its_state(varied, operator):
    assert states(operator) == {
        **{name: name for name in ("off", "on", "blocked", "passed", "failed")},
        "no such tool": "cannot",
        "not this model": "cannot",
        "stale": "on",
    }


def test_filters_narrow_the_rows(varied, operator):
    assert list(states(operator, show="web_search", state="failed")) == ["failed"]
    assert list(states(operator, show="web_search", state="off")) == ["off"]
    assert len(states(operator, show="web_search", state="on")) == 5
    assert list(states(operator, vendor="openai")) == ["on"]
    assert list(states(operator, q="MODEL this")) == ["not this model"]
    assert "Nothing matches" in operator.get(MATRIX, {"q": "absent"}).text
    assert "not one of the available" in operator.get(MATRIX, {"show": "absent"}).text


def test_an_author_sees_neither_switches_nor_probes(varied, author):
    assert states(author)["failed"] == "on"
    assert "t-cell t-is-on" in (page := author.get(MATRIX).text) and 'role="switch"' not in page
    assert switch(author, to="on", every="true").status_code == 403


def test_the_matrix_costs_no_query_a_row(operator):
    assert "No instances yet" in operator.get(MATRIX).text

    def queries():
        probed("one more", "fired")
        with CaptureQueriesContext(connection) as made:
            operator.get(MATRIX)
        return len(made)

    assert queries() == queries()


def test_each_agent_is_told_apart_by_what_it_would_lose(db):
    claude = make_instance(gates=[SEARCH, FETCH])
    make_agent(claude, title="plain", picks=[FETCH])
    make_agent(claude, title="legacy", picks=None)
    make_agent(claude, title="strict", picks=[FETCH], strict=True)
    make_agent(claude, title="covered", picks=[FETCH, "turing-web-crawler"])
    make_agent(claude, title="untouched", picks=[SEARCH])
    assert lost(claude, FETCH) == {
        "plain": "Web Fetch. It will answer without.",
        "legacy": "Web Fetch. It will answer without.",
        "strict": "Web Fetch. It is strict, so it will refuse to answer on this instance.",
        "covered": "Web Fetch. It will use turing-web-crawler instead.",
    }
    assert list(lost(claude, "turing-web-crawler")) == ["covered"]


def test_translated_implied_and_voice_capabilities_count_as_lost(db):
    gpt = make_instance("openai", gates=["openai-web-search"])
    make_agent(make_instance(), gpt, title="translated", picks=[SEARCH])
    make_agent(gpt, title="background", request_options_json={"openai-background": True})
    voice = make_instance("openai", gates=["openai-realtime-voice"])
    make_agent(voice, title="caller", picks=["openai-realtime-voice"])
    assert list(lost(gpt, "openai-web-search")) == ["translated"]
    assert lost(gpt, "stored-completions")["background"].startswith("Background Mode")
    assert list(lost(voice, "openai-realtime-voice")) == ["caller"]


def test_routes_and_recent_clients_lose_only_what_they_could_get(db):
    claude = make_instance(gates=[SEARCH])
    route("smart", claude)
    record(claude.pk, sent=[SEARCH], key_id="some-key")
    record(claude.pk, sent=[SEARCH])
    assert list(lost(claude, SEARCH)) == ["smart", "1 call in 30 days"]
    assert "served without" in lost(claude, SEARCH)["smart"]
    RouteTarget.objects.create(route=Route.objects.get(), instance=make_instance())
    assert "go to another" in lost(claude, SEARCH)["smart"]
    assert lost(claude, FETCH) == lost(claude, "turing-date-time") == {}


def test_bulk_changes_wait_for_a_yes_and_are_audited(operator):
    claude, gemini = make_instance(gates={SEARCH: {"maxUses": 2}}), make_instance("gemini")
    make_instance("ollama")
    make_agent(claude, title="<b>Scout", picks=[SEARCH])
    asked = switch(operator, to="on", every="true")
    assert "2 others had it on already" in asked.text and not gemini.gates.exists()
    switch(operator, **asked.context["fields"], confirmed="true")
    assert is_open(gemini, "gemini-google-search")

    asked = switch(operator, claude, gemini, to="off")
    assert "&lt;b&gt;Scout" in asked.text and is_open(claude)
    entries = AuditEntry.objects.count()
    assert "on 2 instances" in switch(operator, **asked.context["fields"], confirmed="true").text
    assert not is_open(claude) and claude.gates.get().config_json == {"maxUses": 2}
    assert AuditEntry.objects.count() == entries + 2


def test_the_question_costs_no_query_an_agent(operator):
    claude = make_instance(gates=[SEARCH])

    def queries():
        make_agent(claude, picks=[SEARCH])
        with CaptureQueriesContext(connection) as made:
            switch(operator, claude, to="off")
        return len(made)

    queries()
    assert queries() == queries()


def test_many_agents_hide_no_route_from_the_question(operator, monkeypatch):
    monkeypatch.setattr(switching, "LOSSES_SHOWN", 1)
    claude = make_instance(gates=[SEARCH])
    for _ in range(3):
        make_agent(claude, picks=[SEARCH])
    Route.objects.create(model="fast").set_targets([RouteTarget(instance=claude)])
    question = switch(operator, claude, to="off")
    assert sorted(loss.kind for loss in question.context["losses"]) == ["Agent", "Route"]
    assert "Agent: 3" in question.text and "of which 2 are listed" in question.text


def test_every_means_only_those_that_the_filters_match(operator):
    claude, gemini = make_instance(), make_instance("gemini")
    switch(operator, to="on", every="true", vendor="anthropic", confirmed="true")
    assert is_open(claude) and not gemini.gates.exists()
    assert "Tick the instances" in switch(operator, to="on").text
    assert switch(operator, to="on", chosen="no-id").status_code == 400
