from datetime import UTC, datetime

import pytest

from llm_instances.billing.models import VendorAccount
from llm_instances.models import ProviderAccount
from llm_instances.usage.models import UsageRecord
from tests.billing.vendor import ADMIN_KEY, Vendor
from tests.support.live import make_instance


@pytest.fixture
def vendor(provider):
    return Vendor(provider)


@pytest.fixture
def account_at(vendor, db):
    """`account_at("openai")` is an account at the mock, with one instance."""

    def make(name, **fields):
        ids = [str(make_instance(name).pk)]
        return VendorAccount.objects.create(
            title=name,
            provider_account=ProviderAccount.objects.create(
                title=name, vendor=name, admin_key=ADMIN_KEY, url=vendor.url
            ),
            llm_instance_ids=ids,
            **fields,
        )

    return make


@pytest.fixture
def spend(db):
    """Adds a call to the ledger, at a time in UTC."""

    def add(account, when, model, tokens, usd, **fields):
        usual = {"llm_instance_id": account.llm_instance_ids[0], "output_tokens": 0}
        at = datetime.fromisoformat(when).replace(tzinfo=UTC) if isinstance(when, str) else when
        UsageRecord.objects.create(
            created_at=at,
            model=model,
            input_tokens=tokens,
            cost_usd=usd,
            latency_ms=1,
            plan_id="",
            **usual | fields,
        )

    return add
