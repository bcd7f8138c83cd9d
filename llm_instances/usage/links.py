"""Links from a number to the calls behind it."""

from collections.abc import Mapping
from functools import cache
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.timezone import localtime

from llm_instances.usage.tallies.counting import midnight


def ledger(filters: Mapping[str, str]) -> str:
    return f"{_page()}?{urlencode(filters)}"


def last_days(days: int) -> dict[str, str]:
    """The filter for today and the days before it, `days` in all."""
    return {"created_at_from": f"{localtime(midnight(days - 1)):%Y-%m-%d}"}


@cache
def _page() -> str:
    return reverse("admin:usage_usagerecord_changelist")
