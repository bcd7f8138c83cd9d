from datetime import timedelta

import pytest
from django.utils import timezone

from llm_instances.budgets.models import Account, Budget
from llm_instances.models import InstanceCapability
from tests.operator_pages.ledger import record
from tests.support import services
from tests.support.chat import Talk, dialect
from tests.support.live import make_agent, make_instance
from tests.support.provider import Answer
from turing.core.masking import MASK
from turing.dashboard import survey, to_fix

SEARCH = "anthropic-web-search"


def findings(client, group):
    groups = client.get("/admin/home/to-fix/").context["groups"]
    return {f.name: f for found in groups if found["id"] == group for f in found["page"]}


def test_a_healthy_install_has_nothing_to_fix(operator):
    make_agent(make_instance(gates=[SEARCH]), picks=[SEARCH])
    assert "Nothing." in operator.get("/admin/home/to-fix/").text


def test_a_pick_that_fires_on_no_instance_is_listed_until_it_is_fixed(operator):
    closed, opened = make_instance(), make_instance(gates=[SEARCH])
    make_agent(closed, title="never", picks=[SEARCH])
    make_agent(closed, opened, title="sometimes", picks=[SEARCH])
    [(name, finding)] = findings(operator, "unmet").items()
    assert name == "never" and str(closed.pk) in finding.action_url
    InstanceCapability.put(closed, SEARCH, True)
    assert findings(operator, "unmet") == {}


def test_only_the_agents_that_a_change_reaches_are_checked_again(operator, monkeypatch):
    one, other = make_instance(gates=[SEARCH]), make_instance(gates=[SEARCH])
    first, second = (make_agent(i, title=t, picks=[SEARCH]) for i, t in ((one, "a"), (other, "b")))
    assert findings(operator, "unmet") == {}
    checked, summary = [], survey._summarise
    monkeypatch.setattr(survey, "_summarise", lambda b: checked.append(b.agent.title) or summary(b))

    InstanceCapability.put(one, SEARCH, False)
    assert list(findings(operator, "unmet")) == ["a"] == checked
    second.bind([one])
    assert list(findings(operator, "unmet")) == ["a", "b"] == checked
    first.native_capabilities = []
    first.save(update_fields=["native_capabilities"])
    assert list(findings(operator, "unmet")) == ["b"]
    second.delete()
    assert findings(operator, "unmet") == {} and checked == ["a", "b", "a"]


def test_nothing_is_called_unused_until_every_agent_is_checked(operator, monkeypatch):
    monkeypatch.setattr(survey, "AGENTS_PER_STEP", 1)
    instance = make_instance(gates=[SEARCH])
    make_agent(instance, title="a")
    make_agent(instance, title="b", picks=[SEARCH])
    unfinished = operator.get("/admin/home/to-fix/")
    assert "1 to go" in unfinished.text and not unfinished.context["groups"]
    assert "Nothing." in operator.get("/admin/home/to-fix/").text


def test_a_gate_is_unused_if_neither_an_agent_nor_a_client_uses_it(operator):
    legacy, client, probed = (make_instance(title=t, gates=[SEARCH]) for t in ("a", "b", "idle"))
    make_agent(legacy, picks=None)
    record(client.pk, sent=[SEARCH], key_id="key")
    record(probed.pk, sent=[SEARCH], source="probe")
    assert list(findings(operator, "idle")) == ["idle"]


def test_a_failing_instance_leads_to_its_errors_until_its_next_success(operator):
    for title, errors, fine in (("down", 1, 0), ("shaky", 3, 5), ("unlucky", 2, 2), ("ok", 3, 13)):
        instance = make_instance(title=title)
        for _ in range(fine):
            record(instance.pk)
        for _ in range(errors):
            record(instance.pk, status="error", cause="outage", error="Overloaded")
    failing = findings(operator, "failing")
    assert list(failing) == ["down", "shaky"] and failing["shaky"].error == "Overloaded"
    assert len(operator.get(failing["shaky"].action_url).context["cl"].result_list) == 3
    record(failing["shaky"].key.removeprefix("failing:"))
    assert list(findings(operator, "failing")) == ["down"]


@pytest.mark.parametrize("door", ["chat", "gateway"])
@pytest.mark.parametrize(
    ("status", "said", "problem"),
    [
        (401, "invalid x-api-key", "its credential"),
        (400, "Your credit balance is too low", "credit"),
    ],
)
def test_one_refusal_lists_an_instance_until_its_next_success(
    client, api, gateway, make_user, provider, door, status, said, problem
):
    instance = make_instance(url=provider.url)
    agent = make_agent(instance)
    body = {
        "model": instance.slug,
        "max_tokens": 9,
        "messages": [{"role": "user", "content": "Hi"}],
    }

    def call(answer):
        provider.default = answer
        if door == "chat":
            Talk(api, agent).say()
        else:
            api.post("/v1/messages", json=body, headers={"x-api-key": gateway.secret})

    for _ in range(115):
        record(instance.pk)
    call(Answer({"error": {"message": said}}, status))
    call(Answer({"error": {"message": "Overloaded"}}, 529))
    [finding] = to_fix.findings()
    assert finding.key == f"failing:{instance.pk}" and problem in finding.problem
    assert finding.action_url == instance.get_absolute_url()
    for role, may_read in (("operator", True), ("viewer", False)):
        client.force_login(make_user(role, f"another {role}"))
        text = client.get("/admin/home/to-fix/").text
        assert finding.problem in text and (said in text) == may_read
    call(dialect("anthropic").says("Hi", stream=False))
    assert to_fix.findings() == []


def test_only_a_test_of_the_saved_settings_counts(live, operator, provider):
    instance = make_instance(url=provider.url)
    form = {"instance": instance.pk, "title": "anthropic", "vendor": "anthropic", "api_key": MASK}
    form |= {"url": provider.url, "model_name": instance.model_name, "enabled": "on"}
    form |= {"timeout_seconds": instance.timeout_seconds, "max_retries": 0}

    def listed_after(answer, **typed):
        provider.default, before = answer, len(provider.requests)
        operator.post("/admin/llm_instances/llminstance/draft/test/", form | typed)
        assert len(provider.requests) == before + 1
        return bool(findings(operator, "failing"))

    refused, fine = Answer({"error": "No"}, 401), dialect("anthropic").says("OK", stream=False)
    assert not listed_after(refused, api_key="sk-ant-draft")
    assert listed_after(refused)
    assert listed_after(fine, api_key="sk-ant-draft")
    assert not listed_after(fine)


def test_an_agent_without_an_enabled_instance_is_listed_under_one_key(db, provider, monkeypatch):
    monkeypatch.setattr(survey, "AGENTS_PER_STEP", 1)
    off = make_instance(url=provider.url, enabled=False)
    make_agent(off, make_instance(url=provider.url), title="a")
    stranded = make_agent(off, title="b")
    assert [(f.key, f.name) for f in to_fix.findings()] == [(f"stranded:{stranded.pk}", "b")]
    off.enabled = True
    off.save()
    assert to_fix.findings() == []


def test_models_are_listed_from_90_days_before_they_retire(operator):
    for days in (91, 90, -1):
        day = str(timezone.localdate() + timedelta(days))
        make_instance(title=str(days), model_rules_json={"retiresOn": day})
    make_instance(title="vague", model_rules_json={"retiresOn": "soon"})
    assert list(findings(operator, "retiring")) == ["-1", "90"]


def test_a_model_that_the_price_list_deprecates_is_listed(operator):
    make_instance("kimi", title="old", model_name="kimi-k2-0711-preview")
    make_instance("kimi", title="new")
    assert list(findings(operator, "retiring")) == ["old"]


def test_an_azure_deployment_of_unknown_type_is_listed(operator):
    for title, options in (("unknown", {}), ("said", {"deploymentType": "global"})):
        make_instance(
            "azure-openai", "http://127.0.0.1:9", title=title, provider_options_json=options
        )
    assert list(findings(operator, "assumed")) == ["unknown"]


def test_a_budget_is_listed_from_its_warning_to_those_who_may_see_it(operator, author):
    later = timezone.now() + timedelta(hours=1)
    for period, usd in (("day", 8), ("week", "7.99"), ("minute", 10)):
        budget = Budget.objects.create(period=period, max_usd=10)
        Account.objects.create(budget=budget, usd=usd, resets_at=later)
    [(name, finding)] = findings(operator, "budgets").items()
    assert "per day" in name and finding.problem.startswith("80%")
    assert findings(author, "budgets") == {}


def test_redis_is_listed_while_it_is_down_and_the_server_stays_ready(operator, settings):
    port = services.free_port()
    settings.REDIS_URL = f"redis://127.0.0.1:{port}"
    with services.redis(port):
        assert not findings(operator, "install")
    assert "jobs wait" in findings(operator, "install")["Redis"].problem
    assert operator.get("/readyz").status_code == 200
