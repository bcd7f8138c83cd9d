import pytest

from tests.support.tool_services import talk_with, will_call


@pytest.fixture
def server(servers):
    """The service's side."""
    return servers()


@pytest.fixture
def use(api, provider):
    """Has the model call a tool, and gives the call as the client sees it."""

    def use(key, name, arguments, config=None, **agent):
        will_call(provider, name, arguments)
        return talk_with(api, provider, key, config, **agent).say()["toolCalls"][0]

    return use
