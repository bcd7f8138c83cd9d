"""The picker and Request Options."""

import pytest

from agents.admin.board import Board
from agents.chat.compiled import CompiledAgent
from agents.models import Agent, CustomTool
from capabilities.descriptor import Kind
from capabilities.registry import of_kind
from llm_instances.models import InstanceCapability
from tests.support.live import make_agent, make_instance

SEARCH, FETCH, CRAWLER = "anthropic-web-search", "anthropic-web-fetch", "turing-web-crawler"
THINKING = "anthropic-extended-thinking"


@pytest.fixture
def author(client, make_user):
    client.force_login(make_user("author"))
    return client


def url(agent, tab="capabilities"):
    return f"/admin/agents/agent/{agent.pk}/{tab}/"


def stored(agent):
    return CompiledAgent.agents().get(pk=agent.pk)


def outcomes(agent, kind=Kind.TOOL):
    board = Board(CompiledAgent(stored(agent)), kind)
    return {choice.capability.key: choice.outcomes for choice in board.choices}


@pytest.mark.parametrize("kind", [Kind.TOOL, Kind.REQUEST_OPTION])
def test_what_an_unpicked_choice_promises_is_what_picking_it_gives(author, kind):
    instances = [make_instance(gates=[SEARCH]), make_instance("openai"), make_instance("gemini")]
    agent = make_agent(*instances, picks=[CRAWLER], temperature=0.5)
    promised = outcomes(agent, kind)
    for choice in of_kind(kind):
        values = choice.options or ("on",)
        value = next((v for v in ("medium", "auto") if v in values), values[0])
        tab = "capabilities" if kind is Kind.TOOL else "options"
        assert b"Saved" in author.post(url(agent, tab), {"key": choice.key, "value": value}).content
        compiled = CompiledAgent(stored(agent))
        plans = [compiled.bind(connection).plan for connection in compiled.connections]
        given = [v for plan in plans for v in plan.verdicts if v.key == choice.key]
        assert [outcome.verdict for outcome in promised[choice.key]] == given
        assert len(given) == 3
        agent.save()


def test_a_closed_gate_is_named_with_a_link_before_and_after_the_pick(author):
    instance = make_instance(title="Claude")
    agent = make_agent(instance)
    before = author.get(url(agent)).text
    after = author.post(url(agent), {"function": "web_search", "key": SEARCH}).text
    for text in (before, after):
        assert "Web Search is switched off on the instance “Claude”." in text
        assert f'href="{instance.get_absolute_url()}#capabilities"' in text
    assert "Dropped" in after and "Dropped" not in before


def test_a_function_keeps_one_native_pick_and_its_fallback(author):
    agent = make_agent(make_instance(), picks=["gemini-url-context", CRAWLER, SEARCH])
    author.post(url(agent), {"function": "web_fetch", "key": FETCH})
    assert stored(agent).native_capabilities == [CRAWLER, SEARCH, FETCH]
    author.post(url(agent), {"function": "web_fetch"})
    assert stored(agent).native_capabilities == [CRAWLER, SEARCH]
    author.post(url(agent), {"key": CRAWLER})
    assert stored(agent).native_capabilities == [SEARCH]


def test_a_choice_says_what_it_would_stop(db):
    agent = make_agent(make_instance(model_name="claude-sonnet-4-5"), temperature=0.5)
    assert outcomes(agent, Kind.REQUEST_OPTION)[THINKING][0].displaces == ("Temperature",)


def test_a_legacy_agent_changes_only_with_its_first_pick_and_keeps_what_fired(author):
    agent = make_agent(make_instance(gates=[SEARCH]), picks=None)
    assert "has no picks of its own" in author.get(url(agent)).text
    author.post(url(agent, "options"), {"key": "citations", "value": "on"})
    assert stored(agent).native_capabilities is None
    author.post(url(agent), {"key": CRAWLER, "value": "on"})
    assert stored(agent).native_capabilities == [SEARCH, CRAWLER]


def test_a_picks_settings_are_checked_and_saved_under_its_key(author):
    others = {CRAWLER: {"blockedDomains": ["example.org"]}}
    agent = make_agent(make_instance(), picks=[SEARCH], capability_config_json=others)
    address = f"{url(agent)}?settings={SEARCH}"
    assert "Not saved" in author.post(address, {f"{SEARCH}-maxUses": "-1"}).text
    assert stored(agent).capability_config_json == others
    author.post(address, {f"{SEARCH}-maxUses": "3"})
    assert stored(agent).capability_config_json == others | {SEARCH: {"maxUses": 3}}
    assert 'value="3"' in author.get(address).text


def test_an_option_keeps_its_settings_while_it_is_off(author):
    agent = make_agent(make_instance(), request_options_json={THINKING: True})
    address = url(agent, "options")
    author.post(f"{address}?settings={THINKING}", {f"{THINKING}-budgetTokens": "2048"})
    author.post(address, {"key": THINKING})
    assert not outcomes(agent, Kind.REQUEST_OPTION)[THINKING][0].asked
    author.post(address, {"key": THINKING, "value": "on"})
    assert stored(agent).request_options_json == {THINKING: {"budgetTokens": 2048}}


def test_a_bad_value_is_refused_by_name(author):
    agent = make_agent(make_instance())
    refusal = author.post(url(agent, "options"), {"key": "reasoning-effort", "value": "huge"})
    assert refusal["HX-Refresh"] == "true"
    assert "is not one of none, minimal" in author.get(url(agent, "options")).text
    assert stored(agent).request_options_json == {}
    assert author.post(url(agent), {"key": "citations", "value": "on"}).status_code == 404


def test_keys_of_an_uninstalled_package_can_be_removed(author):
    agent = make_agent(make_instance())
    Agent.objects.update(native_capabilities=["gone", SEARCH], request_options_json={"lost": True})
    assert "No installed package provides gone, lost" in author.get(url(agent)).text
    author.post(url(agent), {"forget": "1"})
    assert (stored(agent).native_capabilities, stored(agent).request_options_json) == ([SEARCH], {})


def test_attached_tools_and_sampling_have_verdicts(author):
    tool = CustomTool.objects.create(name="stock", url="http://127.0.0.1/stock")
    instance = make_instance(model_rules_json={"sampling": "never"})
    text = author.get(url(make_agent(instance, tools=[tool], temperature=1))).text
    assert "The HTTP tool stock is active" in text
    assert "does not accept temperature" in text


def test_an_operators_secret_is_not_on_an_authors_pages(author):
    instance = make_instance()
    config = {"serverUrl": "https://mcp.example.com", "authToken": "very-secret-token"}
    InstanceCapability.put(instance, "anthropic-mcp", True, config)
    agent = make_agent(instance, picks=["anthropic-mcp"])
    preview = author.get(url(agent, "playground")).text
    form = author.get(f"{url(agent)}?settings=anthropic-mcp").text
    assert "mcp.example.com" in preview
    assert "very-secret-token" not in preview and instance.api_key not in preview
    assert "allowedTools" in form and "authToken" not in form


def test_looking_and_changing_each_need_their_permission(client, make_user):
    agent, user = make_agent(make_instance()), make_user("nobody")
    assert client.get(url(agent)).status_code == 302
    client.force_login(user)
    for address in (url(agent), url(agent, "playground"), "/capabilities"):
        assert client.get(address).status_code == 403
    user.user_permissions.add(user.user_permissions.model.objects.get(codename="view_agent"))
    assert client.get(url(agent)).status_code == 200
    assert "anthropic" in client.get(agent.get_absolute_url()).text
    assert client.post(url(agent), {"key": CRAWLER, "value": "on"}).status_code == 403
