"""A long ledger costs a budget nothing, and a short one loses it nothing."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from llm_instances.budgets import accounts
from llm_instances.budgets.models import Account, Budget, EarlierUse, Subject
from llm_instances.usage.models import UsageRecord
from llm_instances.usage.tallies import reading
from llm_instances.usage.tallies.counting import Dimension
from turing.core.jobs import enqueue
from turing.core.jobs.runner import claim, perform
from turing.erasure import erase

NOW = datetime(2028, 6, 20, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _in_june(monkeypatch, transactional_db):
    monkeypatch.setattr(timezone, "now", lambda: NOW)


def calls(count, days_ago):
    fields = {"end_user_id": "ada", "latency_ms": 1, "input_tokens": 2, "output_tokens": 1}
    when = NOW - timedelta(days=days_ago)
    rows = [UsageRecord(created_at=when, cost_usd="0.25", **fields) for _ in range(count)]
    UsageRecord.objects.bulk_create(rows)


def run(kind):
    job = enqueue(kind)
    perform(claim(job.pk))
    job.refresh_from_db()
    return job.result


def test_a_new_period_reads_no_row_from_before_it():
    calls(3, 5)
    calls(2, 0)
    first_today = UsageRecord.objects.order_by("pk")[3].pk
    read = {}
    for period in ("minute", "day"):
        budget = Budget.objects.create(scope="end_user", period=period, max_requests=9)
        with CaptureQueriesContext(connection) as queries:
            accounts._balances([(budget, Subject("ada"))], NOW)
        read[period] = [q["sql"] for q in queries if "usage_usagerecord" in q["sql"]]
    assert read["minute"] == []
    assert f'"id" >= {first_today}' in read["day"][-1]
    assert Account.objects.get(budget=budget).requests == 2


def test_retention_keeps_the_sums(settings):
    for days_ago in (400, 60, 8, 1):
        calls(2, days_ago)
    assert run("usage.retention") == {"rows": 0}
    settings.USAGE_RETENTION_DAYS = 7
    assert run("usage.retention") == {"rows": 0}, "nothing goes before it is tallied"
    run("usage.tally")
    before = [reading.totals(each, "start", *each.labels) for each in Dimension]

    assert (run("usage.retention"), UsageRecord.objects.count()) == ({"rows": 6}, 2)
    assert [reading.totals(each, "start", *each.labels) for each in Dimension] == before
    for scope, subject in (("install", ""), ("end_user", "ada")):
        for period, count in (("year", 6), ("month", 4), ("day", 0)):
            budget = Budget.objects.create(scope=scope, period=period, max_usd=9)
            assert sum(account.requests for account in budget.accounts.all()) == count
            accounts._balances([(budget, Subject(subject))], NOW)
            account = budget.accounts.get()
            assert (account.usd, account.tokens) == (count * Decimal("0.25"), 3 * count)

    erase("ada", everywhere=True)
    assert not EarlierUse.objects.filter(subject="ada").exists()


def test_use_from_before_teams_becomes_the_default_teams():
    migration = import_module("llm_instances.budgets.migrations.0004_default_teams_use")
    team, use = migration.DEFAULT_TEAM, {"usd": 1, "tokens": 1, "requests": 5}
    rate = Budget.objects.create(scope="end_user", period="minute", max_requests=9)
    accounts._balances([(rate, Subject("ada"))], NOW)
    Account.objects.update(**use)
    for scope, subject in (("install", ""), ("end_user", "ada")):
        EarlierUse.objects.create(scope=scope, subject=subject, day=NOW, **use)

    migration.give_to_default_team(apps, SimpleNamespace(connection=connection))
    people, teams = (Budget.objects.create(scope=each, max_usd=9) for each in ("end_user", "team"))
    ada = Subject("ada", team)
    claims = (rate, ada), (people, ada), (teams, Subject(team)), (people, Subject("ada", "other"))
    assert [each.requests for each in accounts._balances(claims, NOW).values()] == [5, 5, 5, 0]
