"""The audit log's pages."""

import json
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils.text import Truncator

from turing.core.admin.base import ReadOnlyAdmin
from turing.core.admin.cells import moment
from turing.core.admin.filters import DaysFilter
from turing.core.audit import exports
from turing.core.models import AuditEntry


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyAdmin):
    list_display = ("time", "actor", "via", "action", "kind", "name", "summary")
    list_filter = (("created_at", DaysFilter), "kind", "action", "via")
    list_filter_submit = True
    list_fullwidth = True
    search_fields = ("actor", "name", "=object_id")
    search_help_text = "Search by person, name or id"
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ()
    actions = ["export_csv", "export_jsonl"]
    empty_text = "Each change to a gate, agent, key, budget or user is recorded here."
    fields = (("time", "actor"), ("via", "origin"), ("kind", "object_id"), "changes")

    @admin.display
    def time(self, entry: AuditEntry) -> str:
        return moment(entry.created_at)

    @admin.display(description="Change")
    def summary(self, entry: AuditEntry) -> str:
        if entry.action != AuditEntry.Action.CHANGED:
            enabled = (entry.after or {}).get("enabled")
            return "" if enabled is None else f"enabled: {_text(enabled)}"
        short = (
            f"{name}: {old or 'empty'} → {new or 'empty'}" if len(old + new) <= 40 else name
            for name, old, new in _rows(entry)
        )
        return Truncator("; ".join(short)).chars(100)

    @admin.display
    def changes(self, entry: AuditEntry) -> str:
        return render_to_string("admin/audit/changes.html", {"rows": _rows(entry)})

    @admin.action(description="Export as CSV", permissions=["view"])
    def export_csv(
        self, request: HttpRequest, entries: QuerySet[AuditEntry]
    ) -> StreamingHttpResponse:
        return exports.download(entries, "csv")

    @admin.action(description="Export as JSONL", permissions=["view"])
    def export_jsonl(
        self, request: HttpRequest, entries: QuerySet[AuditEntry]
    ) -> StreamingHttpResponse:
        return exports.download(entries, "jsonl")


def _rows(entry: AuditEntry) -> list[tuple[str, str, str]]:
    before, after = entry.before or {}, entry.after or {}
    return [
        (name, _text(before.get(name, "")), _text(after.get(name, ""))) for name in before | after
    ]


def _text(value: Any) -> str:
    if value and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
