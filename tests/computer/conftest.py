import asyncio
import os
import shutil

import pytest

from agents.computer import screens
from turing.core import outbound


@pytest.fixture
def chromium():
    program = os.environ.get("TURING_TEST_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not on PATH, and TURING_TEST_CHROMIUM is not set")
    return program


@pytest.fixture
def site(servers, settings, chromium, monkeypatch):
    """A web site that the Playwright driver may reach. Naming any other host fails the test."""
    site, strays, guard = servers(), [], outbound.public_addresses

    async def loopback_only(host, port):
        if host not in ("127.0.0.1", "localhost"):
            strays.append(host)
            raise outbound.OutboundError("Tests stay on loopback.")
        return await guard(host, port)

    monkeypatch.setattr(outbound, "public_addresses", loopback_only)
    settings.COMPUTER_DRIVER, settings.CHROMIUM = "playwright", chromium
    settings.ALLOWED_PRIVATE_HOSTS = [f"127.0.0.1:{site.port}"]
    yield site
    assert not strays, set(strays)


@pytest.fixture(autouse=True)
def close_screens():
    """The live server outlasts a test, and its screens must not."""
    yield
    for loop in list(screens._open):
        if loop.is_running():
            asyncio.run_coroutine_threadsafe(screens.close(), loop).result(30)
