"""/api/llm/{id}/probe."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from llm_instances.models import CONNECTION, LlmInstance
from llm_instances.probes import jobs
from llm_instances.probes.models import Probing
from llm_instances.probes.overview import overview
from llm_instances.probes.results import RUN, VIEW
from llm_instances.probes.serializers import ProbeResultSerializer
from turing.core.exports import csv_response
from turing.core.jobs.api import JobStatusField
from turing.core.rest.fields import ListField
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ViewSet

_COLUMNS = ("key", "outcome", "detail", "probed_at", "stale", "cost_usd")


class ProbeSerializer(Serializer):
    key = serializers.CharField(source="capability.key")
    prompt = serializers.CharField()
    calls = serializers.IntegerField(help_text="The most model calls that it makes.")
    estimate_usd = serializers.FloatField(allow_null=True)
    extra = serializers.CharField(help_text="What the estimate leaves out.")
    not_sent = serializers.CharField(help_text="Why nothing would be sent.")
    result = ProbeResultSerializer(allow_null=True)


class ProbesSerializer(Serializer):
    calls = serializers.IntegerField()
    estimate_usd = serializers.FloatField(allow_null=True, help_text="Null if a price is unknown.")
    schedule = serializers.CharField(source="probing.schedule")
    scheduled_keys = ListField(child=serializers.CharField(), source="probing.scheduled_keys")
    job = JobStatusField(source="probing.job")
    probes = ProbeSerializer(many=True, source="rows")


class ProbeKeysSerializer(Serializer):
    keys = ListField(
        child=serializers.CharField(), required=False, help_text="Left out, all that are enabled."
    )


class ProbeScheduleSerializer(ProbeKeysSerializer):
    schedule = serializers.ChoiceField(Probing.Schedule.values)


class ProbeViewSet(ViewSet[LlmInstance]):
    queryset = LlmInstance.objects.prefetch_related(*CONNECTION)
    serializer_class = ProbesSerializer
    permissions = {"probes": VIEW, "export": VIEW, "start": RUN, "schedule": RUN}

    @action(detail=True, url_path="probe")
    def probes(self, request: Request, pk: str) -> Response:
        """For each enabled capability: what a probe asks and costs, and the last result."""
        return self._shown(self.get_object())

    @extend_schema(request=ProbeKeysSerializer, responses={202: ProbesSerializer})
    @probes.mapping.post
    def start(self, request: Request, pk: str) -> Response:
        """Send real requests, which the provider charges for."""
        instance = self.get_object()
        jobs.start(instance, self.read(ProbeKeysSerializer).get("keys"), self.user)
        return self._shown(instance, status=202)

    @extend_schema(request=ProbeScheduleSerializer)
    @action(detail=True, methods=["put"], url_path="probe/schedule")
    def schedule(self, request: Request, pk: str) -> Response:
        """Repeat these probes. The first run starts within the hour."""
        instance, body = self.get_object(), self.read(ProbeScheduleSerializer)
        jobs.set_schedule(instance, body["schedule"], body.get("keys"), self.user)
        return self._shown(instance)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=True, url_path="probe/export")
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The results as CSV."""
        instance = self.get_object()
        results = [row.result for row in overview(instance).rows if row.result]
        rows = ([getattr(result, name) for name in _COLUMNS] for result in results)
        return csv_response(f"{instance.slug}-probes", _COLUMNS, rows)

    def _shown(self, instance: LlmInstance, status: int = 200) -> Response:
        return Response(ProbesSerializer(overview(instance)).data, status=status)
