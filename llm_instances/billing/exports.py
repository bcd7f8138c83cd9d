"""A comparison as a spreadsheet."""

from django.http import StreamingHttpResponse
from msgspec.structs import astuple

from llm_instances.billing.comparison import Comparison
from llm_instances.billing.models import VendorAccount
from llm_instances.wires.usage_reports.base import Amounts
from turing.core.exports import csv_response

HEADER = (
    *("day_utc", "is_partial", "model"),
    *(f"{side}_{name}" for side in ("vendor", "ledger") for name in Amounts.__struct_fields__),
    *("unpriced_calls", "outside_tokens", "outside_usd", "finding"),
)


def comparison_csv(account: VendorAccount, comparison: Comparison) -> StreamingHttpResponse:
    rows = (
        (
            *(day.day, day.is_partial, line.model, *astuple(line.vendor), *astuple(line.ledger)),
            *(line.unpriced_calls, line.outside_tokens, line.outside_usd, line.finding.value),
        )
        for day in comparison.days
        for line in day.lines
    )
    return csv_response(f"{account.slug}-{comparison.since}-{comparison.until}", HEADER, rows)
