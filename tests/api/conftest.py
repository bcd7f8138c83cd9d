import pytest
from rest_framework.test import APIClient

from tests.support.live import make_agent, make_instance
from turing.core.models import Token


class Caller(APIClient):
    default_format = "json"


@pytest.fixture
def caller(make_user):
    """`caller("author")` sends the token of a new user with that role."""

    def make(role, name=""):
        client = Caller()
        client.user = make_user(role, name)
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {Token(user=client.user).mint()}")
        return client

    return make


@pytest.fixture
def operator(caller):
    return caller("operator")


@pytest.fixture
def author(caller):
    return caller("author")


@pytest.fixture
def instance(db):
    return make_instance("anthropic")


@pytest.fixture
def agent(instance):
    return make_agent(instance)
