"""A job's live progress, on the admin page of whatever the job works on."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path, reverse

from turing.core.admin.workbench import WorkbenchAdmin, user_of
from turing.core.auth import permission_to
from turing.core.jobs import queue, topics
from turing.core.models import Job
from turing.core.problems import Problem

TONES = {"succeeded": "t-active", "failed": "t-dropped", "cancelled": "t-caution"}
LOG_LINES = 200


def badge(job: Job) -> tuple[str, str]:
    """The status in a word, and its class in `base.css`."""
    word = job.get_status_display()
    if job.can_cancel and job.cancel_requested:
        word = "Stopping"
    elif job.status == Job.Status.QUEUED and job.run_after:
        word = "Waiting"
    elif shortfall := topics.shortfall(job):
        return f"Finished: {shortfall}", "t-caution"
    return word, TONES.get(job.status, "t-replaced")


class JobPanelAdmin(WorkbenchAdmin):
    """Puts `job_panel` in the change page's context, for `{% include "core/job_panel.html" %}`.

    Whoever may view the object sees its job, and whoever may change its model controls it.
    """

    def job_of(self, obj: Any) -> Job | None:
        job: Job | None = obj.job
        return job

    def may_change_job(self, request: HttpRequest) -> bool:
        user = request.user
        return isinstance(user, User) and user.has_perm(permission_to("change", self.model))

    def job_panel(self, request: HttpRequest, obj: Any) -> dict[str, Any] | None:
        if not (job := self.job_of(obj)):
            return None
        word, tone = badge(job)
        return {
            "job": job,
            "word": word,
            "tone": tone,
            "log": "\n".join(job.log.splitlines()[-LOG_LINES:]),
            "url": reverse(f"admin:{self._panel_name}", args=[obj.pk]),
            "may_change_job": self.may_change_job(request),
        }

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.job_panel_view)
        return [path("<str:object_id>/job/", view, name=self._panel_name), *super().get_urls()]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if obj := context["original"]:
            context["job_panel"] = self.job_panel(request, obj)
        return super().render_change_form(request, context, *args, **kwargs)

    def job_panel_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        obj = self.get_object(request, object_id)
        if not self.has_view_or_change_permission(request, obj):
            raise PermissionDenied
        if not (obj and (job := self.job_of(obj))):
            raise Http404
        refusal = self._cancel_or_retry(request, obj, job) if request.method == "POST" else ""
        context = {"job_panel": self.job_panel(request, obj), "refusal": refusal}
        response = render(request, "core/job_panel.html", context)
        if not refusal and (request.method == "POST" or not job.can_cancel):
            response["HX-Refresh"] = "true"  # the page around it shows what the job made
        return response

    def _cancel_or_retry(self, request: HttpRequest, obj: Any, job: Job) -> str:
        if not self.may_change_job(request):
            raise PermissionDenied
        try:
            match request.POST.get("action"):
                case "cancel":
                    queue.cancel(job)
                    self.log_change(request, obj, "Cancelled its job.")
                case "retry":
                    topics.retry(job, user_of(request))
                    self.log_change(request, obj, "Retried its job.")
        except Problem as problem:
            return problem.detail
        return ""

    @property
    def _panel_name(self) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_job"
