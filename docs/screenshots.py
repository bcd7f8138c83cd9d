"""Remakes docs/images: `python docs/screenshots.py`. It needs Chromium."""

import os
import shutil
import socket
import tempfile
import threading
from pathlib import Path

import django
import uvicorn
from django.core.management import call_command
from playwright.sync_api import Page, expect, sync_playwright

IMAGES = Path(__file__).parent / "images"
PASSWORD = "only for screenshots"


def serve(folder: str) -> str:
    os.environ.update(
        DJANGO_SETTINGS_MODULE="turing.settings",
        TURING_DATA_DIR=folder,
        DATABASE_URL="",
        REDIS_URL="",
    )
    django.setup()
    from django.contrib.auth.models import User

    from turing.asgi import application

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin", password=PASSWORD)
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(application, log_level="warning"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def add_agents() -> tuple[str, str]:
    """The ids of the demo agent, and of one on Claude with a gate closed. Claude is not called."""
    from agents.models import Agent
    from llm_instances.models import InstanceCapability, LlmInstance
    from llm_instances.vendors import vendors
    from turing.first_start import seed

    seed(demo=True, first=False)
    demo = Agent.objects.get()
    model = vendors()["anthropic"].default_model
    claude = LlmInstance.objects.create(title="Claude", vendor="anthropic", model_name=model)
    InstanceCapability.put(claude, "anthropic-web-search", True)
    picks = ["anthropic-web-search", "anthropic-web-fetch", "turing-web-crawler"]
    researcher = Agent.objects.create(title="Researcher", native_capabilities=picks)
    researcher.bind([claude])
    return str(demo.pk), str(researcher.pk)


def photograph(page: Page, demo: str, researcher: str) -> None:
    expect.set_options(timeout=30_000)
    page.goto(f"/playground?agent={demo}")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")

    expect(page.locator("#send")).to_be_enabled()
    page.fill("#message", "When does a capability fire?")
    page.press("#message", "Enter")
    expect(page.locator("#preview")).to_contain_text("When does a capability fire?")
    page.wait_for_selector(".a-markdown")
    page.screenshot(path=IMAGES / "playground.png")

    trace = page.get_by_role("link", name="Trace").get_attribute("href") or ""
    page.goto(trace.partition("#")[0])
    page.locator(".a-traced").screenshot(path=IMAGES / "trace.png")

    page.set_viewport_size({"width": 1280, "height": 900})
    page.goto(f"/capabilities?agent={researcher}")
    page.screenshot(path=IMAGES / "picker.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        url = serve(folder)
        agents = add_agents()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=url, viewport={"width": 1280, "height": 860})
            photograph(page, *agents)


if __name__ == "__main__":
    main()
