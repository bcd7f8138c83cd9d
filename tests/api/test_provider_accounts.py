import pytest
import yaml
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from llm_instances.models import LlmInstance
from tests.manifest.conftest import apply, refusal, turing  # noqa: F401
from tests.support.live import log_in, make_agent, make_instance
from tests.support.provider import Answer

PATH = "/api/provider-account"
HELLO = Answer(
    {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": "Hi"}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
)
LISTED = Answer({"data": [{"id": "claude-a"}, {"id": "claude-b"}, {"id": "<b>c</b>"}]})


@pytest.fixture
def account(api, provider):
    provider.default = HELLO
    headers = {"X-Proxy": "Bearer {{proxy}}-${token}", "Anthropic-Beta": "own-beta"}
    body = {"title": "Us", "vendor": "anthropic", "url": provider.url, "apiKey": "first-key"}
    made = api.post(PATH, json=body | {"headers": headers}).raise_for_status()
    assert "first-key" not in made.text and "proxy}" not in made.text
    return f"{PATH}/{made.json()['id']}"


def ask(gateway, model, **headers):
    body = {"model": model, "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    return gateway.post("/messages", body, headers)


def test_one_edit_rotates_the_key_of_every_listed_model(api, account, gateway, provider):
    provider.answer(LISTED)
    models = api.get(f"{account}/models").json()["models"][1:]
    assert len(api.post(f"{account}/models", json={"models": models}).json()) == 2
    assert api.post(f"{account}/models", json={"models": models}).json() == []
    for key in ("first-key", "second-key"):
        api.patch(account, json={"apiKey": key}).raise_for_status()
        for model in models:
            ask(gateway, model, **{"anthropic-beta": "clients"}).raise_for_status()
            sent = provider.requests[-1]
            assert (sent.json["model"], sent.headers["x-api-key"]) == (model, key)
            assert sent.headers["x-proxy"] == "Bearer {{proxy}}-${token}"
            assert sent.headers["anthropic-beta"] == "clients,own-beta"
    assert "claude-a" in api.delete(account).json()["detail"]


def test_a_header_is_shown_in_no_plan_and_no_error(api, account, gateway, provider):
    api.post(f"{account}/models", json={"models": ["claude-a"]})
    agent = make_agent(LlmInstance.objects.get())
    assert (
        api.get(f"/api/agent/{agent.pk}/plan").json()["request"]["headers"]["x-proxy"] == "********"
    )
    provider.answer(Answer({"error": {"message": "Bad {{proxy}}-${token} here"}}, 400))
    assert "Bad ******** here" in ask(gateway, "claude-a").text


def test_what_would_send_a_secret_elsewhere_is_refused(api, account, provider):
    moved = {"url": f"{provider.url}/other"}
    assert api.patch(account, json=moved).json()["errors"].keys() == {"apiKey", "headers"}
    [added] = api.post(f"{account}/models", json={"models": ["claude-a"]}).json()
    for change in (moved, {"apiKey": "own"}):
        assert "The account “Us” gives" in api.patch(f"/api/llm/{added['id']}", json=change).text
    for headers in ({"Host": "a"}, {"A": "1\r\nB: 2"}, {"A b": "1"}, {"A": 1}, {"A": "********"}):
        assert api.patch(account, json={"headers": headers}).json()["errors"].keys() == {"headers"}
    api.patch(account, json=moved | {"apiKey": "new", "headers": {}}).raise_for_status()


def test_an_instance_joins_an_account_of_its_vendor_and_gives_up_its_key(api, account, provider):
    joining = {"providerAccountId": account.rpartition("/")[2]}
    own, other = (make_instance(name, f"{provider.url}/own") for name in ("anthropic", "openai"))
    joined = api.patch(f"/api/llm/{own.pk}", json=joining).json()
    assert (joined["apiKeySet"], joined["endpointUrl"]) == (False, f"{provider.url}/v1/messages")
    assert api.put(f"/api/llm/{own.pk}", json=joined).status_code == 200
    assert "not OpenAI" in api.patch(f"/api/llm/{other.pk}", json=joining).text
    made = api.post("/api/llm", json=joining | {"title": "New", "modelName": "m"})
    assert made.json()["vendor"] == "anthropic"


def test_an_instance_cannot_move_its_account_to_another_region(api, provider):
    login = {"vendor": "bedrock", "url": provider.url, "providerOptionsJson": {"region": "eu-1"}}
    account = api.post(PATH, json=login | {"title": "AWS", "apiKey": "k"}).json()["id"]
    body = {"title": "T", "modelName": "m", "providerAccountId": account}
    refused = api.post("/api/llm", json=body | {"providerOptionsJson": {"region": "us-1"}})
    assert "gives region" in refused.text


@pytest.mark.parametrize(
    "path", ["/api/llm", PATH, "/api/capability/matrix", "/admin/llm_instances/llminstance/"]
)
def test_a_list_costs_no_query_an_account(client, make_user, provider, path):
    client.force_login(make_user("operator"))
    counts = []
    for _ in range(3):
        make_instance(url=provider.url).shared_account()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        counts.append(len(queries))
    assert counts[1] == counts[2]


FILE = """
version: 1
providerAccounts:
  us:
    title: Us
    vendor: anthropic
    url: ${BASE}
    apiKey: ${KEY}
    headers: {X-Tenant: 007}
instances:
  a: {title: A, providerAccount: us, modelName: claude-a}
"""


def test_a_file_holds_accounts(apply, refusal, turing, monkeypatch, provider):  # noqa: F811
    monkeypatch.setenv("KEY", "from-the-file")
    assert "BASE is not set" in refusal(FILE)
    monkeypatch.setenv("BASE", provider.url)
    apply(FILE)
    endpoint = LlmInstance.objects.get().endpoint()
    assert (endpoint.url, endpoint.api_key) == (provider.url, "from-the-file")
    assert endpoint.headers == {"x-tenant": "007"}
    exported = turing("export")
    shown = yaml.safe_load(exported)["providerAccounts"]["us"]["headers"]
    assert shown == {"X-Tenant": "${ACCOUNT_US_HEADERS_X_TENANT}"}
    assert "Nothing to change" in apply(exported)
    monkeypatch.delenv("KEY")
    monkeypatch.setenv("BASE", f"{provider.url}/other")
    assert "enter it again" in refusal(FILE)


def test_a_file_takes_back_an_instance_whose_key_became_an_account(apply, provider):  # noqa: F811
    own = f"{{title: A, vendor: openai, modelName: m, url: '{provider.url}', apiKey: k}}"
    apply(file := f"version: 1\ninstances:\n  a: {own}")
    before = LlmInstance.objects.get().endpoint()
    LlmInstance.objects.get().shared_account()
    assert LlmInstance.objects.get().endpoint() == before
    apply(file)
    assert LlmInstance.objects.get(provider_account=None).endpoint() == before


def test_an_operator_ticks_models_in_the_browser(page, live, make_user, provider):
    provider.answer(LISTED, HELLO)
    log_in(page, make_user("operator"))
    page.goto("/admin/llm_instances/provideraccount/add/")
    page.select_option("#id_vendor", "anthropic")
    for name, text in {"api_key": "typed-key", "url": provider.url, "headers": "A: b: c"}.items():
        page.fill(f"#id_{name}", text)
    page.click("[name=_save]")
    page.get_by_role("button", name="List models").click()
    page.get_by_label("claude-a").check()
    page.get_by_label("<b>c</b>").check()
    page.get_by_role("button", name="Add the ticked models").click()
    expect(page.get_by_text("Added 2 instances")).to_be_visible()
    page.get_by_role("link", name="claude-a").click()
    expect(page.locator("#id_api_key")).to_be_disabled()
    page.get_by_role("button", name="Test connection").click()
    expect(page.locator("#test-result")).to_contain_text("answered")
    page.click("[name=_save]")
    expect(page.get_by_text("changed successfully")).to_be_visible()
    assert (provider.requests[1].headers["a"], provider.requests[1].headers["x-api-key"]) == (
        "b: c",
        "typed-key",
    )
