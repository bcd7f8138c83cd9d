"""Refreshing the price list, from a mock."""

from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from genai_prices.data_snapshot import set_custom_snapshot

from capabilities.events import Usage
from llm_instances.usage import list_prices
from llm_instances.usage.models import PriceList, UsageRecord
from llm_instances.usage.prices import cost
from llm_instances.vendors import vendors
from tests.billing.vendor import performed
from tests.support.calls import connect
from tests.support.chat import dialect, talk_on
from tests.support.live import log_in
from tests.support.provider import Answer
from turing.core.jobs import enqueue
from turing.core.jobs.kinds import kinds
from turing.core.models import AuditEntry

NAMES = sorted({vendor.price_provider for vendor in vendors().values()} - {""})


def listing(price, names=NAMES):
    model = {"id": "any", "match": {"contains": "-"}}
    model["prices"] = {"input_mtok": price, "output_mtok": 0}
    return [{"id": name, "name": name, "api_pattern": "x", "models": [model]} for name in names]


def a_million_tokens():
    list_prices.catch_up()
    return cost(connect("anthropic"), "claude-sonnet-5-6", Usage(10**6, 0))


@pytest.fixture
def source(servers):
    yield servers()
    set_custom_snapshot(None)
    list_prices._digest = ""
    for name in ("_snapshot", "_rates", "first_listed", "listed_model"):
        getattr(list_prices, name).cache_clear()


def test_the_next_call_has_the_new_price_until_it_is_reset(
    api, client_for, make_user, provider, source
):
    operator, talk = client_for(make_user("operator", "op")), talk_on(api, "anthropic", provider)
    provider.default = dialect("anthropic").says("Hi", stream=False, usage=(1000, 0))

    def charged():
        talk.say()
        return UsageRecord.objects.latest("pk").cost_usd

    bundled = charged()
    for price in (700, 900):
        source.answer(Answer(listing(price)))
        assert operator.post("/api/prices/refresh", json={"url": source.url}).status_code == 200
        assert charged() == Decimal(price) / 1000
    assert operator.get("/api/prices/current").json()["download"]["modelCount"] == len(NAMES)
    assert operator.post("/api/prices/reset").json() == {"download": None}
    assert charged() == bundled
    assert AuditEntry.objects.filter(kind="price-list").count() == 3


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer("<html>"), "not a list"),
        (Answer({"providers": 3}), "not a list"),
        (Answer([{"id": 1}]), "not a list"),
        (Answer(listing(1), 500), "HTTP 500"),
        (Answer(listing(1), cut=True), ""),
        (Answer(listing(1, NAMES[1:])), f"no models of {NAMES[0]}"),
        (Answer(listing(-1)), "cannot be one|not a list"),
    ],
)
def test_a_bad_download_changes_nothing(transactional_db, source, answer, cause):
    source.answer(Answer(listing(7)), answer)
    call_command("prices", "refresh", url=source.url)
    with pytest.raises(CommandError, match=f"unchanged.*({cause})"):
        call_command("prices", "refresh", url=source.url)
    assert a_million_tokens() == 7


def test_it_is_refreshed_daily_only_by_choice(transactional_db, source):
    from genai_prices.data_units import unit_data

    source.answer(Answer(listing(7)), Answer({"units": unit_data, "providers": listing(8)}))
    assert not kinds()["usage.prices"].only_if()
    call_command("prices", "refresh", "--daily", url=source.url)
    assert kinds()["usage.prices"].only_if()
    assert performed(enqueue("usage.prices")).status == "succeeded"
    assert "HTTP 418" in performed(enqueue("usage.prices")).error
    assert a_million_tokens() == 8


def test_a_stored_list_that_no_longer_reads_gives_way(transactional_db, source):
    bundled = a_million_tokens()
    call_command("prices", "refresh", url=source.answer(Answer(listing(7))).url)
    PriceList.objects.update(data=b"damaged")
    assert a_million_tokens() == bundled


@pytest.mark.heavy
def test_an_operator_refreshes_it_on_its_page(page, live, make_user, source):
    source.answer(Answer("<html>"), Answer(listing(7)))
    log_in(page, make_user("operator"))
    page.goto(f"{live}/admin/prices/")
    page.get_by_label("Download from").fill(source.url)
    page.get_by_role("button", name="Refresh prices").click()
    page.get_by_text("The prices are unchanged").wait_for()
    assert page.get_by_label("Download from").input_value() == source.url
    page.get_by_role("button", name="Refresh prices").click()
    page.get_by_text(f"a list of {len(NAMES)} models").wait_for()
    page.get_by_role("button", name="Use the release's list").click()
    page.get_by_text("came with this release").wait_for()
    assert not PriceList.objects.exists()
