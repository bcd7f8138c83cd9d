"""/api/job: follow, cancel and retry background work."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from turing.core.jobs import queue
from turing.core.models import Job
from turing.core.rest.serializers import ModelSerializer
from turing.core.rest.views import ReadOnlyViewSet


class JobSerializer(ModelSerializer[Job]):
    params_json = serializers.JSONField(source="params", read_only=True)
    started_by = serializers.CharField(read_only=True, allow_null=True)

    class Meta:
        model = Job
        fields = [
            *("id", "kind", "params_json", "status", "done", "total", "error", "attempts"),
            *("cancel_requested", "started_by", "created_at", "started_at", "finished_at"),
        ]


class JobDetailSerializer(JobSerializer):
    result_json = serializers.JSONField(source="result", read_only=True, allow_null=True)

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "result_json", "log"]


class JobViewSet(ReadOnlyViewSet[Job]):
    """Background work. The list leaves out each job's log and result."""

    queryset = Job.objects.select_related("started_by")
    filterset_fields = ["kind", "status"]
    permissions = {"cancel": "core.change_job", "retry": "core.change_job"}

    def get_queryset(self) -> QuerySet[Job]:
        jobs = super().get_queryset()
        return jobs.defer("log", "result", "state") if self.action == "list" else jobs

    def get_serializer_class(self) -> type[JobSerializer]:
        return JobSerializer if self.action == "list" else JobDetailSerializer

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """A job that has begun stops at its next item, and keeps what it has done."""
        queue.cancel(job := self.get_object())
        return Response(self.get_serializer(job).data)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Resume a failed or cancelled job from its saved progress."""
        queue.retry(job := self.get_object())
        return Response(self.get_serializer(job).data)
