"""Visit pages, and check each with axe-core in light and in dark."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

SIDEBAR = "#nav-sidebar-apps"
# In the dark, only the colours differ.
SCHEMES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
# Setting the theme's class saves loading the page again.
FINDINGS = """async ([scheme, exclude, options]) => {
  document.documentElement.classList.toggle("dark", scheme === "dark");
  const { violations } = await axe.run({ exclude }, { ...options, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
}"""
PREPARE = """() => {
  document.querySelectorAll("#content details").forEach((details) => (details.open = true));
  // Or colours would be judged halfway between the schemes.
  document.head.insertAdjacentHTML("beforeend", "<style>* { transition: none !important }</style>");
}"""


def sweep(page, live, paths):
    asked, found, script = [], {}, Axe().axe_script
    page.on("request", lambda request: asked.append(request.url))
    # Swagger UI draws its own markup, which no template of ours can change.
    left_out = ["#swagger-ui"]
    for path in paths:
        assert page.goto(path).ok, path
        if path == "/api/docs":
            page.wait_for_selector(".opblock", timeout=120_000)
        expect(page.locator(".htmx-request")).to_have_count(0, timeout=30_000)
        page.evaluate(PREPARE)
        page.evaluate(script)
        for scheme, options in SCHEMES.items():
            for finding in page.evaluate(FINDINGS, [scheme, left_out, options]):
                found.setdefault(finding, f"{path} ({scheme})")
        left_out = ["#swagger-ui", SIDEBAR]  # which is the same on each page
    assert [url for url in asked if not url.startswith(f"{live}/")] == []
    assert not found, "\n".join(f"{where} {finding}" for finding, where in found.items())
