"""Each page of the sidebar and of an agent: accessible, quiet, and served by Turing alone."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from agents.admin.tabs import TABS, tab_url
from tests.access.world import own_rows, shared_rows
from tests.support.live import log_in
from tests.support.provider import Answer

SCHEMES = {"light": re.compile(r"^(?!.*dark)"), "dark": re.compile("dark")}


def sidebar(page):
    links = page.locator("#nav-sidebar-apps a[href]")
    return links.evaluate_all("links => links.map(link => link.getAttribute('href'))")


def findings(page, scheme):
    options = {"resultTypes": ["violations"]}
    if scheme == "dark":  # only the colours differ
        options["runOnly"] = ["color-contrast", "link-in-text-block"]
    # Swagger UI draws its own markup, which no template of ours can change.
    violations = Axe().run(page, {"exclude": ["#swagger-ui"]}, options).response["violations"]
    return [
        f"{violation['id']}: {node['html'][:200]}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


@pytest.mark.timeout(600)
def test_no_page_has_a_serious_finding_or_reaches_another_host(page, live, make_user, provider):
    provider.default = Answer({}, 503)
    log_in(page, operator := make_user("operator"))
    rows = shared_rows(provider.url, operator)
    conversation = own_rows(operator, rows)["conversation"]
    paths = [*sidebar(page), *(tab_url(tab, rows["agent"].pk) for tab in TABS)]
    paths.append(f"/admin/agents/conversation/{conversation.pk}/change/")
    assert len(paths) > 25

    foreign, found = [], {}
    page.route(
        lambda url: not url.startswith(f"{live}/"),
        lambda route: (foreign.append(route.request.url), route.abort()),
    )
    for scheme, theme in SCHEMES.items():
        page.emulate_media(color_scheme=scheme)
        for path in paths:
            assert page.goto(path).ok, path
            if path == "/api/docs":
                page.wait_for_selector(".opblock", timeout=120_000)
            else:
                expect(page.locator("html")).to_have_class(theme)
            for finding in findings(page, scheme):
                found.setdefault(finding, f"{path} ({scheme})")
    assert foreign == []
    assert not found, "\n".join(f"{where} {finding}" for finding, where in found.items())
