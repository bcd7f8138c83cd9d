"""The whole way round: a bad rating, a test, a fix, a replay, publishing and a rollback."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import Group
from django.db import connections
from playwright.sync_api import expect

from agents.admin.tabs import tab_url
from agents.models import Feedback
from tests.browser.sweep import sweep
from tests.browser.test_author import say
from tests.support.chat import Talk, http_tool
from tests.support.dialects import anthropic
from tests.support.live import eventually, log_in, make_agent, make_instance
from tests.support.provider import Answer
from turing.core.jobs.runner import claim, perform
from turing.core.models import Job

WRONG, RIGHT = "You have 14 days.", "You have 30 days."


def clerk(seen):
    """It looks the order up, and then says what its prompt says."""
    body = seen.json
    stream = body.get("stream", False)
    if not anthropic.tool_results(body):
        return anthropic.calls(("c1", "lookup", {"q": "order 7"}), stream=stream)
    return anthropic.says(RIGHT if "30 days" in str(body["system"]) else WRONG, stream=stream)


def referee(seen):
    first = re.search(r"<answer-a-\w+>\\n([^\\]+)", seen.data.decode())[1]
    verdict = {"reason": "It has the right period.", "verdict": "a" if first == RIGHT else "b"}
    return anthropic.says(json.dumps(verdict), stream=False)


def work(kind):
    """On a thread, since Playwright has this one's event loop."""
    job = eventually(Job.objects.filter(kind=kind, status="queued").first)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (perform(claim(job.pk)), connections.close_all())).result()


@pytest.mark.timeout(300)
def test_from_a_bad_rating_to_a_published_fix_and_a_rollback(
    page, live, make_user, client_for, servers
):
    model, bench, shop = servers(), servers(), servers()
    model.default, bench.default, shop.default = clerk, referee, Answer({"status": "delivered"})
    make_instance(url=bench.url, title="Referee")
    agent = make_agent(
        make_instance(url=model.url),
        tools=[http_tool(shop)],
        system_prompt="Returns take 14 days.",
        publishing="manual",
        require_passing_eval=True,
        review=True,
    )
    customer, author = make_user("chat user"), make_user("author")
    author.groups.add(Group.objects.get(name="reviewer"))
    api = client_for(customer)

    def clients_get():
        reply = Talk(api, agent).say("And mine?")
        return reply["revision"], reply["text"]

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()

    # A customer rates an answer down.
    log_in(page, customer)
    page.goto("/playground")
    turn = say(page, "How long can I return order 7?")
    turn.get_by_role("button", name="Bad answer").click()
    expect(turn).to_contain_text("Saved.")
    turn.get_by_placeholder("Why?").fill("The shop says a month.")
    turn.get_by_role("button", name="Save the comment").click()
    eventually(Feedback.objects.exclude(comment="").exists)

    # An author finds it, and makes it a test.
    page.context.clear_cookies()
    log_in(page, author)
    page.goto("/review?rating=down")
    page.get_by_role("link", name="How long can I return").click()
    press("Add to a dataset", "link")
    expect(page.get_by_label("Correct answer")).to_be_empty()  # not the one rated down
    expect(page.locator("#content")).to_contain_text("The shop says a month.")
    page.get_by_label("Correct answer").fill(RIGHT)
    press("Add")
    expect(page.locator("#rows")).to_contain_text(RIGHT)
    dataset = page.url
    press("Make an eval", "link")
    page.fill("[name=title]", "Returns")
    page.select_option("[name=agent]", str(agent.pk), force=True)
    press("Compare live and draft")
    page.locator("[name=_save]").click()
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_visible()

    # The fix waits in a draft, which cannot be published untested.
    page.goto(agent.get_absolute_url())
    page.fill("[name=system_prompt]", "Returns take 30 days.")
    page.locator("[name=_save]").click()
    draft = eventually(agent.revisions.filter(number=2).first).get_absolute_url()
    page.goto(draft)
    expect(page.get_by_role("button", name="Publish")).to_be_disabled()
    assert clients_get() == (1, WRONG)

    press("Returns", "link")
    press("Run")
    work("evals.run")
    expect(page.locator("#verdict")).to_have_text("Passed")
    expect(page.locator("#figures tbody tr")).to_contain_text(["0 of 1", "1 of 1"])

    # A replay shows its cost first, and leaves the shop alone.
    press("revision 2", "link")
    expect(page.locator("#content")).not_to_contain_text("has not tested this draft")
    press("Replay real turns", "link")
    expect(page.locator("#estimate")).to_contain_text("Revision 2 on 2 turns. Estimated cost: $")
    choosing, looked_up = page.url, len(shop.requests)
    page.get_by_label("Judge").select_option(label="Referee")
    expect(page.locator("#estimate")).to_contain_text("with up to 4 judgements")
    press("Start")
    work("replays.run")
    expect(page.locator("#outcome")).to_contain_text("Changed: 2. New is better: 2.")
    cells = page.locator("#cases tbody tr").last.locator("td")
    expect(cells).to_contain_text(["order 7?", WRONG, re.compile(f"{RIGHT}.*recorded", re.S)])
    assert len(shop.requests) == looked_up
    replay = page.url

    press("Open revision 2", "link")
    press("Publish")
    eventually(agent.revisions.filter(number=2, is_live=True).exists)
    assert clients_get() == (2, RIGHT)

    page.goto(history := tab_url("revisions", agent.pk))
    ratings = page.get_by_role("figure", name="Ratings").locator(".t-bar")
    expect(ratings).to_contain_text(["None yet", "0% (0 of 1)"])
    press("Revision 1", "link")
    press("Roll back to this")
    eventually(agent.revisions.filter(number=1, is_live=True).exists)
    assert clients_get() == (1, WRONG)

    row = dataset.replace("/change/", "/row/1/")
    sweep(page, live, [url.removeprefix(live) for url in (row, choosing, replay, history)])
