import pytest

from tests.support.chat import dialect, instance_on
from tests.support.live import make_agent


@pytest.fixture
def agent(live, provider):
    provider.default = lambda request: dialect("anthropic").says(
        "Refunds take a fortnight.", stream=bool(request.json.get("stream"))
    )
    return make_agent(instance_on("anthropic", provider), review=True)


@pytest.fixture
def chatter(client_for, make_user):
    return client_for(make_user("chat user"))


@pytest.fixture
def reviewer(client_for, make_user):
    """A client whose `finds(**filters)` gives the ids of the conversations found."""
    client = client_for(user := make_user("reviewer"))

    def finds(**filters):
        found = client.get("/api/review", params=filters).raise_for_status().json()
        return [each["id"] for each in found["results"]]

    client.user, client.finds = user, finds
    return client
