"""From a thumb down in the playground to the reviewer who reads why."""

from playwright.sync_api import expect

from agents.models import Feedback
from tests.browser.sweep import sweep
from tests.browser.test_author import say
from tests.support.dialects import anthropic
from tests.support.live import log_in, make_agent, make_instance


def test_a_bad_rating_reaches_a_reviewer(page, live, make_user, provider):
    provider.default = anthropic.says("Refunds take a year.", stream=True)
    agent = make_agent(make_instance(url=provider.url))
    log_in(page, make_user("author"))
    page.goto("/playground")
    say(page, "Before")
    notice, before = page.get_by_text("Reviewers can read this conversation"), page.url
    expect(notice).to_be_hidden()

    page.goto(agent.get_absolute_url())
    page.get_by_label("Open to review").check()
    with page.expect_navigation():
        page.click("[name=_save]")
    page.goto(before)
    page.wait_for_selector("#send:enabled")
    expect(notice).to_be_hidden()
    page.get_by_role("button", name="New conversation").click()
    expect(notice).to_be_visible()

    turn = say(page, "How long is a refund?")
    turn.get_by_role("button", name="Good answer").click()
    turn.get_by_role("button", name="Good answer", pressed=True).click()
    expect(turn.get_by_text("Rating taken back.")).to_be_visible()
    turn.get_by_role("button", name="Bad answer").click()
    turn.get_by_label("Comment").fill("It is <b>a week</b>")
    with page.expect_response("**/feedback"):
        turn.get_by_label("Comment").press("Enter")
    page.reload()
    expect(page.get_by_role("button", name="Bad answer", pressed=True)).to_be_visible()
    expect(page.get_by_label("Comment")).to_have_value(Feedback.objects.get().comment)
    expect(notice).to_be_visible()

    page.context.clear_cookies()
    log_in(page, make_user("reviewer"))
    page.goto("/review")
    page.get_by_label("Words").fill("refunds")
    page.get_by_label("Rating").select_option("down")
    page.get_by_label("Begun on or before").fill(f"{Feedback.objects.get().updated_at:%Y-%m-%d}")
    with page.expect_navigation():
        page.get_by_label("Words").press("Enter")
    expect(page.locator(".a-found a")).to_have_count(1)
    page.get_by_role("link", name="How long is a refund?").click()
    expect(page.get_by_text("It is <b>a week</b>")).to_be_visible()
    sweep(page, live, ["/review", "/review?q=???", page.url.removeprefix(live).partition("?")[0]])
