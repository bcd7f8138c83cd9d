"""A distillation's page: its examples, then tuning, comparing and promoting."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

import msgspec
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from agents.bulk.distillation import building, comparison, students, tuning
from agents.bulk.distillation.forms import DistillationForm, JudgeForm, StudentForm, TuningForm
from agents.bulk.distillation.models import Distillation, Tuning
from agents.bulk.evals.models import EvalRun
from turing.core.admin import cells
from turing.core.admin.base import ReadOnlyAdmin
from turing.core.admin.stale import require_seen
from turing.core.admin.workbench import user_of
from turing.core.jobs.panel import JobPanelAdmin, badge
from turing.core.problems import Problem

SAMPLES = 3
CHANGE = "distillation.change_distillation"

Step = Callable[[HttpRequest, Distillation], str]


@admin.register(Distillation)
class DistillationAdmin(JobPanelAdmin):
    form = DistillationForm
    change_form_template = "distillation/change_form.html"
    empty_text = (
        "A distillation turns an agent's good answers into training data for a smaller model. "
        "Making and downloading the data calls no model."
    )
    list_display = ("title", "agent", "status", "examples", "teacher", "student", "created_at")
    list_select_related = ("agent", "job", "teacher", "student")
    search_fields = ("title", "agent__title")
    actions = None
    fields = (
        *("title", "agent", "teacher", "eval_run", "since"),
        *("redact", "redact_terms", "held_out_share"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Distillation]:
        return Distillation.objects.counted()

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        """List the form's fields: for a saved distillation, only those that were given."""
        return [name for name in self.fields if not obj or getattr(obj, name) not in (None, [])]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The examples were made with these settings.
        return False

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "eval_run":
            kwargs["queryset"] = EvalRun.objects.exclude(passed=None).select_related("eval")
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def no_choice(self, db_field: Any) -> str:
        return "The agent's first" if db_field.name == "teacher" else "None"

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        building.start(obj, user_of(request))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would list every example.
        busy = ["A tuning job is under way. Cancel it first." for o in objs if o.is_being_tuned]
        examples = sum(obj.train_count + obj.held_out_count for obj in objs)
        return list(map(str, objs)), {"distillations": len(objs), "examples": examples}, set(), busy

    def delete_model(self, request: HttpRequest, obj: Distillation) -> None:
        building.delete(obj)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if (distillation := context["original"]) and distillation.is_ready:
            context |= _steps(distillation)
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        steps = {
            "tune": self._view(_tune, "distillation.add_tuning"),
            "student": self._view(_name_student, CHANGE),
            "evaluate": self._view(_evaluate, CHANGE, "evals.add_evalrun"),
            "promote": self._view(_promote, CHANGE, "agents.change_agent"),
            "progress": self.admin_site.admin_view(self.progress),
        }
        pages = [
            path(f"<uuid:pk>/{n}/", view, name=f"distillation_{n}") for n, view in steps.items()
        ]
        return [*pages, *super().get_urls()]

    def progress(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        """The table of tunings. Once the job that is followed has ended, the page reloads."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        distillation = get_object_or_404(self.get_queryset(request), pk=pk)
        if request.GET.get("of") == "tuning":
            under_way = distillation.is_being_tuned
        else:
            under_way = bool(distillation.comparison and distillation.comparison.job.can_cancel)
        if not under_way:
            return HttpResponse(status=204, headers={"HX-Refresh": "true"})
        context = {"original": distillation, "tunings": _tunings(distillation)}
        return render(request, "distillation/tunings.html", context)

    def _view(self, step: Step, *permissions: str) -> Any:
        def view(request: HttpRequest, pk: UUID) -> HttpResponse:
            user_of(request, *permissions)
            distillation = get_object_or_404(self.get_queryset(request), pk=pk)
            try:
                require_seen(request.POST, str(distillation.student_id or ""), "the student")
                outcome = step(request, distillation)
            except Problem as problem:
                messages.error(request, problem.detail)
            except ValidationError as error:
                messages.error(request, " ".join(error.messages))
            else:
                self.log_change(request, distillation, outcome)
                messages.success(request, outcome)
            return HttpResponseRedirect(distillation.get_absolute_url())

        return self.admin_site.admin_view(require_POST(view))

    def status(self, distillation: Distillation) -> str:
        word, tone = badge(distillation.job)
        word = "Ready" if distillation.is_ready else word
        return cells.badge(word, tone)

    def examples(self, distillation: Any) -> str:
        return f"{distillation.train_count:,} + {distillation.held_out_count:,} held out"


@admin.register(Tuning)
class TuningAdmin(ReadOnlyAdmin, JobPanelAdmin):  # type: ignore[misc]
    change_form_template = "distillation/tuning.html"
    empty_text = (
        "Open a distillation, and tune a student at an endpoint. Its progress is kept here."
    )
    list_display = ("__str__", "distillation", "instance", "remote_status", "created_at")
    list_select_related = ("distillation", "instance")
    fields = readonly_fields = (
        *("distillation", "instance", "base_model", "epochs"),
        *("remote_id", "remote_status", "trained_tokens", "student"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tuning]:
        visible = Distillation.objects.visible_to(user_of(request))
        return Tuning.objects.filter(distillation__in=visible)


def _steps(distillation: Distillation) -> dict[str, Any]:
    student = distillation.student
    samples = distillation.examples.filter(held_out=False).values_list("line", flat=True)
    promoted = students.is_promoted(distillation)
    return {
        "samples": [msgspec.json.decode(line)["messages"] for line in samples[:SAMPLES]],
        "tunings": _tunings(distillation),
        "tuning_form": TuningForm(),
        "student_form": StudentForm(initial={"student": student}),
        "judge_form": JudgeForm(initial={"judge": comparison.usual_judge(distillation)}),
        "scores": comparison.scores(distillation),
        "promoted": promoted,
        "order": student and students.order_after(distillation, student),
        "losses": student and not promoted and students.losses(distillation, student),
    }


def _tunings(distillation: Distillation) -> list[tuple[Tuning, str, str]]:
    rows = distillation.tunings.select_related("job", "instance")
    return [(row, *badge(row.job)) for row in rows]


def _valid(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise ValidationError([f"{field.label}: {e}" for field in form for e in field.errors])
    return form.cleaned_data


def _tune(request: HttpRequest, distillation: Distillation) -> str:
    submission = Tuning(distillation=distillation)
    submission.instance = _valid(TuningForm(request.POST, instance=submission))["endpoint"]
    tuning.start(submission, user_of(request))
    return f"The training part is being submitted to “{submission.instance}”."


def _name_student(request: HttpRequest, distillation: Distillation) -> str:
    distillation.student = _valid(StudentForm(request.POST))["student"]
    distillation.clean()
    distillation.save(update_fields=["student"])
    return f"“{distillation.student}” is the student."


def _evaluate(request: HttpRequest, distillation: Distillation) -> str:
    comparison.start(distillation, user_of(request), _valid(JudgeForm(request.POST))["judge"])
    return "The comparison has started."


def _promote(request: HttpRequest, distillation: Distillation) -> str:
    student = students.promote(distillation, request.POST.getlist("accept"))[0]
    if distillation.agent.is_manual:
        return f"“{student}” is first in the draft of “{distillation.agent}”. Publish that next."
    return f"“{student}” now answers first for “{distillation.agent}”."
