"""POST /api/agent/{id}/voice."""

import pytest

from tests.support.calls import KEY
from tests.support.chat import Talk
from tests.support.dialects import openai_responses
from tests.support.live import eventually, make_agent, make_instance
from tests.support.provider import Answer

VOICE = "openai-realtime-voice"
SECRET = Answer({"value": "ek_short", "expires_at": 1_800_000_000, "session": {"type": "realtime"}})


def speaker(provider, gates=(VOICE,), picks=(VOICE,), vendor="openai", **fields):
    return make_agent(make_instance(vendor, provider.url, gates), picks=picks, **fields)


def call(api, agent, **body):
    return api.post(f"/api/agent/{agent.pk}/voice", json=body)


@pytest.mark.parametrize(("vendor", "base"), [("openai", "/v1"), ("azure-openai", "/openai/v1")])
def test_it_mints_a_secret_and_says_that_the_audio_is_not_metered(api, provider, vendor, base):
    from openai.types.realtime.client_secret_create_params import ClientSecretCreateParams
    from pydantic import TypeAdapter

    provider.answer(SECRET)
    agent = speaker(provider, {VOICE: {"voice": "cedar"}}, vendor=vendor, system_prompt="Be brief.")

    response = call(api, agent, endUserId="ada")

    (seen,), reply = provider.requests, response.json()
    assert seen.path == f"{base}/realtime/client_secrets"
    TypeAdapter(ClientSecretCreateParams).validate_python(seen.json, extra="forbid", strict=True)
    session = seen.json["session"]
    assert (session["instructions"], session["audio"]["output"]) == (
        "Be brief.",
        {"voice": "cedar"},
    )
    assert (reply["clientSecret"], reply["expiresAt"]) == ("ek_short", "2027-01-15T08:00:00Z")
    assert (reply["url"], reply["degraded"]) == (f"{provider.url}{base}/realtime/calls", [])
    assert KEY not in response.text and response.headers["cache-control"] == "no-store"
    (row,) = api.get("/api/usage").json()["results"]
    assert (row["source"], row["model"], row["endUserId"]) == ("voice", "gpt-realtime-2.1", "ada")
    assert (row["costUsd"], row["finishReason"]) == (None, "not_metered")
    assert "does not meter" in row["capabilities"][0]["message"]


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ({"gates": ()}, "instance_gate_off"),
        ({"picks": ()}, "config_missing"),
        ({"redact": True}, "conflict"),
        ({"picks": None}, "turn_owned"),
        ({"vendor": "anthropic", "gates": ()}, "vendor_unsupported"),
        ({"picks": [VOICE, "turing-date-time"], "strict": True}, "turn_owned"),
    ],
)
def test_a_closed_gate_refuses_with_its_verdict(api, provider, setup, reason):
    response = call(api, speaker(provider, **setup))

    (verdict,) = response.json()["degraded"]
    assert (response.status_code, verdict["reason"], provider.requests) == (400, reason, [])
    assert verdict["fix"] in response.json()["detail"]


def test_what_a_call_cannot_carry_is_reported(api, provider):
    provider.answer(SECRET)
    picks, options = [VOICE, "turing-date-time"], {"moderation": True}
    agent = speaker(provider, picks=picks, request_options_json=options, max_output_tokens=99)

    lost = {verdict["key"] for verdict in call(api, agent).json()["degraded"]}

    assert lost == {"turing-date-time", "moderation", "max-output-tokens"}


def test_the_next_instance_takes_a_call_that_the_first_cannot(api, provider):
    first, second = (make_instance("openai", provider.url, [VOICE], title=t) for t in "ab")
    agent = make_agent(first, second, picks=[VOICE])
    refusal = Answer({"error": {"message": f"Wrong key {KEY}"}}, 401)
    provider.answer(refusal, SECRET, Answer({}))

    response = call(api, agent)

    assert response.json()["llmInstanceId"] == str(second.pk) and KEY not in response.text
    assert "Wrong key" in response.json()["fallbacks"][0]["detail"]
    assert call(api, agent, llmInstanceId=str(first.pk)).json()["code"] == "unreadable_reply"
    assert [r["status"] for r in api.get("/api/usage").json()["results"]] == [
        "error",
        "ok",
        "error",
    ]


def test_it_needs_the_chat_permission_and_a_bound_instance(api, provider, client_for, make_user):
    agent = speaker(provider)
    other = make_instance("openai", provider.url, [VOICE], title="other")

    assert call(client_for(make_user("nobody")), agent).status_code == 403
    assert "llmInstanceId" in call(api, agent, llmInstanceId=str(other.pk)).json()["errors"]
    assert provider.requests == []


def test_a_budget_in_dollars_refuses_calls_unless_it_allows_unpriced_ones(api, provider):
    from llm_instances.budgets.models import Budget, Scope

    provider.answer(SECRET)
    agent = speaker(provider)
    budget = Budget.objects.create(scope=Scope.INSTALL, max_usd=100)
    assert (call(api, agent).json()["code"], provider.requests) == ("price_unknown", [])

    budget.allow_unpriced = True
    budget.save()
    eventually(lambda: call(api, agent).is_success)


def test_in_a_text_chat_the_pick_is_quiet(api, provider):
    provider.answer(openai_responses.says("Hi", stream=False))

    reply = Talk(api, speaker(provider, strict=True)).say()

    assert (reply["text"], reply["degraded"]) == ("Hi", [])
