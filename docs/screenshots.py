"""Remakes docs/images: `python docs/screenshots.py`. It needs Chromium."""

import io
import os
import random
import shutil
import socket
import tempfile
import threading
from datetime import timedelta
from pathlib import Path

import django
import uvicorn
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import Page, expect, sync_playwright

IMAGES = Path(__file__).parent / "images"
PASSWORD = "only for screenshots"
CONFIGURATION = """
version: 1
instances:
  claude:
    {title: Claude, vendor: anthropic, modelName: claude-sonnet-5-6, apiKey: unused,
     gates: {anthropic-web-search: true}}
  gpt:
    {title: GPT, vendor: openai, modelName: gpt-6-luna, apiKey: unused,
     gates: {openai-web-search: true, openai-code-interpreter: true, openai-file-search: true}}
  gemini:
    {title: Gemini, vendor: gemini, modelName: gemini-3.8-flash, apiKey: unused,
     gates: {gemini-google-search: true, gemini-url-context: true}}
  local: {title: Local, vendor: ollama, modelName: qwen3.5}
agents:
  researcher:
    {title: Researcher, llmInstances: [claude],
     nativeCapabilities: [anthropic-web-search, anthropic-web-fetch, turing-web-crawler]}
  analyst:
    {title: Analyst, llmInstances: [gpt, gemini],
     nativeCapabilities: [openai-web-search, openai-code-interpreter]}
  help-desk:
    {title: Help desk, llmInstances: [claude], publishing: manual,
     systemPrompt: Answer questions about the ferry. Search the web for today's times.,
     nativeCapabilities: [anthropic-web-search]}
"""
DRAFT = """
version: 1
agents:
  help-desk:
    {title: Help desk, llmInstances: [claude], publishing: manual,
     systemPrompt: Answer questions about the ferry in one sentence. Check today's date first.,
     nativeCapabilities: [turing-date-time]}
"""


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


def configure() -> None:
    from turing.first_start import seed

    seed(demo=True, first=False)
    for text in (CONFIGURATION, DRAFT):
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(text)
            file.flush()
            call_command("apply", file.name, stdout=io.StringIO())


def make_up_usage() -> None:
    """A month of calls for the charts. No provider is called."""
    from agents.models import Agent
    from llm_instances.models import LlmInstance
    from llm_instances.usage.models import PlanRecord, UsageRecord

    chance, plan = random.Random(1), PlanRecord.objects.create(digest="none", verdicts=[])
    hosted = list(LlmInstance.objects.filter(slug__in=("claude", "gpt", "gemini")))
    agent = Agent.objects.get(slug="researcher")
    calls = []
    for hours in sorted((chance.triangular(0, 720, 0) for _ in range(4000)), reverse=True):
        instance, tokens = chance.choice(hosted), chance.randrange(500, 9000)
        calls.append(
            UsageRecord(
                created_at=timezone.now() - timedelta(hours=hours),
                source="chat",
                llm_instance_id=instance.pk,
                agent_id=agent.pk,
                plan=plan,
                vendor=instance.vendor,
                model=instance.model_name,
                status="error" if chance.random() < 0.01 else "ok",
                latency_ms=chance.randrange(600, 4000),
                input_tokens=tokens,
                cached_input_tokens=chance.choice((0, tokens // 2)),
                output_tokens=tokens // 8,
                cost_usd=f"{tokens * 5e-6:.6f}",
            )
        )
    UsageRecord.objects.bulk_create(calls)


def agent_ids() -> list[str]:
    from agents.models import Agent

    slugs = ("demo-agent", "researcher", "help-desk")
    return [str(Agent.objects.get(slug=slug).pk) for slug in slugs]


def photograph(page: Page, demo: str, researcher: str, help_desk: str) -> None:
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

    page.set_viewport_size({"width": 1280, "height": 930})
    page.goto(f"/capabilities?agent={researcher}")
    page.screenshot(path=IMAGES / "picker.png")

    page.set_viewport_size({"width": 1280, "height": 812})
    page.goto("/admin/", wait_until="networkidle")
    page.screenshot(path=IMAGES / "home.png")

    page.set_viewport_size({"width": 1280, "height": 1000})
    page.goto(reverse("admin:agents_agent_revision", args=[help_desk, 2]))
    page.screenshot(path=IMAGES / "revision.png")

    page.set_viewport_size({"width": 1920, "height": 740})
    page.goto(reverse("admin:llm_instances_matrix"))
    page.screenshot(path=IMAGES / "matrix.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        url = serve(folder)
        configure()
        make_up_usage()
        agents = agent_ids()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=url, viewport={"width": 1280, "height": 860})
            photograph(page, *agents)


if __name__ == "__main__":
    main()
