"""The whole product on a loopback port, with its users. Loaded as a pytest plugin."""

import asyncio
import json
import threading
import time

import httpx
import pytest
import uvicorn

from tests.support.calls import KEY

PASSWORD = "correct horse battery"
LAST_CALLS_SECONDS = 3


@pytest.fixture(scope="session")
def _server(django_db_setup):
    from turing.asgi import application
    from turing.server import HttpProtocol, listen

    listener = listen("127.0.0.1", 0)
    config = uvicorn.Config(
        application, loop="uvloop", http=HttpProtocol, log_config=None, access_log=False
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        assert thread.is_alive()
        time.sleep(0.01)
    server.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    yield server
    server.should_exit = True
    thread.join(10)


@pytest.fixture
def live(_server, transactional_db):
    """The server's URL."""
    from turing.core import config_cache

    config_cache.clear()
    yield _server.url
    # A call whose client has left is recorded later, which must not be in the next test.
    asyncio.run_coroutine_threadsafe(_settle(_server), _server.servers[0].get_loop()).result()


async def _settle(server):
    from turing.core import db

    if server.server_state.tasks:
        await asyncio.wait(server.server_state.tasks, timeout=LAST_CALLS_SECONDS)
    await db.drain()


@pytest.fixture
def make_user(db):
    """`make_user("author")` has that role; `make_user("admin")` is a superuser."""
    from django.contrib.auth.models import Group, User

    def make(role, name=""):
        user = User.objects.create_user(
            name or role, password=PASSWORD, is_staff=True, is_superuser=role == "admin"
        )
        user.groups.set(Group.objects.filter(name=role))
        return user

    return make


@pytest.fixture
def client_for(live):
    """An HTTP client that carries a user's token."""
    from turing.core.models import Token

    clients = []

    def make(user):
        headers = {"authorization": f"Bearer {Token(user=user).mint()}"}
        clients.append(httpx.Client(base_url=live, headers=headers, timeout=60, verify=False))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def api(client_for, make_user):
    return client_for(make_user("operator"))


def make_instance(vendor="anthropic", url="", gates=(), **fields):
    """`gates` is a list of keys to open, or a dict of key to config."""
    from llm_instances.models import InstanceCapability, LlmInstance
    from llm_instances.vendors import vendors

    model = vendors()[vendor].default_model or "some-model"
    defaults = {"title": vendor, "model_name": model, "api_key": KEY, "max_retries": 0}
    instance = LlmInstance(vendor=vendor, url=url, **defaults | fields)
    instance.full_clean()
    instance.save()
    for key in gates:
        InstanceCapability.put(instance, key, True, gates[key] if isinstance(gates, dict) else None)
    return instance


def make_agent(*instances, picks=(), tools=(), **fields):
    from agents.models import Agent
    from agents.revisions.recording import draft_of

    picks = None if picks is None else list(picks)
    agent = Agent(native_capabilities=picks, **{"title": "Helper"} | fields)
    agent.full_clean()
    agent.save()
    agent.custom_tools.set(tools)
    agent.bind(instances)
    if agent.approval_team_id:
        agent.deciding_team = draft_of(agent.pk).agent.deciding_team
    return agent


def events(response):
    """The JSON events of a server-sent stream, as they arrive."""
    pending = b""
    for chunk in response.iter_bytes():
        *frames, pending = (pending + chunk).split(b"\n\n")
        for frame in frames:
            if not frame.startswith(b":"):
                name, data = frame.split(b"\n")
                event = json.loads(data.removeprefix(b"data: "))
                assert name.decode() == f"event: {event['type']}"
                yield event


def eventually(check):
    """The first true value of `check`, which is asked again until a deadline."""
    deadline = time.monotonic() + 20
    while not (value := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def log_in(page, user):
    page.goto("/admin/login/?next=/admin/")
    page.fill("[name=username]", user.username)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.wait_for_url("**/admin/")


@pytest.fixture
def gateway(live):
    """A gateway key that may use every instance and route."""
    from tests.support.gateway import Gateway

    return Gateway.open(live)
