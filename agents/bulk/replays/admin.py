"""A replay's pages: choose and see the cost, then old and new side by side."""

from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse

from agents.admin import panels
from agents.bulk.replays import runs
from agents.bulk.replays.models import USUAL_TURNS, Case, Replay
from agents.bulk.replays.sampling import forecast
from agents.bulk.replays.summary import charts, summarise
from agents.models import AgentRevision
from turing.core.admin import cells
from turing.core.admin.widgets import PlainSelect
from turing.core.admin.workbench import user_of
from turing.core.charts import dollars, duration
from turing.core.jobs.panel import JobPanelAdmin, badge
from turing.core.problems import Problem
from turing.core.visibility import visible

CASES_PER_PAGE = 25
LATEST_REPLAYS = 3
VIEWS = {
    "": ("All", Q()),
    "changed": ("Changed", Q(outcome=Case.Outcome.CHANGED)),
    "worse": ("Old is better", Q(preference=Case.Preference.OLD)),
    "stopped": ("Diverged or failed", Q(outcome__in=[Case.Outcome.DIVERGED, Case.Outcome.FAILED])),
}


@admin.register(Replay)
class ReplayAdmin(JobPanelAdmin):
    empty_text = (
        "A replay runs an agent's draft on its recent real turns, and shows old and new side by "
        "side. No tool with side effects runs."
    )
    fields = ("agent", "revision", "size", "rating", "judge", "criteria")
    list_display = ("__str__", "status", "judge")
    search_fields = ("agent__title",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Replay]:
        return Replay.objects.select_related("agent", "job", "judge")

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.is_relation:
            field.widget = PlainSelect(choices=field.choices)  # whose changes htmx hears of
        elif db_field.name == "rating":
            field.choices = [("", "Any, or none"), *db_field.choices]
        elif db_field.name == "criteria":
            field.widget.attrs["rows"] = 2
        return field

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Only the estimate has the button that starts it."""
        user = user_of(request, "replays.add_replay")
        sent = request.POST or {"size": USUAL_TURNS, **request.GET.dict()}
        is_chosen = request.method == "POST" or "agent" in sent
        form: forms.ModelForm[Replay] = self.get_form(request)(sent if is_chosen else None)
        context: dict[str, Any] = {"form": form, "once": uuid4()}
        try:
            if form.is_valid() and "start" in request.POST:
                return redirect(runs.start(form.instance, user, request.POST["start"][:36]))
            if form.is_valid():
                expected = forecast(form.instance, user)
                context |= {"forecast": expected, "cost": dollars(expected.cost_usd)}
        except Problem as problem:
            context["refusal"] = problem.detail
        if "hx-request" in request.headers:
            return render(request, "replays/estimate.html", context)
        return self._page(request, "replays/add.html", "Replay real turns", context)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        user = user_of(request, "replays.view_replay")
        if not (replay := self.get_object(request, object_id)):
            raise Http404
        summary, readable = summarise(replay), visible(replay.cases.all(), user)
        view = request.GET.get("show", "")
        shown = readable.filter(VIEWS.get(view, VIEWS[""])[1]).select_related("turn__conversation")
        page = Paginator(shown, CASES_PER_PAGE).get_page(request.GET.get("page"))
        compared = [] if replay.job.can_cancel else runs.compare(page, user)
        context = {
            "original": replay,
            "replay": replay,
            "revision_url": reverse(
                "admin:agents_agent_revision", args=[replay.agent_id, replay.revision]
            ),
            "job_panel": self.job_panel(request, replay),
            "summary": summary,
            "spent": dollars(summary.spent_usd),
            "charts": charts(summary),
            "hidden": summary.cases - readable.count(),
            "view": view,
            "views": {key: label for key, (label, _) in VIEWS.items()},
            "page": page,
            "compared": [(each, [*map(_figures, (each.old, each.new))]) for each in compared],
        }
        return self._page(request, "replays/replay.html", str(replay), context)

    @admin.display(description="Status")
    def status(self, replay: Replay) -> str:
        return cells.badge(*badge(replay.job))

    def _page(self, request: HttpRequest, name: str, title: str, context: Any) -> HttpResponse:
        shared = self.admin_site.each_context(request) | {"opts": self.opts, "title": title}
        return render(request, name, shared | context)


def _figures(side: Any) -> tuple[Any, str]:
    return side, f"{dollars(side.cost_usd)}, {duration(side.latency_ms)}" if side else ""


@panels.on_revision.append
def replays_of(request: HttpRequest, revision: AgentRevision) -> str:
    if not request.user.has_perm("replays.view_replay"):
        return ""
    latest = Replay.objects.filter(agent=revision.agent_id, revision=revision.number)
    replays = [(replay, summarise(replay)) for replay in latest[:LATEST_REPLAYS]]
    context = {"revision": revision, "replays": replays}
    return render_to_string("replays/panel.html", context, request)
