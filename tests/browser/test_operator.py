"""An operator's day: from what is to fix to its fix, and through the matrix."""

import pytest
from playwright.sync_api import expect

from llm_instances.budgets.models import Budget
from llm_instances.models import LlmInstance
from tests.access.world import shared_rows
from tests.browser.filling import pick
from tests.browser.sweep import sweep
from tests.operator_pages.ledger import record
from tests.operator_pages.test_matrix import FETCH, SEARCH, is_open
from tests.support.chat import dialect
from tests.support.live import log_in, make_agent, make_instance
from tests.support.provider import Answer
from turing.dashboard import survey
from turing.gateway.models import Route, RouteTarget


def test_an_operator_closes_gates_knowing_who_loses(page, make_user):
    claude = make_instance(title="Claude", gates=[SEARCH, FETCH])
    gemini = make_instance("gemini", title="Gemini")
    make_agent(claude, title="Scout", picks=[SEARCH, FETCH])
    record(claude.pk, cost_usd="1.5")
    log_in(page, make_user("operator"))
    page.get_by_role("link", name="Matrix").click()
    dialog = page.get_by_role("dialog", name="Switch")

    cell = page.get_by_role("switch", name="Web search on Claude")
    cell.press("ArrowDown")
    page.keyboard.press("Space")
    expect(page.get_by_role("switch", name="Web search on Gemini")).to_be_checked()
    cell.press("Space")
    expect(dialog).to_contain_text("Scout")
    dialog.get_by_role("button", name="Switch off").press("Enter")
    expect(cell).not_to_be_checked()
    expect(cell).to_be_focused()

    page.get_by_label("Tick all on this page").check()
    page.select_option("#bulk [name=column]", "code_execution")
    page.get_by_role("button", name="Switch on").click()
    dialog.get_by_role("button", name="Switch on").click()
    expect(page.locator("#said")).to_contain_text("on 2 instances")
    assert is_open(gemini, "gemini-code-execution")

    page.get_by_role("link", name="Claude").click()
    gate = page.locator(f"#gate-{FETCH}")
    gate.click()
    dialog.get_by_role("button", name="Cancel").click()
    expect(gate).to_be_checked()
    assert is_open(claude, FETCH)
    gate.click()
    dialog.get_by_role("button", name="Switch off").click()
    expect(page.locator(f"#{FETCH}").get_by_role("status")).to_have_text("Saved")
    expect(gate).not_to_be_checked()

    page.goto("/admin/")
    expect(page.locator("#to-fix")).to_contain_text("Web Fetch is switched off")
    page.get_by_role("button", name="By agent").click()
    page.wait_for_url("**by=agent")
    page.locator("#breakdown").get_by_role("link", name="$1.50").click()
    expect(page.locator("#result_list tbody tr")).to_have_count(1)
    page.go_back()
    expect(page.locator("#breakdown")).to_contain_text("No agent")


def test_an_operator_follows_a_finding_to_its_fix(page, make_user, monkeypatch):
    monkeypatch.setattr(survey, "AGENTS_PER_STEP", 1)  # so that the list has to ask for more
    claude = make_instance(title="Claude")
    for title in ("Scout", "Clerk", "Guide"):
        make_agent(claude, title=title, picks=[SEARCH])
    log_in(page, make_user("operator"))
    to_fix = page.locator("#to-fix")
    to_fix.locator("li", has_text="Scout").locator(".t-link").click()
    page.locator(f"#gate-{SEARCH}").click()
    expect(page.locator(f"#{SEARCH}").get_by_role("status")).to_have_text("Saved")
    page.locator("#nav-sidebar-apps").get_by_role("link", name="Home").click()
    expect(to_fix).to_contain_text("Nothing.")


def test_closing_gates_in_bulk_names_the_agents_and_routes_first(page, make_user):
    claude, gemini = (
        make_instance(title="Claude", gates=[SEARCH]),
        make_instance("gemini", title="Gemini", gates=["gemini-google-search"]),
    )
    make_agent(claude, title="Scout", picks=[SEARCH], strict=True)
    Route.objects.create(model="fast").set_targets([RouteTarget(instance=gemini)])
    log_in(page, make_user("operator"))
    page.get_by_role("link", name="Matrix").click()
    page.select_option("#bulk [name=every]", "true")
    page.locator("#bulk").get_by_role("button", name="Switch off").click()
    dialog = page.get_by_role("dialog", name="Switch off Web search on 2 instances?")
    expect(dialog.get_by_role("row", name="Scout")).to_contain_text("it will refuse to answer")
    expect(dialog.get_by_role("row", name="fast")).to_contain_text("on Gemini")
    assert is_open(claude)
    dialog.get_by_role("button", name="Switch off").click()
    expect(page.get_by_role("switch", name="Web search on", checked=False)).to_have_count(2)
    assert not is_open(claude)


def test_an_operator_finds_a_budgets_subject_by_typing_and_deletes_it_again(page, make_user):
    agent = make_agent(make_instance(), title="Scout")
    log_in(page, make_user("operator"))
    page.get_by_role("link", name="Budgets").click()
    page.get_by_role("link", name="Add budget").first.click()
    page.locator(".field-whose .select2-selection").click()
    page.get_by_role("searchbox").press_sequentially("sco")
    page.keyboard.press("Enter")
    page.get_by_label("US dollars").fill("5")
    page.click("[name=_save]")
    page.locator("#result_list").get_by_role("link", name="Scout").click()
    assert Budget.objects.get().subject == str(agent.pk)
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No budgets yet")).to_be_visible()


def test_filters_the_sidebar_and_logging_out_work_by_keyboard(page, make_user):
    log_in(page, make_user("operator"))
    page.goto("/admin/gateway/key/")
    page.get_by_role("button", name="Filters").press("Enter")
    expect(page.get_by_text("By enabled")).to_be_visible()
    page.reload()
    for visible in (False, True):
        page.get_by_role("button", name="Show or hide the sidebar").press("Space")
        expect(page.get_by_role("link", name="Matrix")).to_be_visible(visible=visible)
    page.get_by_role("button", name="operator").press("Enter")
    page.get_by_role("button", name="Log out").press("Enter")
    page.wait_for_url("**/logout/")


def test_an_operator_adds_an_account_ticks_its_models_and_rotates_its_key(
    page, make_user, provider, gateway
):
    listed = {"data": [{"id": name} for name in ("gpt-6-luna", "whisper-1", "gpt-image-2")]}
    provider.answer(Answer(listed)).default = dialect("openai-chat").says("Hi", stream=False)
    log_in(page, make_user("operator"))
    page.goto("/admin/llm_instances/provideraccount/add/")
    page.select_option("#id_vendor", "openai")
    page.fill("#id_api_key", "sk-first-key")
    page.fill("#id_url", provider.url)
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="List models").click()
    page.get_by_label("gpt-6-luna").check()
    page.get_by_label("whisper-1").check()
    page.get_by_role("button", name="Add the ticked models").click()
    expect(page.get_by_text("Added 2 instances")).to_be_visible()

    def key_sent():
        slug = LlmInstance.objects.get(model_name="gpt-6-luna").slug
        hello = [{"role": "user", "content": "Hi"}]
        gateway.openai().chat.completions.create(model=slug, messages=hello)
        return provider.requests[-1].headers["authorization"]

    assert key_sent() == "Bearer sk-first-key"
    assert "sk-first-key" not in page.content()
    page.fill("#id_api_key", "sk-second-key")
    page.get_by_role("button", name="Save", exact=True).click()
    page.locator("#result_list").get_by_role("link", name="OpenAI").click()
    assert key_sent() == "Bearer sk-second-key"

    page.get_by_role("link", name="whisper-1").click()
    page.locator("#gate-gateway-transcription").click()
    expect(page.locator("#gateway-transcription")).to_contain_text("Saved")
    assert is_open(LlmInstance.objects.get(model_name="whisper-1"), "gateway-transcription")


@pytest.mark.timeout(600)
def test_no_form_of_an_operator_has_a_serious_finding(page, live, make_user, provider):
    log_in(page, admin := make_user("admin"))
    rows = shared_rows(provider.url, admin)
    rows["key"].agents.add(rows["agent"])
    paths = ["/admin/gateway/route/add/"]
    for path in (
        *("llm_instances/llminstance", "probes/probedinstance", "billing/vendoraccount"),
        *("budgets/budget", "gateway/key", "auth/user"),
    ):
        paths.append(f"/admin/{path}/{rows[path.partition('/')[2]].pk}/change/")
    paths.append(f"/admin/budgets/budget/{rows['budget'].pk}/delete/")
    sweep(page, live, paths)


def test_a_budgets_end_user_shows_only_where_it_applies_or_was_typed(page, make_user):
    log_in(page, make_user("operator"))
    page.goto("/admin/budgets/budget/add/")
    whose, name = page.locator("#id_whose"), page.locator("#id_subject")
    expect(name).to_be_hidden()
    pick(page, whose, "Each end user")
    name.fill("ann")
    pick(page, whose, "Each agent")
    expect(name).to_be_visible()
    name.fill("")
    expect(name).to_be_hidden()
