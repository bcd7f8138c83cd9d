"""The audit log as a download, oldest first, with the fields that REST gives."""

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from turing.core.exports import csv_response, jsonl_response
from turing.core.models import AuditEntry
from turing.core.rest.naming import camel

FIELDS = (
    *("id", "created_at", "actor", "user_id", "via", "origin"),
    *("action", "kind", "object_id", "name", "before", "after"),
)


def download(entries: QuerySet[AuditEntry], format: str) -> StreamingHttpResponse:
    header = [camel(name) for name in FIELDS]
    stored = entries.order_by("id").values_list(*FIELDS).iterator()
    rows = ((str(pk), time.isoformat(), *rest) for pk, time, *rest in stored)
    if format == "csv":
        return csv_response("audit", header, rows)
    return jsonl_response("audit", (dict(zip(header, row, strict=True)) for row in rows))
