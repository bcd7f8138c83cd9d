"""An eval's page, from which it is run, and each run's report."""

from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import URLPattern, path, re_path
from django.views.decorators.http import require_POST

from agents.admin import panels
from agents.bulk.evals import cases, display, runs
from agents.bulk.evals.charts import charts
from agents.bulk.evals.downloads import download
from agents.bulk.evals.forecast import forecast
from agents.bulk.evals.forms import EvalForm
from agents.bulk.evals.models import Eval, EvalRun
from agents.models import AgentRevision
from turing.core.admin import cells
from turing.core.admin.workbench import WorkbenchAdmin, user_of
from turing.core.charts import dollars, percent
from turing.core.jobs.panel import JobPanelAdmin, badge
from turing.core.problems import Problem
from turing.core.visibility import visible

LATEST_RUNS = 5


@admin.register(Eval)
class EvalAdmin(WorkbenchAdmin):
    form = EvalForm
    change_form_template = "evals/eval.html"
    empty_text = (
        "An eval asks an agent each row of a dataset and grades its answers. Use one to compare "
        "models, to see what a capability is worth, or to catch regressions in CI."
    )
    list_display = ("title", "agent", "dataset", "last_run", "schedule")
    list_select_related = ("agent", "dataset")
    search_fields = ("title", "slug")
    fieldsets = (
        (None, {"fields": ("title", "agent", "dataset", "graders", "judge")}),
        ("Comparison", {"fields": ("variants", "repeats", "concurrency")}),
        ("Passing", {"fields": ("min_pass_rate", "baseline", "schedule", "slug")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Eval]:
        finished = EvalRun.objects.filter(eval=OuterRef("pk")).exclude(passed=None)
        return Eval.objects.annotate(last_passed=Subquery(finished.values("passed")[:1]))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.name == "schedule":
            field.choices = [("", "Only when asked"), *db_field.choices]
            field.disabled = not request.user.has_perm("evals.add_evalrun")
        return field

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("<uuid:pk>/run/", guard(require_POST(self.start)), name="evals_start"),
            path("<uuid:pk>/estimate/", guard(self.estimate), name="evals_estimate"),
            *super().get_urls(),
        ]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if "schedule" in form.changed_data or obj.changes_scheduled_work():
            obj.scheduled_by = user_of(request, "evals.add_evalrun")
        obj.save()

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if (evaluation := context["original"]) and request.user.has_perm("evals.view_evalrun"):
            latest = evaluation.runs.select_related("job")[:LATEST_RUNS]
            context["runs"] = [(run, _status(run), _rates(run)) for run in latest]
        return super().render_change_form(request, context, *args, **kwargs)

    def estimate(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        user_of(request, "evals.view_eval")
        context: dict[str, Any] = {
            "evaluation": get_object_or_404(self.get_queryset(request), pk=pk)
        }
        try:
            expected = forecast(context["evaluation"])
            context |= {"forecast": expected, "cost": dollars(expected.cost_usd)}
        except Problem as problem:
            context["refusal"] = problem.detail
        return render(request, "evals/estimate.html", context)

    def start(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        user = user_of(request, "evals.add_evalrun")
        evaluation = get_object_or_404(self.get_queryset(request), pk=pk)
        try:
            return HttpResponseRedirect(runs.start(evaluation, user=user).get_absolute_url())
        except Problem as problem:
            messages.error(request, problem.detail)
            return HttpResponseRedirect(evaluation.get_absolute_url())

    @admin.display(description="Last finished run", ordering="last_passed")
    def last_run(self, evaluation: Any) -> str:
        return "None yet" if evaluation.last_passed is None else _verdict(evaluation.last_passed)


@admin.register(EvalRun)
class EvalRunAdmin(JobPanelAdmin):
    empty_text = "Open an eval and press Run. Its report is kept here."
    list_display = ("__str__", "status", "rates", "repeats")
    list_filter = ("passed",)
    search_fields = ("eval__title", "eval__slug")

    def get_queryset(self, request: HttpRequest) -> QuerySet[EvalRun]:
        return EvalRun.objects.select_related("eval", "job")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("<uuid:pk>/act/", guard(require_POST(self.act)), name="evals_act"),
            re_path(
                r"^(?P<pk>[^/]+)/results\.(?P<kind>csv|jsonl)$",
                guard(self.download),
                name="evals_download",
            ),
            *super().get_urls(),
        ]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        run = self._run(request, object_id)
        summary, view = display.summary_of(run), request.GET.get("show", "")
        context = {
            **self.admin_site.each_context(request),
            **cases.page(run, summary, view, request.GET.get("page")),
            "opts": self.opts,
            "original": run,
            "title": str(run),
            "run": run,
            "job_panel": self.job_panel(request, run),
            "view": view,
            "views": cases.views(summary),
            "summary": summary,
        }
        if summary:
            context |= {
                "table": display.table(summary),
                "comparisons": display.comparisons(summary),
                "charts": charts(summary),
                "tallies": list(zip(*(f.graders for f in summary.variants), strict=True)),
                "judge_costs": [dollars(f.judge_cost_usd) for f in summary.variants],
                "pass_mark": percent(run.min_pass_rate),
            }
        return render(request, "evals/run.html", context)

    def download(self, request: HttpRequest, pk: str, kind: str) -> HttpResponseBase:
        return download(self._run(request, pk), kind)

    def act(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        run = self._run(request, str(pk))
        if request.POST.get("action") == "retry":
            try:
                runs.retry(run, user_of(request, "evals.change_evalrun"))
            except Problem as problem:
                messages.error(request, problem.detail)
        elif request.POST.get("action") == "baseline" and run.passed is not None:
            user_of(request, "evals.change_eval")
            Eval.objects.filter(pk=run.eval_id).update(baseline=run)
            self.log_change(request, run.eval, f"Made the run {run} its baseline.")
            messages.success(request, "Later runs are compared with this one.")
        return HttpResponseRedirect(run.get_absolute_url())

    @admin.display(description="Status")
    def status(self, run: EvalRun) -> str:
        return _status(run)

    @admin.display(description="Pass rate")
    def rates(self, run: EvalRun) -> str:
        return _rates(run)

    def _run(self, request: HttpRequest, pk: str) -> EvalRun:
        user_of(request, "evals.view_evalrun")
        run: EvalRun | None = self.get_object(request, pk)
        if run is None:
            raise Http404
        return run


@panels.on_revision.append
def evals_to_run(request: HttpRequest, revision: AgentRevision) -> str:
    """The way from a waiting draft to the evals that have not tested it."""
    waits = not revision.is_live and revision == revision.agent.revisions.first()
    if not (waits and request.user.has_perm("evals.view_eval")):
        return ""
    tried = [trial.eval_id for trial in runs.finished_on(revision)]
    evals = visible(Eval.objects.filter(agent=revision.agent_id), user_of(request))
    untried = evals.exclude(pk__in=tried)
    if tried and not untried:
        return ""
    return render_to_string("evals/panel.html", {"revision": revision, "untried": untried}, request)


def _verdict(passed: bool) -> str:
    return cells.badge("Passed", "t-active") if passed else cells.badge("Failed", "t-dropped")


def _status(run: EvalRun) -> str:
    if run.passed is not None:
        return _verdict(run.passed)
    return (
        cells.badge("Stopped", "t-caution") if run.job.can_retry else cells.badge(*badge(run.job))
    )


def _rates(run: EvalRun) -> str:
    figures = run.summary["variants"] if run.summary else []
    return " · ".join(f"{f['label']}: {percent(f['passRate'])}" for f in figures)
