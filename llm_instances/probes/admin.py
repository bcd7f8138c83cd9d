"""How each instance's probes went, and the page that prices and starts them."""

from collections import Counter
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Max, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from llm_instances.dependants import labels
from llm_instances.models import CONNECTION
from llm_instances.probes import jobs
from llm_instances.probes.models import ProbedInstance, Probing
from llm_instances.probes.overview import overview
from llm_instances.probes.results import results_for
from llm_instances.vendors import vendors
from turing.core.admin.cells import badges
from turing.core.admin.stale import require_seen
from turing.core.jobs.panel import JobPanelAdmin
from turing.core.models import Job
from turing.core.problems import Problem, invalid


@admin.register(ProbedInstance)
class ProbeAdmin(JobPanelAdmin):
    empty_text = (
        "A probe is a small real request that shows whether a capability fires. "
        "Add an LLM instance first."
    )
    list_display = ("title", "model_name", "results", "last_probed", "schedule")
    search_fields = ("title", "slug", "model_name")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[ProbedInstance]:
        return (
            ProbedInstance.objects.filter(vendor__in=vendors())
            .annotate(latest=Max("probe_results__probed_at"))
            .prefetch_related(*CONNECTION, "probing")
            .order_by("title", "slug")
        )

    def prepare_rows(self, rows: list[Any], request: HttpRequest) -> None:
        found = results_for(instance.connection() for instance in rows)
        for instance in rows:
            instance.results = found[str(instance.pk)].values()

    def job_of(self, obj: Any) -> Job | None:
        return Job.objects.filter(pk__in=Probing.objects.filter(pk=obj.pk).values("job")).first()

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        if (instance := self.get_object(request, object_id)) is None:
            raise Http404
        if request.method == "POST":
            try:
                self._act(request, instance)
            except Problem as problem:
                messages.error(request, problem.detail.removeprefix("keys: "))
            return HttpResponseRedirect(instance.get_absolute_url())
        context = {
            "title": f"Probes of {instance}",
            "opts": self.opts,
            "original": instance,
            "overview": overview(instance),
            "schedules": Probing.Schedule.choices,
            "seen": _scheduled(instance),
            "job_panel": self.job_panel(request, instance),
            "may_run": self.has_change_permission(request),
        }
        return render(
            request, "probes/instance.html", self.admin_site.each_context(request) | context
        )

    def _act(self, request: HttpRequest, instance: ProbedInstance) -> None:
        user, keys = request.user, request.POST.getlist("keys")
        if not (isinstance(user, User) and self.has_change_permission(request)):
            raise PermissionDenied
        action, schedule = request.POST.get("action"), request.POST.get("schedule", "")
        if action in ("probe", "failed"):
            keys = overview(instance).failed_keys if action == "failed" else keys
            jobs.start(instance, keys, user)
            self.log_change(request, instance, f"Started probing {labels(keys)}.")
        elif action == "schedule" and schedule in Probing.Schedule.values:
            require_seen(request.POST, _scheduled(instance), "the schedule")
            jobs.set_schedule(instance, schedule, keys, user)
            self.log_change(request, instance, f"Set the probes' schedule to {schedule}.")
            messages.success(request, f"The schedule is now {schedule}.")
        else:
            raise invalid({"action": ["Use one of the page's buttons."]})

    @admin.display(description="Results")
    def results(self, instance: ProbedInstance) -> str:
        counts = Counter(
            ("", "stale") if result.stale else (result.tone, result.get_outcome_display().lower())
            for result in vars(instance)["results"]
        )
        ordered = sorted(counts.items(), reverse=True)
        return (
            badges((f"{word}: {n}", tone) for (tone, word), n in ordered)
            if counts
            else "Not probed"
        )

    @admin.display(description="Last probed", ordering="latest")
    def last_probed(self, instance: Any) -> Any:
        return instance.latest

    @admin.display(description="Schedule")
    def schedule(self, instance: ProbedInstance) -> str:
        return getattr(instance, "probing", Probing()).get_schedule_display()


def _scheduled(instance: ProbedInstance) -> str:
    probing = getattr(instance, "probing", Probing())
    return " ".join([probing.schedule, *probing.scheduled_keys])
