"""A verdict or an error leads to the place where it can be put right."""

import pytest

from llm_instances.models import LlmInstance
from tests.support.chat import Talk, dialect, http_tool, instance_on, talk_on
from tests.support.live import make_agent, make_instance

CLAUDE = dialect("anthropic")


def test_a_verdict_links_to_the_tab_that_holds_its_setting(api, provider):
    instance = instance_on("anthropic", provider, model_rules_json={"sampling": "never"})
    options = {"logprobs": True}
    agent = make_agent(
        instance, picks=["openai-web-search"], request_options_json=options, temperature=0
    )
    verdicts = api.get(f"/api/agent/{agent.pk}/plan").json()["capabilities"]
    assert {verdict["key"]: verdict["fixUrl"] for verdict in verdicts} == {
        "openai-web-search": f"/capabilities?agent={agent.pk}",
        "logprobs": f"/admin/agents/agent/{agent.pk}/options/#choice-logprobs",
        "temperature": agent.get_absolute_url(),
    }


def test_an_instance_whose_vendor_is_gone_says_so_and_the_next_answers(api, provider):
    gone, spare = (instance_on("anthropic", provider) for _ in range(2))
    LlmInstance.objects.filter(pk=gone.pk).update(vendor="acme", wire="acme-rpc")
    provider.answer(CLAUDE.says("Hi", stream=False))
    agent = make_agent(gone, spare, tools=[http_tool(provider)])
    reply = Talk(api, agent).say()
    assert (reply["text"], len(provider.requests)) == ("Hi", 1)
    assert "not installed" in reply["fallbacks"][0]["detail"]
    for path in ("llm", "capability/matrix", f"llm/{gone.pk}/capability", f"agent/{agent.pk}/plan"):
        assert api.get(f"/api/{path}").status_code == 200


@pytest.mark.parametrize("depth", [70, 100_000])
def test_chat_states_the_same_nesting_limit_as_the_rest(api, provider, depth):
    body = f'{{"message": {"[" * depth}{"]" * depth}}}'
    urls = ("/api/agent", talk_on(api, "anthropic", provider).url)
    headers = {"content-type": "application/json"}
    rest, chat = (api.post(url, content=body, headers=headers).json() for url in urls)
    assert rest == chat
    assert "64 levels" in chat["detail"]


def test_a_host_that_is_not_allowed_gets_a_problem_under_api_and_a_page_elsewhere(api):
    headers = {"host": "elsewhere.example"}
    assert api.get("/api/llm", headers=headers).json()["code"] == "host_not_allowed"
    assert "<html" in api.get("/admin/", headers=headers).text


@pytest.mark.parametrize(
    ("vendor", "options", "region"),
    [("kimi", {}, "china"), ("vertex", {"project": "p"}, "us-east5")],
)
def test_a_key_moves_to_another_region_only_with_whoever_knows_it(api, vendor, options, region):
    url = f"/api/llm/{make_instance(vendor, provider_options_json=options).pk}"
    moved = {"providerOptionsJson": options | {"region": region}}
    assert "enter it again" in api.patch(url, json=moved).json()["errors"]["apiKey"][0]
    assert api.patch(url, json=moved | {"apiKey": "another"}).status_code == 200


@pytest.mark.parametrize(
    ("vendor", "key", "name"),
    [
        ("anthropic", "anthropic-code-execution", "code_execution"),
        ("openai", "openai-code-interpreter", "code_interpreter"),
        ("gemini", "gemini-google-search", "googleSearch"),
    ],
)
def test_the_plan_lists_each_native_tool_once(api, vendor, key, name):
    agent = make_agent(make_instance(vendor, gates=[key]), picks=[key])
    assert api.get(f"/api/agent/{agent.pk}/plan").json()["tools"] == [name]
