"""/api/batch: run an agent over a dataset."""

from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from msgspec import to_builtins
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.files import download
from agents.bulk.batches import actions, downloads
from agents.bulk.batches.models import Batch, Result
from agents.bulk.batches.planning import forecast
from agents.bulk.batches.results import with_values
from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.serializers import ExportSerializer, export_schema
from agents.models import Agent
from llm_instances.models import LlmInstance
from turing.core.jobs.api import JobActionsViewSet, JobStatusField
from turing.core.models import Job
from turing.core.problems import Problem
from turing.core.rest.fields import IdField
from turing.core.rest.filters import FilterSet, IdFilter
from turing.core.rest.query import Query
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet


class BatchSerializer(ModelSerializer[Batch]):
    agent_id = IdField(Agent, "agent")
    dataset_id = IdField(Dataset, "dataset")
    llm_instance_id = IdField(LlmInstance, "llm_instance", required=False, allow_null=True)
    start = serializers.BooleanField(write_only=True, required=False, help_text="Start it now.")
    status = serializers.CharField(read_only=True, help_text="draft, scheduled, or its job's.")
    repeats_id = serializers.UUIDField(read_only=True, allow_null=True)
    cost_usd = serializers.FloatField(read_only=True, allow_null=True)
    job = JobStatusField()

    class Meta:
        model = Batch
        fields = [
            *("id", "title", "agent_id", "dataset_id", "llm_instance_id", "force_loop"),
            *("concurrency", "start", "nightly_at", "next_run_at", "repeats_id", "status", "way"),
            *("revision", "why", "succeeded", "failed", "cost_usd", "job", "created_at"),
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if isinstance(batch := self.instance, Batch) and batch.job:
            for name in ("agent", "dataset"):
                if attrs.get(name, getattr(batch, name)) != getattr(batch, name):
                    cause = "It cannot change once the batch has started."
                    raise serializers.ValidationError({f"{name}Id": cause})
        return super().validate(attrs)

    def save_row(self, row: Batch, data: dict[str, Any]) -> None:
        if self.instance:
            actions.take_over(row, self.context["request"].user)
        super().save_row(row, data)

    def save_related(self, row: Batch, data: dict[str, Any]) -> None:
        user = self.context["request"].user
        if "nightly_at" in data:
            actions.schedule(row, data["nightly_at"], user)
        if data.get("start"):
            actions.start(row, user)


class BatchFilter(FilterSet):
    agent_id = IdFilter()
    dataset_id = IdFilter()
    repeats_id = IdFilter()

    class Meta:
        model = Batch
        fields = ["title", "way"]


class BatchEstimateSerializer(Serializer):
    way = serializers.CharField(help_text="provider or loop.")
    why = serializers.CharField()
    calls = serializers.IntegerField(source="estimate.calls")
    input_tokens = serializers.IntegerField(source="estimate.input_tokens")
    output_tokens = serializers.IntegerField(source="estimate.output_tokens")
    cost_usd = serializers.FloatField(source="estimate.cost_usd", allow_null=True)
    loop_cost_usd = serializers.FloatField(source="in_loop.cost_usd", allow_null=True)
    notes = serializers.ListField(source="estimate.notes", child=serializers.CharField())
    degraded = serializers.SerializerMethodField()

    def get_degraded(self, found: Any) -> list[dict[str, Any]]:
        return list(to_builtins(found.degraded))


class BatchResultQuery(Serializer):
    status = serializers.ChoiceField(Result.Status.values, required=False)


class BatchViewSet(ModelViewSet[Batch], JobActionsViewSet[Batch]):
    """An agent's run over a dataset. A new one is a draft, unless `start` is true."""

    queryset = Batch.objects.select_related("job").defer("job__log")
    serializer_class = BatchSerializer
    filterset_class = BatchFilter
    permissions = dict.fromkeys(("start", "cancel", "retry"), "batches.change_batch")

    def filter_queryset(self, queryset: Any) -> Any:
        # The query of a batch's results is about them, and not about batches.
        return queryset if self.action == "result" else super().filter_queryset(queryset)

    def perform_destroy(self, instance: Batch) -> None:
        if obstacle := actions.obstacle_to_deleting(instance):
            raise Problem(409, "in_use", obstacle)
        instance.delete()

    def job_of(self, obj: Batch) -> Job:
        return actions.job_of(obj)

    @extend_schema(responses=BatchEstimateSerializer)
    @action(detail=True)
    def estimate(self, request: Request, pk: str) -> Response:
        """What it should cost, and which way it would go. It calls no model."""
        return Response(BatchEstimateSerializer(forecast(self.get_object(), self.user.pk)).data)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def start(self, request: Request, pk: str) -> Response:
        actions.start(batch := self.get_object(), self.user)
        return Response(self.get_serializer(batch).data)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def log(self, request: Request, pk: str) -> Response:
        job = self.get_object().job
        return Response({"log": job.log if job else ""})

    @Query(BatchResultQuery, paged=True)
    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def result(self, request: Request, pk: str) -> Response:
        """Each row's answer, paged, in the dataset's order."""
        batch = self.get_object()
        found: Any = batch.results.filter(**self.query)
        page: Any = self.paginate_queryset(found)
        records = [downloads.record(*pair) for pair in with_values(batch, page)]
        return self.get_paginated_response(records)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True, url_path="files/(?P<fileId>[^/]+)")
    def file(self, request: Request, pk: str, fileId: str) -> HttpResponse:
        """A file that a model or a tool made in one of the rows."""
        return download(get_object_or_404(self.get_object().files.all(), pk=fileId), request)

    @Query(ExportSerializer)
    @export_schema
    @action(detail=True)
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        return downloads.download(self.get_object(), self.query["format"])
