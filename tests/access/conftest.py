import pytest
from django.test import Client

from tests.api.conftest import agent, author, caller, instance, operator  # noqa: F401


@pytest.fixture
def browser_of(make_user):
    """`browser_of("author")` is logged in as a new user with that role."""

    def make(role, name=""):
        client = Client()
        client.user = make_user(role, name)
        client.force_login(client.user)
        return client

    return make
