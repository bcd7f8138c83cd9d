"""The Jobs pages: read-only, with cancel and retry."""

import json
from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from unfold.decorators import display

from turing.core.admin.base import ModelAdmin
from turing.core.jobs import queue
from turing.core.models import Job
from turing.core.problems import Problem

COLOURS = {"running": "info", "succeeded": "success", "failed": "danger", "cancelled": "warning"}


@admin.register(Job)
class JobAdmin(ModelAdmin):
    empty_text = "Batches, evals, indexing and upkeep appear here while they run, and after."
    list_display = ["__str__", "badge", "progress", "started_by", "created_at", "finished_at"]
    list_filter = ["status", "kind"]
    list_select_related = ["started_by"]
    show_full_result_count = False
    list_per_page = 50
    actions = ["cancel", "retry"]
    change_form_outer_before_template = "core/job_buttons.html"  # type: ignore[assignment]
    fields = readonly_fields = (
        *("kind", "status", "cancel_requested", "progress", "error", "attempts", "started_by"),
        *("created_at", "started_at", "finished_at", "parameters", "outcome", "history"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return Job.objects.defer("log", "params", "result", "state")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        # Saving the form would write a stale row over the worker's.
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False

    def has_steer_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("core.change_job")

    @display(description="Status", ordering="status", label=COLOURS)
    def badge(self, job: Job) -> tuple[str, str]:
        stopping = job.cancel_requested and job.can_cancel
        return job.status, "Stopping" if stopping else job.get_status_display()

    def progress(self, job: Job) -> str:
        return f"{job.done:,} of {job.total:,}" if job.total else f"{job.done or '-'}"

    def parameters(self, job: Job) -> str:
        return _block(job.params)

    @admin.display(description="Result")
    def outcome(self, job: Job) -> str:
        return _block(job.result)

    @admin.display(description="Log")
    def history(self, job: Job) -> str:
        return _block(job.log)

    @admin.action(description="Cancel the selected jobs", permissions=["steer"])
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self._steer(request, jobs, queue.cancel, "was told to stop")

    @admin.action(description="Retry the selected jobs", permissions=["steer"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self._steer(request, jobs, queue.retry, "is queued again")

    def _steer(
        self, request: HttpRequest, jobs: QuerySet[Job], act: Callable[[Job], None], outcome: str
    ) -> None:
        for job in jobs:
            try:
                act(job)
            except Problem as problem:
                messages.warning(request, f"{job}: {problem.detail}")
            else:
                self.log_change(request, job, f"It {outcome}.")
                messages.success(request, f"{job} {outcome}.")


def _block(value: Any) -> str:
    if value in (None, "", {}):
        return "-"
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    return format_html('<pre style="white-space: pre-wrap">{}</pre>', text)
