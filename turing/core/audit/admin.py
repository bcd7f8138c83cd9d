"""The audit log's pages."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.text import Truncator, camel_case_to_spaces, capfirst

from turing.core.admin.base import ReadOnlyAdmin
from turing.core.admin.cells import link, moment
from turing.core.admin.filters import DaysFilter
from turing.core.audit import exports
from turing.core.audit.subjects import field_labels, subjects
from turing.core.models import AuditEntry
from turing.core.times import minute
from turing.core.visibility import visible

_EMPTY: tuple[Any, ...] = (None, "", [], {})
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ID = re.compile(r" \[[0-9a-f-]+\]")  # after the name of each thing that is linked


class ThingFilter(admin.SimpleListFilter):
    """The entries of one thing. An instance's include those of its gates."""

    title, parameter_name = "thing", "object_id"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if not (pk := self.value()):
            return []
        latest = visible(AuditEntry.objects.filter(object_id=pk), request.user).first()
        return [(pk, latest.name if latest else "The one chosen")]

    def queryset(self, request: HttpRequest, entries: Any) -> Any:
        if not (pk := self.value()):
            return entries
        # Only a gate's first and last entries say whose it is.
        whose = Q(after__instanceId=pk) | Q(before__instanceId=pk)
        gates = AuditEntry.objects.filter(whose, kind="gate").values("object_id")
        return entries.filter(Q(object_id=pk) | Q(kind="gate", object_id__in=gates))


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        kinds = {"approval", "conversation", "dataset"}
        kinds |= {subject.kind for subject in subjects.values()}
        return sorted((kind, _in_words(kind)) for kind in kinds)

    def queryset(self, request: HttpRequest, entries: Any) -> Any:
        return entries.filter(kind=self.value()) if self.value() else entries


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyAdmin):
    list_display = ("time", "actor", "via", "action", "what", "name", "summary")
    list_filter = (ThingFilter, ("created_at", DaysFilter), KindFilter, "action", "via")
    list_filter_submit = True
    list_fullwidth = True
    search_fields = ("actor", "name", "=object_id", "kind", "action", "via")
    search_help_text = "Search by person, name, kind, changed field or id"
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ()
    actions = ["export_csv", "export_jsonl"]
    empty_text = "Each change to a gate, agent, key, budget or user is recorded here."
    fields = (("time", "actor"), ("via", "origin"), ("what", "its_entries"), "changes")

    def get_search_results(self, request: HttpRequest, entries: Any, search_term: str) -> Any:
        found, repeats = super().get_search_results(request, entries, search_term)
        if words := " ".join(search_term.lower().split()):
            for (kind, name), label in field_labels().items():
                if words in label.lower():
                    found |= entries.filter(kind=kind, action="changed", before__has_key=name)
        return found, repeats

    @admin.display(description="Kind")
    def what(self, entry: AuditEntry) -> str:
        return _in_words(entry.kind)

    @admin.display(description="Name")
    def its_entries(self, entry: AuditEntry) -> str:
        query = urlencode({"object_id": entry.object_id, "kind": entry.kind})
        return link(f"{reverse('admin:core_auditentry_changelist')}?{query}", entry.name)

    @admin.display
    def time(self, entry: AuditEntry) -> str:
        return moment(entry.created_at)

    @admin.display(description="Change")
    def summary(self, entry: AuditEntry) -> str:
        if entry.action == AuditEntry.Action.READ:
            return str((entry.after or {}).get("purpose", "")).capitalize()
        if entry.action != AuditEntry.Action.CHANGED:
            enabled = (entry.after or {}).get("enabled")
            return "" if enabled is None else f"Enabled: {_text(enabled)}"
        short = (
            f"{name}: {old or 'empty'} → {new or 'empty'}" if len(old + new) <= 40 else name
            for name, old, new in _rows(entry, entry.before or {})
        )
        return Truncator("; ".join(short)).chars(100)

    @admin.display
    def changes(self, entry: AuditEntry) -> str:
        return render_to_string(
            "admin/audit/changes.html",
            {"rows": _rows(entry, (entry.before or {}) | (entry.after or {}))},
        )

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


def _rows(entry: AuditEntry, names: Iterable[str]) -> list[tuple[str, str, str]]:
    before, after = entry.before or {}, entry.after or {}
    return [
        (
            field_labels().get((entry.kind, name)) or _in_words(name),
            _text(before.get(name, "")),
            _text(after.get(name, "")),
        )
        for name in names
        if before.get(name) not in _EMPTY or after.get(name) not in _EMPTY
    ]


def _in_words(name: str) -> str:
    return capfirst(camel_case_to_spaces(name).replace("-", " ").replace("mcp", "MCP"))


def _text(value: Any) -> str:
    match value:
        case _ if value in _EMPTY:
            return ""
        case bool():
            return "yes" if value else "no"
        case list() if value and all(isinstance(item, str) for item in value):
            return _ID.sub("", "\n".join(value))
        case str() if _UUID.fullmatch(value):
            # The log itself knows what it was last called, even after a deletion.
            named = AuditEntry.objects.filter(object_id=value).values_list("name", flat=True)
            return named.first() or value
        case str():
            with suppress(ValueError, OverflowError):
                return minute(datetime.fromisoformat(value))  # which refuses one without a zone
            return value
    return json.dumps(value, indent=2, ensure_ascii=False)
