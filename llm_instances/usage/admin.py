"""The ledger's pages. They never count or sort the whole table."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from unfold.paginator import InfinitePaginator

from capabilities.registry import label_of
from llm_instances.usage import list_filters
from llm_instances.usage.models import UsageRecord
from turing.core import teams
from turing.core.admin.base import ReadOnlyAdmin
from turing.core.admin.cells import badges, link, moment
from turing.core.admin.filters import DaysFilter
from turing.core.admin.widgets import titles
from turing.core.admin.workbench import user_of
from turing.core.money import dollars
from turing.core.roles import OWN_KEYS
from turing.core.visibility import visible

# What the ledger's plain ids name. By label, because agents sit above this app.
NAMED = {
    "llm_instance_id": "llm_instances.LlmInstance",
    "agent_id": "agents.Agent",
    "key_id": "gateway.Key",
    "user_id": "auth.User",
}

_TONES = {"ok": "t-active", "error": "t-dropped"}


@admin.register(UsageRecord)
class UsageAdmin(ReadOnlyAdmin):
    list_display = ("time", "instance", "caller", "source", "outcome", "tokens", "cost", "latency")
    list_before_template = "admin/usage/showing.html"  # type: ignore[assignment]
    list_filter = (*list_filters.ALL, "status", ("created_at", DaysFilter))
    list_filter_submit = True
    list_fullwidth = True
    paginator = InfinitePaginator
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ()
    empty_text = "Every model call is recorded here, with its tokens, its cost and its verdicts."
    fieldsets = (
        (
            None,
            {
                "fields": (
                    "outcome",
                    "error",
                    "passed_over",
                    "verdicts",
                    ("finish_reason", "latency"),
                )
            },
        ),
        (
            "Who",
            {
                "fields": (
                    ("instance", "agent"),
                    ("vendor", "model"),
                    ("source", "key"),
                    ("user", "end_user"),
                    ("route", "tags"),
                    ("conversation", "revision"),
                )
            },
        ),
        (
            "Usage",
            {
                "fields": (
                    ("explained_cost", "service_tier"),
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

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or request.user.has_perm(OWN_KEYS)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # A filter on an error's text would spell it out for someone who may not read it.
        return not lookup.startswith("error") and super().lookup_allowed(lookup, value, request)

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        # The order of whichever index the filter uses, so that nothing has to be sorted.
        by_date = any(name.startswith("created_at") for name in request.GET)
        by_owner = any(request.GET.get(name) for name in ("llm_instance_id", "agent_id", "key_id"))
        return ("-created_at", "-id") if by_date and not by_owner else ("-id",)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        page.showing = list_filters.in_words(page.filter_specs, request.GET)
        return page

    def prepare_rows(self, rows: list[Any], request: HttpRequest) -> None:
        """Give each call `named`: by field, what its id names, as a link if that has a page."""
        named = {
            field: _names(label, {getattr(call, field) for call in rows} - {""}, request)
            for field, label in NAMED.items()
        }
        for call in rows:
            call.named = {field: names.get(getattr(call, field)) for field, names in named.items()}
            call.error = call.error_for(request.user)
            call.is_own = call.user_id == str(request.user.pk)

    @admin.display
    def time(self, call: UsageRecord) -> str:
        return moment(call.created_at)

    @admin.display
    def instance(self, call: Any) -> str:
        return call.named["llm_instance_id"] or f"{call.model} (not saved)"

    @admin.display(description="Agent or key")
    def caller(self, call: Any) -> Any:
        return call.named["agent_id"] or call.named["key_id"]

    @admin.display
    def agent(self, call: Any) -> str:
        return call.named["agent_id"] or "-"

    @admin.display(description="Gateway key")
    def key(self, call: Any) -> str:
        return call.named["key_id"] or "-"

    @admin.display
    def user(self, call: Any) -> str:
        return call.named["user_id"] or "-"

    @admin.display
    def end_user(self, call: UsageRecord) -> str:
        # A job puts its own id there, as in "batch:ID".
        is_jobs = call.job_id and call.end_user_id.startswith(f"{call.source}:")
        return "-" if is_jobs else call.end_user_id or "-"

    @admin.display
    def conversation(self, call: Any) -> str:
        if not (call.conversation_id and call.is_own):
            return "Someone else's, which only they can read" if call.conversation_id else "-"
        page = reverse("admin:agents_conversation_change", args=[call.conversation_id])
        return link(page, "Open it, with each turn's trace")

    @admin.display
    def outcome(self, call: UsageRecord) -> str:
        shown = [(call.status, _TONES.get(call.status, ""))]
        if lost := sum(bool(v["reason"] and not v.get("byDesign")) for v in call.verdicts):
            shown.append((f"{lost} degraded", "t-caution"))
        if call.fallbacks:
            shown.append(("fallback", "t-caution"))
        return badges(shown)

    @admin.display
    def passed_over(self, call: UsageRecord) -> str:
        causes = {each["llmInstanceId"]: each["cause"] for each in call.fallbacks or ()}
        instances = apps.get_model(NAMED["llm_instance_id"]).objects.filter(pk__in=causes)
        names = dict(titles(instances))
        said = [f"{names.get(pk, '(deleted)')}: {causes[pk].replace('_', ' ')}" for pk in causes]
        return "; ".join(said) or "-"

    @admin.display(description="Tokens in / out")
    def tokens(self, call: UsageRecord) -> str:
        return f"{'≈ ' * call.estimated}{call.input_tokens:,} / {call.output_tokens:,}"

    @admin.display
    def cost(self, call: UsageRecord) -> str:
        return "Not metered" if call.finish_reason == "not_metered" else dollars(call.cost_usd, 4)

    @admin.display(description="Cost")
    def explained_cost(self, call: UsageRecord) -> str:
        if not call.why_unpriced:
            return self.cost(call)
        counted = f" Budgets count {dollars(call.budgeted_usd, 4)}." if call.budgeted_usd else ""
        return f"{self.cost(call)}. {call.why_unpriced}{counted}"

    @admin.display
    def latency(self, call: UsageRecord) -> str:
        return f"{call.latency_ms:,} ms"

    @admin.display
    def verdicts(self, call: UsageRecord) -> str:
        verdicts = [each | {"label": label_of(each["key"])} for each in call.verdicts]
        return render_to_string("admin/usage/verdicts.html", {"verdicts": verdicts})


def _names(label: str, ids: set[str], request: HttpRequest) -> dict[str, str]:
    model, user = apps.get_model(label), user_of(request)
    app, name = model._meta.app_label, model._meta.model_name
    may_open = request.user.has_perm(f"{app}.view_{name}")
    may_open |= label == NAMED["key_id"] and user.has_perm(OWN_KEYS)
    if label == NAMED["key_id"] and not may_open:
        # An author sees the ledger, and yet nothing of the gateway's keys.
        return {}
    names = dict.fromkeys(
        ids, "(deleted)" if teams.sees_everything(user) else "(deleted, or not yours)"
    )
    page = reverse(f"admin:{app}_{name}_changelist")
    for pk, title in titles(visible(model.objects.filter(pk__in=ids), user)):
        names[pk] = link(f"{page}{pk}/change/", title) if may_open else title
    return names
