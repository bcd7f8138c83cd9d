import gc

import pytest
from django.contrib import admin
from hypothesis import HealthCheck, settings

from llm_instances import transport
from tests.support.provider import Provider

pytest_plugins = [
    "tests.support.browser",
    "tests.support.ci",
    "tests.support.database",
    "tests.support.live",
    "tests.support.model_servers",
    "tests.support.openid",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection():
    """Some tests are generated from the admin's registry."""
    admin.autodiscover()


def pytest_collection_finish():
    """What is loaded by now stays, so the garbage collector need not look at it again."""
    gc.freeze()


@pytest.fixture
def servers():
    """Starts as many mock servers as a test needs."""
    started = []

    def start():
        started.append(Provider())
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def provider(servers):
    return servers()


@pytest.fixture
async def upstream(provider):
    """The mock provider, for tests that make model calls on their own event loop."""
    yield provider
    await transport.close()
