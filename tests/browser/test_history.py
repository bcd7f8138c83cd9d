"""An agent's history and its publishing, in Chromium."""

from playwright.sync_api import expect

from agents.revisions import running
from tests.browser.sweep import sweep
from tests.browser.test_author import say
from tests.support.dialects import anthropic
from tests.support.live import log_in, make_agent, make_instance

SEARCH = "anthropic-web-search"


def test_a_draft_is_tried_compared_published_and_undone(page, live, make_user, provider):
    provider.default = anthropic.says("Hello", stream=True)
    claude = make_instance(url=provider.url, title="Claude", gates=[SEARCH])
    agent = make_agent(claude, picks=[SEARCH], system_prompt="You help.\nBe <b>brief</b> and kind.")
    log_in(page, make_user("author"))
    page.goto(settings := agent.get_absolute_url())
    page.fill("#id_system_prompt", "You help.\nBe thorough and kind.")
    page.select_option("#id_publishing", "manual")
    page.click("[name=_continue]")
    page.get_by_role("link", name="Tools & Capabilities").last.click()
    page.locator("[name=web_search]").first.check()
    expect(page.locator("#save-state")).to_have_text("Saved")

    page.goto(settings.replace("change", "playground"))
    say(page, "Hi")
    page.get_by_role("link", name="Try what clients get").click()
    say(page, "Hi")
    assert ["thorough" in str(body["system"]) for body in provider.bodies] == [True, False]

    page.get_by_role("link", name="Review and publish").click()
    expect(page.locator("del mark")).to_have_text("<b>brief</b>")
    expect(page.locator("#content")).to_contain_text("Loses Web Search on Claude.")
    sweep(page, live, [page.url])
    page.get_by_role("button", name="Publish").click()
    expect(page.locator("#content")).to_contain_text("Loses Web Search on Claude.")
    assert running.find(pk=agent.pk).number == 2

    page.get_by_role("button", name="Restore revision 1").click()
    expect(page.get_by_role("row", name="Revision 3")).to_contain_text("Draft")
    page.goto(settings)
    page.select_option("#id_publishing", "automatic")
    page.click("[name=_continue]")
    expect(page.get_by_text("Clients will get the draft, revision 3.")).to_be_visible()
    assert running.find(pk=agent.pk).number == 2
