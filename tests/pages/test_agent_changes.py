"""Duplicating an agent, previews of a swap, and two people editing at once."""

import pytest
from django.db import connection
from django.forms.models import model_to_dict
from django.test.utils import CaptureQueriesContext
from lxml import html

from agents.knowledge.models import KnowledgeBase
from agents.models import Agent, CustomTool
from agents.revisions.recording import draft_of
from agents.saving import save_agent
from agents.tools.mcp_servers import models as mcp
from tests.support.live import make_agent, make_instance
from tests.support.provider import Answer
from turing.core.models import AuditEntry

AGENTS = "/admin/agents/agent/"
SEARCH = "anthropic-web-search"


@pytest.fixture(autouse=True)
def _operator(client, make_user):
    client.force_login(make_user("operator", "editor"))


@pytest.fixture
def agent(provider):
    tool = CustomTool.objects.create(name="stock", url=provider.url)
    agent = make_agent(
        make_instance(title="Z", gates=[SEARCH]),
        make_instance(title="A", gates=[SEARCH]),
        picks=[SEARCH],
        tools=[tool],
        system_prompt="\nOne\ntwo ",
        request_options_json={"prompt-caching": True},
        capability_config_json={SEARCH: {"maxUses": 2}},
        approval_tools=["stock", "elsewhere"],
        redact=True,
        redact_terms=["Acme", "Bolt"],
        temperature=1,
    )
    agent.knowledge_bases.add(KnowledgeBase.objects.create(title="Manuals"))
    server = mcp.McpServer.objects.create(title="Shop", url=provider.url)
    mcp.choose(agent, {server.pk: ["sell", "buy"]})
    return Agent.objects.get()


def words(response):
    return " ".join(html.fromstring(response.text).text_content().split())


def filled(response):
    """What a browser would send for the page's form."""
    sent = {}
    for name, value in html.fromstring(response.text).get_element_by_id("agent_form").form_values():
        sent.setdefault(name, []).append(value.replace("\n", "\r\n"))
    return sent


def test_a_duplicate_has_all_of_the_setup_and_its_own_slug(client, agent):
    landing = client.post(f"{AGENTS}{agent.pk}/duplicate/").url
    twin = Agent.objects.exclude(pk=agent.pk).get()
    assert landing == twin.get_absolute_url()
    assert (twin.title, twin.slug) == ("Helper (copy)", "helper-copy")
    own = ["title", "slug"]
    assert model_to_dict(twin, exclude=own) == model_to_dict(agent, exclude=own)
    assert twin.bound_instances() == agent.bound_instances()
    assert list(twin.knowledge_bases.all()) == list(agent.knowledge_bases.all())
    assert mcp.choice_of(twin) == mcp.choice_of(agent)
    assert "Shop" in str(AuditEntry.objects.filter(kind="agent").latest("pk").after)


def test_a_stale_form_is_refused_and_saving_again_keeps_both_changes(client, agent):
    url, (first, second) = agent.get_absolute_url(), agent.bound_instances()
    opened = filled(client.get(url))
    theirs = {
        "title": "Theirs",
        "strict": "on",
        "fallback_order": [second.pk, first.pk],
        "http_tools": [],
        "mcp_tools": [],
        "approval_tools": [],
        "approval_tools_more": "other",
        "redact_terms": "Cog",
        "temperature": "",
    }
    assert client.post(url, opened | theirs).status_code == 302
    stored = model_to_dict(Agent.objects.get())

    refused = client.post(url, opened | {"title": "Mine", "description": "Typed"})
    assert model_to_dict(Agent.objects.get()) == stored
    text = words(refused)
    assert "Title. You changed it too, and saving again keeps yours. Theirs is: Theirs" in text
    assert "Instances. The form now holds the new value: A → Z" in text
    assert text.count("You changed it too") == 1

    assert client.post(url, filled(refused)).status_code == 302
    saved = Agent.objects.get()
    assert model_to_dict(saved) == stored | {"title": "Mine", "description": "Typed"}
    assert (saved.bound_instances(), mcp.choice_of(saved)) == ([second, first], {})


def test_neither_a_pick_nor_the_same_save_makes_a_form_stale(client, agent):
    url = agent.get_absolute_url()
    sent = filled(client.get(url)) | {"title": "New"}
    Agent.objects.update(native_capabilities=[])
    assert [client.post(url, sent).status_code for _ in range(2)] == [302, 302]
    assert client.post(url, sent | {"seen": "[1"}).status_code == 400


def test_rest_refuses_a_change_to_an_agent_that_has_changed_since_its_etag(client, agent):
    url = f"/api/agent/{agent.pk}"

    def patch(title, **headers):
        return client.patch(url, {"title": title}, "application/json", headers=headers)

    read = client.get(url)["etag"]
    written = patch("First", if_match=read)["etag"]
    assert written == client.get(url)["etag"] != read
    stale = patch("Second", if_match=read)
    assert (stale.status_code, stale.json()["current"]["title"]) == (412, "First")
    assert client.delete(url, headers={"if-match": read}).status_code == 412
    assert patch("Third", if_match=f"W/{written}").status_code == 200
    assert patch("Unconditional").status_code == 200


def test_a_swap_of_instances_says_what_would_stop_and_saves_nothing(client):
    now, closed = make_instance(title="Open", gates=[SEARCH]), make_instance(title="Closed")
    agent = make_agent(now, picks=[SEARCH], strict=True)

    def preview(*ids):
        return client.get(f"{AGENTS}{agent.pk}/instance-swap/", {"fallback_order": [*ids, ""]})

    text = words(preview(closed.pk))
    assert "Closed in place of Open Web Search: Fires → Dropped" in text
    assert "A strict agent refuses" in text
    assert "Closed as a fallback, compared with Open" in words(preview(now.pk, closed.pk))
    assert preview(now.pk).text.strip() == preview("nonsense").text == ""
    assert Agent.objects.get().bound_instances() == [now]


def test_a_change_of_model_names_the_agents_that_it_befalls_in_few_queries(client):
    instance = make_instance("openai", model_name="gpt-4.1")
    make_agent(instance, title="Warm", temperature=0.5)
    make_agent(instance, title="Plain")

    def preview(model):
        with CaptureQueriesContext(connection) as queries:
            page = client.get(
                f"{AGENTS}model-swap/", {"instance": instance.pk, "model_name": model}
            )
        return words(page), len(queries)

    text, queries = preview("o3")
    assert "Temperature: Fires → Dropped" in text
    assert text.endswith("For Warm.")
    assert "keeps its verdict" in preview("gpt-4.1-mini")[0]
    for _ in range(11):
        make_agent(instance, temperature=0.5)
    text, more_queries = preview("o3")
    assert text.endswith("and 2 more.")
    assert more_queries <= queries


def test_a_down_mcp_server_links_to_the_server(client, agent, provider):
    provider.default = Answer({}, 503)
    page = html.fromstring(client.get(f"{AGENTS}{agent.pk}/capabilities/").text)
    links = set(page.xpath("//a[text()='Open the server']/@href"))
    assert links == {mcp.McpServer.objects.get().get_absolute_url()}


def test_an_agent_and_its_relations_are_saved_whole_or_not_at_all(agent, monkeypatch):
    def fail(agent, choice):
        raise RuntimeError

    monkeypatch.setattr("agents.tools.mcp_servers.agent_relation.choose", fail)
    title, bound, agent.title = agent.title, agent.bound_instances(), "Renamed"
    with pytest.raises(RuntimeError):
        save_agent(agent, instances=[], related={"mcp_servers": {}})
    stored = Agent.objects.get()
    assert (stored.title, stored.bound_instances()) == (title, bound)


def test_a_change_of_model_is_judged_by_what_clients_get(client):
    instance = make_instance("openai", model_name="gpt-4.1")
    agent = make_agent(instance, title="Warm", temperature=0.5, publishing="manual")
    draft_of(agent.pk)
    agent.temperature = None
    save_agent(agent, instances=[make_instance(title="Next")])
    page = client.get(f"{AGENTS}model-swap/", {"instance": instance.pk, "model_name": "o3"})
    assert words(page).endswith("For Warm.")
