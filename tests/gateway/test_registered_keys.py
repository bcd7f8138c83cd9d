"""Keys whose values were made by another gateway."""

from hashlib import sha256

import pytest

from tests.manifest.conftest import apply, refusal, turing  # noqa: F401
from tests.support.gateway import Gateway
from tests.support.live import make_instance
from turing.core.models import AuditEntry
from turing.gateway.models import Key

KEYS, OLD = "/api/gateway/key", "sk-Zk3v9Qw1LmN8pR5tYb2XcA"


def hashed(value):
    return f"sha256:{sha256(value.encode()).hexdigest()}"


def works(live, value):
    return Gateway(live, None, value).post("/embeddings", {}).status_code != 401


@pytest.mark.parametrize("given", [f" {OLD}\n", hashed(OLD)])
def test_a_value_or_its_hash_is_registered_once(api, live, given):
    made = api.post(KEYS, json={"title": "App", "service": True, "key": given})
    assert (made.json()["key"], works(live, OLD), works(live, hashed(OLD))) == (None, True, False)
    assert OLD[:8] not in made.text + str(AuditEntry.objects.values())
    assert "has this value" in api.post(KEYS, json={"title": "Again", "key": OLD}).text
    api.patch(f"{KEYS}/{made.json()['id']}", json={"key": OLD[::-1]}).raise_for_status()
    assert (works(live, OLD), works(live, OLD[::-1])) == (False, True)


def test_a_weak_value_never_works(api, live):
    token = api.headers["authorization"].removeprefix("Bearer ")
    for value in ("sk-1234", "a" * 40, f"{OLD} x", f"{OLD}é", hashed(OLD)[:-1], token):
        assert api.post(KEYS, json={"title": "A", "key": value}).json()["errors"].keys() == {"key"}
    api.post(KEYS, json={"title": "A", "key": hashed("sk-1234")}).raise_for_status()
    assert not works(live, "sk-1234")


def test_only_an_operator_may_and_not_on_a_persons_key(api, client_for, make_user):
    developer = client_for(make_user("developer"))
    assert "Only an operator" in developer.post(KEYS, json={"title": "A", "key": OLD}).text
    own = f"{KEYS}/{developer.post(KEYS, json={'title': 'A'}).json()['id']}"
    assert [each.patch(own, json={"key": OLD}).status_code for each in (developer, api)] == [
        400
    ] * 2


def test_the_admin_registers_one(client, make_user, live):
    client.force_login(make_user("operator"))
    form = {"title": "App", "enabled": "on", "budget_period": "month", "value": OLD}
    page = client.post("/admin/gateway/key/add/", form, follow=True).text
    assert "existing value works" in page and OLD not in page and works(live, OLD)


def test_a_file_registers_service_keys(apply, refusal, turing, monkeypatch, live):  # noqa: F811
    make_instance(slug="claude")
    by_hand = Key(title="By hand")
    by_hand.mint()
    models = "    models: [claude]\n"
    file = f"version: 1\nkeys:\n  app:\n    title: App\n    key: ${{OLD}}\n{models}"
    assert "OLD is not set" in refusal(file)
    monkeypatch.setenv("OLD", OLD)
    printed = apply(f"{file}    budgetUsd: 1.5\n", "--prune") + (exported := turing("export"))
    key = Key.objects.exclude(pk=by_hand.pk).get()
    assert (key.is_service, key.budget_usd, works(live, OLD)) == (True, 1.5, True)
    assert OLD not in printed and key.digest not in printed and "By hand" not in printed
    assert "Nothing to change" in apply(exported)
    apply(file.replace(models, ""))
    key = Key.objects.get(slug="app")
    assert (key.all_models, key.budget_usd, works(live, OLD)) == (False, None, True)
    monkeypatch.setenv("OLD", OLD[::-1])
    assert "key: changed" in apply(file)
    assert (works(live, OLD), Key.objects.count()) == (False, 2)
