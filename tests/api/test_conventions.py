import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.api.rows import make_call, make_conversation, make_file, make_tool
from tests.support.live import make_agent, make_instance
from turing.core.models import Token

READ_ONLY = {"createdAt", "updatedAt", "endpointUrl", "pluginType"}


def problem(reply, status):
    assert reply.status_code == status, reply.text
    assert reply["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()


def send(client, body, content_type="application/json", path="/api/custom-tool"):
    return client.generic("POST", path, body, content_type)


@pytest.mark.parametrize("path", ["/api/", "/api/nothing", "/api/llm/x", "/api/usage/" + "9" * 30])
def test_what_is_not_there_is_a_404_problem(operator, path):
    assert problem(operator.get(path), 404)["code"] == "not_found"


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("POST", "/api/usage", "GET, HEAD"),
        ("DELETE", "/api/llm", "GET, HEAD, POST"),
        ("OPTIONS", "/api/llm/vendor", "GET, HEAD"),
        ("GET", "/api/agent/x/chat", "POST"),
    ],
)
def test_a_wrong_method_is_told_the_right_ones(operator, method, path, allowed):
    reply = operator.generic(method, path)
    problem(reply, 405)
    assert reply["allow"] == allowed


def test_a_wrong_content_type_is_told_the_right_one(operator):
    reply = send(operator, "name=x", "application/x-www-form-urlencoded")
    assert "application/json" in problem(reply, 415)["detail"]
    assert "multipart" in problem(send(operator, "{}", path="/api/file"), 415)["detail"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not valid JSON"),
        (b'{"name": NaN}', "not valid JSON"),
        (b'{"name": "\xff"}', "not valid JSON"),
        (b'{"name": "\\ud800"}', "not valid JSON"),
        (b"[]", "must be a JSON object"),
        (b"null", "must be a JSON object"),
        (b'{"a":' * 70 + b"1" + b"}" * 70, "64 levels"),
        (b"[" * 100_000, "64 levels"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_an_unreadable_body_names_the_cause(operator, body, cause):
    assert cause in problem(send(operator, body), 400)["detail"]


def test_the_deepest_schema_allowed_is_saved(operator):
    schema = {}
    for _ in range(62):
        schema = {"items": schema}
    body = {"name": "deep", "url": "http://127.0.0.1:9", "parametersJson": schema}
    assert send(operator, json.dumps(body)).status_code == 201


def test_a_body_over_the_limit_is_refused(operator, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    assert "1 MB" in problem(send(operator, b" " * 2**20 + b"{}"), 413)["detail"]


def test_an_unknown_field_is_named_with_its_likely_spelling(operator, instance):
    reply = operator.patch(f"/api/llm/{instance.pk}", {"model_name": "x", "colour": "red"})
    errors = problem(reply, 400)["errors"]
    assert errors.keys() == {"model_name", "colour"}
    assert "modelName" in errors["model_name"][0]


@pytest.mark.parametrize(
    "value",
    [None, True, -1, 10**30, 1e300, "", "\0", "x" * 5000, [], [[]], {}, {"\0": [None]}],
    ids=lambda value: repr(value)[:12],
)
def test_no_value_in_any_field_is_a_server_error(operator, instance, agent, value):
    for path in (
        f"/api/llm/{instance.pk}",
        f"/api/agent/{agent.pk}",
        f"/api/custom-tool/{make_tool().pk}",
    ):
        for name in {*operator.get(path).json(), "apiKey", "authToken"} - READ_ONLY:
            reply = operator.patch(path, {name: value})
            assert reply.status_code in (200, 400), (path, name)
            assert reply.status_code == 200 or name in reply.json()["errors"], reply.text


def test_a_path_works_with_a_trailing_slash_and_any_accept_header(operator, instance):
    for path in ("/api/llm", f"/api/llm/{instance.pk}/capability", "/api/capability/matrix"):
        assert operator.get(f"{path}/", HTTP_ACCEPT="text/html").json() == operator.get(path).json()


def test_pages_follow_one_another(operator):
    for name in "abc":
        make_tool(name)
    first = operator.get("/api/custom-tool?pageSize=2").json()
    second = operator.get(first["next"]).json()
    assert (first["count"], first["previous"], second["next"]) == (3, None, None)
    assert [tool["name"] for tool in first["results"] + second["results"]] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("llm?enabled=maybe", "enabled"),
        ("usage?agent_id=x", "agent_id"),
        ("usage?since=yesterday", "since"),
        ("conversation?agentId=x", "agentId"),
        ("capability/registry?kind=toy", "kind"),
    ],
)
def test_a_bad_filter_is_refused_and_not_ignored(operator, query, field):
    assert field in problem(operator.get(f"/api/{query}"), 400)["errors"]


@pytest.mark.parametrize(
    "name",
    ["llm", "capability/matrix", "agent", "custom-tool", "conversation", "file", "usage", "token"],
)
def test_a_list_makes_no_more_queries_for_more_rows(operator, name):
    def queries_after_adding(numbers):
        for number in numbers:
            instance = make_instance(gates=["anthropic-web-search"])
            make_conversation(make_agent(instance, tools=[make_tool()]), operator.user)
            make_file(operator.user)
            make_call(f"plan-{number}")
            Token(user=operator.user).mint()
        with CaptureQueriesContext(connection) as queries:
            assert operator.get(f"/api/{name}").status_code == 200
        return len(queries)

    assert queries_after_adding([0]) == queries_after_adding([1, 2, 3])


def test_a_chunked_body_is_read_and_is_limited_too(api, settings):
    def post(*chunks):
        return api.post(
            "/api/token", content=iter(chunks), headers={"content-type": "application/json"}
        )

    assert post(b'{"title":', b'"laptop"}').json()["title"] == "laptop"
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    assert post(b" " * 2**20, b"{}").status_code == 413
