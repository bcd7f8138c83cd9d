from datetime import date
from decimal import Decimal

import pytest
from django.utils import timezone

from llm_instances.billing.comparison import compare
from llm_instances.billing.periods import period, today
from llm_instances.models import LlmInstance
from llm_instances.usage.tallies import keeping
from tests.billing.vendor import imported

DAY, NOON = "2026-03-02", "2026-03-02 12:00"
MARCH = period(date(2026, 3, 1), date(2026, 3, 31))


@pytest.fixture
def account(account_at):
    return account_at("openai")


def findings(account):
    imported(account)
    days = compare(account, MARCH).days
    return {line.model: (line.finding, line.outside_usd) for day in days for line in day.lines}


def test_each_model_gets_its_own_finding(account, vendor, spend):
    for model in ("same-2026-01-01", "shared", "foreign", "unpriced", "discounted", "late"):
        vendor.openai(DAY, model, 1000, 10)
    spend(account, NOON, "same", 1000, 10)
    spend(account, NOON, "shared", 400, 4)
    spend(account, NOON, "foreign", 1000, 10, llm_instance_id="of another account")
    spend(account, NOON, "unpriced", 500, 5)
    spend(account, NOON, "unpriced", 500, None)
    spend(account, NOON, "discounted", 1000, 8)
    spend(account, NOON, "late", 2000, 20)
    spend(account, NOON, "refused", 0, 0)
    assert findings(account) == {
        "same": ("matches", 0),
        "shared": ("outside", 6),
        "foreign": ("outside", 10),
        "unpriced": ("price_unknown", None),
        "discounted": ("price_differs", 0),
        "late": ("ledger_higher", 0),
    }
    found = compare(account, MARCH)
    assert tuple(vars(found.totals).values()) == (60, 47, 16, 10, 1)
    assert found.days_not_imported == 28


@pytest.mark.parametrize(
    ("calls", "fee"), [({}, ("outside", 3)), ({"code_execution": 1}, ("unattributed", None))]
)
def test_a_fee_is_outside_only_if_turing_used_no_tool_that_day(account, vendor, spend, calls, fee):
    vendor.openai_fee(DAY, "containers", 3)
    vendor.openai(DAY, "gpt-5", 10, 1)
    spend(account, NOON, "gpt-5", 10, 1, native_calls=calls)
    assert findings(account)["containers"] == fee


def test_a_model_billed_under_another_name_is_not_outside_spend(account, vendor, spend):
    vendor.openai(DAY, "ft:gpt-5:us", 100, 0)
    vendor.openai_fee(DAY, "ft-gpt-5, input", 3)
    spend(account, NOON, "ft:gpt-5:us", 100, 3)
    assert findings(account)["ft-gpt-5"] == ("unattributed", None)


def test_days_are_utc_whatever_the_servers_zone(account, vendor, spend):
    vendor.openai(DAY, "gpt-5", 200, 2)
    for time in ("00:00", "23:59:59"):
        spend(account, f"{DAY} {time}", "gpt-5", 100, 1)
    with timezone.override("Pacific/Auckland"):
        assert findings(account) == {"gpt-5": ("matches", 0)}


def test_a_deleted_instances_calls_are_still_turings(account, vendor, spend):
    vendor.openai(DAY, "gpt-5", 100, 1)
    spend(account, NOON, "gpt-5", 100, 1)
    LlmInstance.objects.all().delete()
    account.full_clean(exclude=["job"])
    assert findings(account) == {"gpt-5": ("matches", 0)}


def test_stored_sums_and_late_calls_add_up_to_the_ledger(account, vendor, spend, monkeypatch):
    monkeypatch.setattr(keeping, "CALLS_A_STEP", 1)
    vendor.openai(DAY, "gpt-5", 1000, 10)
    spend(account, NOON, "gpt-5", 100, 1)
    spend(account, NOON, "gpt-5", 200, 2)
    spend(account, NOON, "gpt-5", 500, 5, llm_instance_id="of another account")
    spend(account, "2026-03-03 00:00", "gpt-5", 500, 5)
    while keeping.advance(keeping.last_call()):
        pass
    spend(account, NOON, "gpt-5", 400, 4)
    imported(account)
    [line] = next(day for day in compare(account, MARCH).days if str(day.day) == DAY).lines
    assert (line.ledger.tokens, line.ledger.cost_usd, line.outside_usd) == (700, 7, 3)


def test_calls_after_the_import_hide_no_outside_spend(
    account, vendor, spend, django_assert_num_queries
):
    vendor.openai(today(), "gpt-5", 100, 1.5)
    imported(account, today(), today())
    spend(account, timezone.now(), "gpt-5", 100, 1.5)
    with django_assert_num_queries(6):
        [day] = compare(account, period()).days
    assert day.is_partial and day.totals.outside_usd == Decimal("1.5")
