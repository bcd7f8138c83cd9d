"""Each list, and each page with data: accessible, quiet, and served by Turing alone."""

import re

import pytest
from django.contrib.admin.templatetags.admin_urls import admin_urlname
from django.urls import reverse
from playwright.sync_api import expect

from agents.admin.tabs import TABS, tab_url
from tests.access.world import shared_rows
from tests.benchmarks import seed_authors
from tests.browser.sweep import SIDEBAR, sweep
from tests.support.live import log_in, make_agent, make_instance
from tests.support.provider import Answer


def sidebar(page):
    links = page.locator(f"{SIDEBAR} a[href]")
    return links.evaluate_all("links => links.map(link => link.getAttribute('href'))")


@pytest.mark.timeout(600)
def test_no_page_has_a_serious_finding_or_reaches_another_host(page, live, make_user, provider):
    provider.default = Answer({}, 503)
    log_in(page, operator := make_user("operator"))
    rows = shared_rows(provider.url, operator)
    paths = [*sidebar(page), *(tab_url(tab, rows["agent"].pk) for tab in TABS)]
    for word in (
        "llm",
        "provideraccount",
        "vendoraccount",
        "usage",
        "budget",
        "key",
        "route",
        "job",
        "audit",
        "channel",
    ):
        paths.append(reverse(admin_urlname(rows[word]._meta, "change"), args=[rows[word].pk]))
    assert len(paths) > 30
    sweep(page, live, paths)


def test_the_pages_are_dark_if_the_system_is(page, make_user):
    page.emulate_media(color_scheme="dark")
    log_in(page, make_user("chat user"))
    expect(page.locator("html")).to_have_class("dark")


@pytest.mark.timeout(600)
def test_nor_has_an_authors_page_with_data_or_a_form_to_add_it(page, live, make_user, provider):
    provider.default = Answer({}, 503)
    log_in(page, operator := make_user("operator"))
    agent = make_agent(*(make_instance(url=provider.url) for _ in range(2)))
    seed_authors.seed(operator, scale=0, url=provider.url)
    details = [path for path in seed_authors.addresses() if path.endswith("/change/")]
    additions = {re.sub(r"[^/]+/change/", "add/", path) for path in details}
    additions = [path for path in sorted(additions) if page.request.get(path).ok]
    longest = agent.conversations.first()
    reopened = f"{tab_url('playground', agent.pk)}?conversation={longest.pk}"
    assert len(details) > 10 and len(additions) > 5
    sweep(page, live, [*details, *additions, reopened, "/admin/agents/conversation/"])
