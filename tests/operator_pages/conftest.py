import pytest


@pytest.fixture
def operator(client, make_user):
    """Django's test client, logged in as an operator."""
    client.force_login(make_user("operator"))
    return client


@pytest.fixture
def author(make_user):
    from django.test import Client

    client = Client()
    client.force_login(make_user("author"))
    return client
