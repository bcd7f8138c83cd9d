"""The ledger's pages. They never count or sort the whole table."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.timezone import localtime
from unfold.paginator import InfinitePaginator

from llm_instances.usage import list_filters
from llm_instances.usage.models import UsageRecord
from turing.core.admin.base import ReadOnlyAdmin
from turing.core.admin.filters import DaysFilter

# What the ledger's plain ids name. By label, because agents sit above this app.
NAMED = {
    "llm_instance_id": "llm_instances.LlmInstance",
    "agent_id": "agents.Agent",
    "user_id": "auth.User",
}

_TONES = {"ok": "t-active", "error": "t-dropped"}


def dollars(cost: Decimal | None) -> str:
    if cost is None:
        return "Unknown"
    return f"${cost:,.6f}" if 0 < cost < Decimal("0.01") else f"${cost:,.2f}"


def add_names(calls: Sequence[UsageRecord]) -> None:
    """Give each call `named`: by field, the object that its id names, if that still exists."""
    for field, label in NAMED.items():
        ids = {getattr(call, field) for call in calls} - {""}
        found = {str(row.pk): row for row in apps.get_model(label).objects.filter(pk__in=ids)}
        for call in calls:
            pk = getattr(call, field)
            vars(call).setdefault("named", {})[field] = pk and found.get(pk, "(deleted)")


@admin.register(UsageRecord)
class UsageAdmin(ReadOnlyAdmin):
    list_display = ("time", "instance", "agent", "source", "outcome", "tokens", "cost", "latency")
    list_before_template = "admin/usage/showing.html"  # type: ignore[assignment]
    list_filter = (*list_filters.ALL, "status", ("created_at", DaysFilter))
    list_filter_submit = True
    list_fullwidth = True
    list_per_page = 50
    paginator = InfinitePaginator
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ()
    empty_text = "Every model call is recorded here, with its tokens, its cost and its verdicts."
    fieldsets = (
        (None, {"fields": ("outcome", "error", "verdicts", ("finish_reason", "latency"))}),
        (
            "Who",
            {
                "fields": (
                    ("instance", "agent"),
                    ("vendor", "model"),
                    ("source", "user"),
                    ("end_user_id", "conversation_id"),
                )
            },
        ),
        (
            "Usage",
            {
                "fields": (
                    ("cost", "service_tier"),
                    ("input_tokens", "output_tokens"),
                    ("cached_input_tokens", "reasoning_tokens"),
                    ("cache_write_tokens", "web_searches"),
                    ("estimated", "native_calls"),
                )
            },
        ),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[UsageRecord]:
        return UsageRecord.objects.prefetch_related("plan")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # A filter on an error's text would spell it out for someone who may not read it.
        return not lookup.startswith("error") and super().lookup_allowed(lookup, value, request)

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        # The order of whichever index the filter uses, so that nothing has to be sorted.
        by_date = any(name.startswith("created_at") for name in request.GET)
        by_owner = any(request.GET.get(name) for name in ("llm_instance_id", "agent_id"))
        return ("-created_at", "-id") if by_date and not by_owner else ("-id",)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        add_names(list(page.result_list))
        vars(page)["showing"] = list_filters.in_words(page.filter_specs, request.GET)
        return page

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if call := super().get_object(request, object_id, from_field):
            add_names([call])
            call.error = call.error_for(request.user)
        return call

    @admin.display
    def time(self, call: UsageRecord) -> str:
        return f"{localtime(call.created_at):%Y-%m-%d %H:%M:%S}"

    @admin.display
    def instance(self, call: UsageRecord) -> str:
        return _link(call, "llm_instance_id") or f"{call.model} (not saved)"

    @admin.display
    def agent(self, call: UsageRecord) -> str:
        return _link(call, "agent_id") or "-"

    @admin.display
    def user(self, call: UsageRecord) -> str:
        return _link(call, "user_id") or "-"

    @admin.display
    def outcome(self, call: UsageRecord) -> str:
        badge = '<span class="t-badge {}">{}</span>'
        shown = format_html(badge, _TONES.get(call.status, ""), call.status)
        lost = sum(bool(v["reason"] and not v.get("byDesign")) for v in call.plan.verdicts)
        return shown + format_html(f" {badge}", "t-caution", f"{lost} degraded") if lost else shown

    @admin.display(description="Tokens in / out")
    def tokens(self, call: UsageRecord) -> str:
        return f"{'≈ ' * call.estimated}{call.input_tokens:,} / {call.output_tokens:,}"

    @admin.display
    def cost(self, call: UsageRecord) -> str:
        return "Not metered" if call.finish_reason == "not_metered" else dollars(call.cost_usd)

    @admin.display
    def latency(self, call: UsageRecord) -> str:
        return f"{call.latency_ms:,} ms"

    @admin.display
    def verdicts(self, call: UsageRecord) -> str:
        return render_to_string("admin/usage/verdicts.html", {"verdicts": call.plan.verdicts})


def _link(call: UsageRecord, field: str) -> str:
    named = vars(call)["named"].get(field, "")
    if hasattr(named, "get_absolute_url"):
        return format_html('<a class="t-link" href="{}">{}</a>', named.get_absolute_url(), named)
    return str(named)
