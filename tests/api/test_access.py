from django.test import Client

from tests.api.conftest import Caller


def test_a_refusal_names_the_missing_permission(author):
    assert "llm_instances.add_llminstance" in author.post("/api/llm", {}).json()["detail"]


def test_a_bad_token_and_an_inactive_user_are_asked_to_log_in(author):
    author.user.is_active = False
    author.user.save()
    for reply in (
        author.get("/api/agent"),
        Client(headers={"authorization": "Bearer nonsense"}).get("/api/agent"),
    ):
        assert (reply.status_code, reply["www-authenticate"]) == (401, "Bearer")


def test_a_session_needs_csrf_to_write(make_user):
    browser = Caller(enforce_csrf_checks=True)
    browser.force_login(make_user("author"))
    assert browser.get("/api/agent").status_code == 200

    refused = browser.post("/api/token", {})
    assert refused.status_code == 403
    assert "CSRF" in refused.json()["detail"]

    browser.cookies["csrftoken"] = "a" * 32
    assert browser.post("/api/token", {}, HTTP_X_CSRFTOKEN="a" * 32).status_code == 201
