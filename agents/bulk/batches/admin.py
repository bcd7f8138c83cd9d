"""A batch's page: the estimate first, then its progress and results."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, re_path
from django.utils import timezone
from django.views.decorators.http import require_POST

from agents.bulk.batches import actions, downloads
from agents.bulk.batches.models import Batch, Result
from agents.bulk.batches.planning import forecast
from agents.bulk.batches.results import with_values
from agents.bulk.datasets.rows import messages_for
from turing.core.admin import cells
from turing.core.admin.stale import require_seen
from turing.core.admin.teams import TOGETHER
from turing.core.admin.workbench import user_of
from turing.core.jobs.panel import JobPanelAdmin, badge
from turing.core.money import dollars
from turing.core.problems import Problem

RESULTS_PER_PAGE = 20


@admin.register(Batch)
class BatchAdmin(JobPanelAdmin):
    change_form_template = "batches/change_form.html"
    empty_text = (
        "A batch runs an agent over every row of a dataset, now or nightly. "
        "You see the estimated cost before anything is spent."
    )
    list_display = ("title", "state", "rows", "cost", "created_at")
    list_filter = ("job__status", "way")
    search_fields = ("title", "agent__title", "dataset__title")
    fields = ("agent", "dataset", "llm_instance", "force_loop", "concurrency", "title")
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Batch]:
        return Batch.objects.select_related("job", "dataset")

    def get_readonly_fields(self, request: HttpRequest, obj: Batch | None = None) -> list[str]:
        return ["agent", "dataset"] if obj and obj.job else []

    def no_choice(self, db_field: Any) -> str:
        return "The agent's own order"

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            user_of(request, *actions.NEEDED if actions.changes_work(obj) else ())
            actions.take_over(obj, user_of(request))
        # Only the form's own fields, since a worker may be counting rows meanwhile.
        obj.save(
            update_fields=[name for name in form.fields if name != TOGETHER] if change else None
        )

    def has_delete_permission(self, request: HttpRequest, obj: Batch | None = None) -> bool:
        allowed = bool(super().has_delete_permission(request, obj))
        return allowed and not (obj and actions.obstacle_to_deleting(obj))

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("<uuid:pk>/action/", guard(require_POST(self.action_view)), name="batches_action"),
            re_path(
                r"^(?P<pk>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/export/(?P<kind>csv|jsonl)/$",
                guard(self.export),
                name="batches_export",
            ),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if context["original"]:
            # As it is saved: a form with errors has changed the one in the context.
            batch = self.get_queryset(request).get(pk=context["original"].pk)
            context |= {"batch": batch, "zone": timezone.get_current_timezone_name()}
            context |= _results(request, batch) if batch.job else _forecast(request, batch)
            context["nightly_seen"] = _nightly(batch)
            context["nights"] = batch.nights.select_related("job")[:7]
        return super().render_change_form(request, context, *args, **kwargs)

    def action_view(self, request: HttpRequest, pk: str) -> HttpResponse:
        if not self.may_change_job(request):
            raise PermissionDenied
        batch, user = get_object_or_404(self.get_queryset(request), pk=pk), user_of(request)
        try:
            require_seen(request.POST, _nightly(batch), "its nightly time")
            match request.POST.get("action"):
                case "start":
                    actions.start(batch, user)
                    self.log_change(request, batch, "Started it.")
                case "retry":
                    actions.retry(batch, user)
                    self.log_change(request, batch, "Retried its failed rows.")
                case "schedule":
                    actions.schedule(batch, forms.TimeField().clean(request.POST.get("at")), user)
                    self.log_change(request, batch, f"Scheduled it for {batch.nightly_at}.")
                case "unschedule":
                    actions.schedule(batch, None, user)
                    self.log_change(request, batch, "Stopped its nightly runs.")
        except Problem as problem:
            messages.error(request, problem.detail)
        except ValidationError:
            messages.error(request, "Give a time of day, such as 02:00.")
        return HttpResponseRedirect(batch.get_absolute_url())

    def export(self, request: HttpRequest, pk: str, kind: str) -> StreamingHttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return downloads.download(get_object_or_404(self.get_queryset(request), pk=pk), kind)

    @admin.display(description="Status")
    def state(self, batch: Batch) -> str:
        states = [badge(batch.job)] if batch.job else [] if batch.nightly_at else [("Draft", "")]
        if batch.nightly_at:
            states.append((f"Nightly at {batch.nightly_at:%H:%M}", ""))
        return cells.badges(states)

    def rows(self, batch: Batch) -> str:
        failed = f", {batch.failed:,} failed" if batch.failed else ""
        total = (batch.job and batch.job.total) or batch.dataset.row_count
        return f"{batch.succeeded:,} of {total:,}{failed}"

    @admin.display(ordering="cost_usd")
    def cost(self, batch: Batch) -> str:
        return dollars(batch.cost_usd) if batch.job else "-"


def _forecast(request: HttpRequest, batch: Batch) -> dict[str, Any]:
    try:
        return {"forecast": forecast(batch, request.user.pk)}
    except Problem as problem:
        return {"obstacle": problem.detail}


def _results(request: HttpRequest, batch: Batch) -> dict[str, Any]:
    only_failed = request.GET.get("show") == "failed"
    shown = batch.results.filter(status=Result.Status.FAILED) if only_failed else batch.results
    page = Paginator(shown.all(), RESULTS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [
        (result, messages_for(batch.cases, values)[-1].text)
        for result, values in with_values(batch, list(page))
    ]
    cost = dollars(batch.cost_usd)
    return {"page": page, "rows": rows, "only_failed": only_failed, "cost": cost}


def _nightly(batch: Batch) -> str:
    return str(batch.nightly_at or "")
