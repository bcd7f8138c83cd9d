"""No REST call ignores a query parameter. The cases come from the URL configuration."""

import re

import pytest
from drf_spectacular.generators import SchemaGenerator

from tests.support.chat import talk_on
from turing.api_urls import router

NOBODY = "00000000-0000-0000-0000-000000000000"
# Any text is a fair question for these, and the answer may be that nothing matches.
FREE_TEXT = {
    *("slug", "title", "name", "path", "mediaType", "model", "modelName", "endUserId", "subject"),
    *("username", "email", "role"),
    *("review q", "review tool", "review error", "review dropped"),
    # Records outlive the packages and the things that they name.
    *(
        "usage vendor",
        "route",
        "tag",
        "usage source",
        "job kind",
        "audit kind",
        "actor",
        "objectId",
    ),
}


def operations():
    for pattern in router.urls:
        path = re.sub(r"\(\?P<\w+>[^)]*\)", NOBODY, str(pattern.pattern)).strip("^$?/")
        for method in pattern.callback.actions.keys() - {"head"}:
            yield method, f"/api/{path}"


@pytest.fixture
def admin(caller):
    return caller("admin")


def test_every_operation_refuses_an_unknown_parameter(admin):
    for method, path in operations():
        response = getattr(admin, method)(f"{path}?team=nope")
        assert response.status_code == 400, (method, path)
        assert list(response.json()["errors"]) == ["team"], (method, path)


def test_every_documented_parameter_is_known_and_refuses_a_bad_value(admin):
    for path, described in SchemaGenerator().get_schema(public=True)["paths"].items():
        url = re.sub(r"{\w+}", NOBODY, path)
        for parameter in described.get("get", {}).get("parameters", ()):
            if parameter["in"] != "query":
                continue
            name = parameter["name"]
            for query, cause in ((f"{name}=", "It is empty"), (f"{name}=1&{name}=2", "only once")):
                assert cause in admin.get(f"{url}?{query}").json()["errors"][name][0], path
            response = admin.get(f"{url}?{name}=nope")
            if response.status_code == 200 and "json" in response["content-type"]:
                body = response.json()
                assert not (body["results"] if isinstance(body, dict) else body), (path, name)
            if response.status_code not in (400, 404):
                assert FREE_TEXT & {name, f"{path.split('/')[2]} {name}"}, (path, name)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("usage?team=nope", "Did you mean teamId?"),
        ("conversation?since=2026-01-01", "This takes "),
        ("usage?agent_id=1", "Did you mean agentId?"),
        ("llm?pageSize=0", "greater than or equal to 1"),
        ("llm?page=-1", "Expected a number"),
        ("llm/vendor?page=2", "This takes none."),
    ],
)
def test_the_refusal_says_what_is_taken(admin, query, said):
    response = admin.get(f"/api/{query}")
    assert (response.status_code, said in response.json()["detail"]) == (400, True)


def test_a_chat_refuses_a_parameter(api, provider):
    talk = talk_on(api, "anthropic", provider)
    response = api.post(f"{talk.url}?stream=true", json={"message": "Hi"})
    assert list(response.json()["errors"]) == ["stream"]
    assert provider.requests == []
