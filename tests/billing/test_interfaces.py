import pytest
from playwright.sync_api import expect

from llm_instances.billing.models import VendorAccount
from llm_instances.billing.periods import today
from tests.billing.vendor import ADMIN_KEY, imported, performed
from tests.support.live import log_in, make_instance
from turing.core import db
from turing.core.models import Job

PATH = "/api/vendor-account"


def test_an_account_is_added_imported_and_compared_over_rest(api, vendor):
    vendor.openai("2026-03-02", "=cmd()", 100, 1.5)
    ids = [str(make_instance("openai").pk)]
    body = {"title": "Us", "vendor": "openai", "adminKey": ADMIN_KEY, "url": vendor.url}
    made = api.post(PATH, json=body | {"llmInstanceIds": ids})
    assert (made.json()["adminKeySet"], made.json()["llmInstanceIds"]) == (True, ids)
    assert ADMIN_KEY not in made.text
    url, days = f"{PATH}/{made.json()['id']}", {"since": "2026-03-01", "until": "2026-03-02"}
    assert api.post(f"{url}/import", json=days).json()["job"]["status"] == "queued"
    assert api.post(f"{url}/import").json()["code"] == "import_running"
    performed(Job.objects.get())
    found = api.get(f"{url}/comparison", params=days).json()
    [line] = found["days"][0]["lines"]
    assert (line["finding"], line["outsideTokens"], found["totals"]["outsideUsd"]) == (
        "outside",
        100,
        1.5,
    )
    assert "2026-03-02,false,'=cmd(),100," in api.get(f"{url}/export", params=days).text
    assert api.delete(url).status_code == 204
    assert api.get("/api/provider-account").json()["count"] == 0


def test_an_import_covers_its_accounts_instances_even_once_they_are_deleted(api, vendor):
    login = {"title": "Us", "vendor": "openai", "apiKey": "k", "url": vendor.url}
    account = api.post("/api/provider-account", json=login).json()["id"]
    body = {"title": "Bill", "providerAccountId": account}
    assert "has no admin key" in api.post(PATH, json=body).json()["detail"]
    assert api.post(PATH, json=body | {"adminKey": ADMIN_KEY}).json()["vendor"] == "openai"
    [added] = api.post(f"/api/provider-account/{account}/models", json={"models": ["m"]}).json()
    assert VendorAccount.objects.get().covered_ids == [added["id"]]
    api.delete(f"/api/llm/{added['id']}").raise_for_status()
    assert VendorAccount.objects.get().covered_ids == [added["id"]]
    assert api.delete(f"/api/provider-account/{account}").status_code == 409


def test_bad_input_names_its_field(api, account_at):
    account, other = account_at("openai"), account_at("openai")
    url, claude = f"{PATH}/{account.pk}", str(make_instance("anthropic").pk)
    for change, cause in (
        ({"url": "http://127.0.0.1:1"}, "adminKey: Where this secret is sent has changed"),
        ({"vendor": "anthropic"}, "vendor: It never changes"),
        ({"llmInstanceIds": [claude]}, "is not an instance of OpenAI"),
        ({"llmInstanceIds": other.llm_instance_ids}, "already belongs"),
        ({"llmInstanceIds": [str(account.pk)]}, "There is no LLM instance"),
    ):
        assert cause in api.patch(url, json=change).json()["detail"]
    for days, cause in (
        ({"since": "2024-01-01"}, "at most 366 days"),
        ({"since": "9999-01-01"}, "after the last day"),
        ({"until": "0001-01-01"}, "No report goes back"),
        ({"since": "March"}, "since: Date has wrong format"),
    ):
        assert cause in api.post(f"{url}/import", json=days).json()["detail"]


@pytest.mark.parametrize("path", [PATH, "{api}/comparison", "{api}/export", "{page}"])
def test_authors_are_kept_out(client, make_user, account_at, path):
    account = account_at("openai")
    client.force_login(make_user("author"))
    api, page = f"{PATH}/{account.pk}", account.get_absolute_url()
    assert client.get(path.format(api=api, page=page)).status_code == 403
    assert client.post(f"{api}/import").status_code == 403
    assert client.post(page.replace("change", "import")).status_code == 403


def test_saving_the_page_keeps_the_key_and_a_deleted_instance(client, make_user, account_at):
    account = account_at("openai")
    VendorAccount.objects.update(llm_instance_ids=(ids := [str(account.pk)]))
    imported(account)
    client.force_login(make_user("operator"))
    shown = client.get(page := account.get_absolute_url(), {"since": "soon"}).text
    assert "A deleted instance" in shown and "Enter a valid date" in shown
    assert ADMIN_KEY not in shown
    form = {
        "title": "New",
        "provider_account": account.provider_account_id,
        "llm_instance_ids": ids,
    }
    assert client.post(page, form).status_code == 302
    account.refresh_from_db()
    assert (account.title, account.account.admin_key, account.llm_instance_ids) == (
        "New",
        ADMIN_KEY,
        ids,
    )
    assert client.post(page.replace("change", "delete"), {"post": "yes"}).status_code == 302


def test_an_operator_finds_outside_spend_in_the_browser(page, make_user, vendor):
    make_instance("openai", title="Main")
    vendor.openai(today(), "gpt-5", 100, 1234.5)
    log_in(page, make_user("operator"))
    page.goto("/admin/llm_instances/provideraccount/add/?vendor=openai")
    for name, value in {"admin_key": ADMIN_KEY, "url": vendor.url}.items():
        page.fill(f"#id_{name}", value)
    page.click("[name=_save]")
    page.goto("/admin/billing/vendoraccount/add/")
    page.fill("#id_title", "Us")
    page.select_option("#id_provider_account", label="OpenAI")
    page.locator(".field-llm_instance_ids input[type=search]").press_sequentially("Mai")
    page.keyboard.press("Enter")
    page.click("[name=_save]")
    page.get_by_role("button", name="Import these days").click()
    expect(page.locator("#job-panel")).to_contain_text("Queued")
    db.submit(lambda: performed(Job.objects.get())).result()  # off Playwright's event loop
    expect(page.locator(".b-totals .b-alarm")).to_have_text("$1,234.50")
