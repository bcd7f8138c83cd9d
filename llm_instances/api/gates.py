"""/api/llm/{id}/capability: one instance's gates."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from capabilities.descriptor import Capability
from capabilities.registry import rows_for
from llm_instances.models import CONNECTION, InstanceCapability, LlmInstance
from llm_instances.models.gate import capability_for
from llm_instances.probes.results import VIEW, results_of
from llm_instances.probes.serializers import ProbeResultSerializer
from turing.core.rest.fields import JsonField
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ViewSet


class GateSerializer(Serializer):
    key = serializers.CharField(read_only=True)
    plugin_type = serializers.CharField(read_only=True)
    enabled = serializers.BooleanField(
        help_text="With no stored row, a provider's tools are off and all else is allowed."
    )
    config_json = JsonField(
        required=False, allow_null=True, help_text="Left out or null, it stays as it is."
    )
    probe = ProbeResultSerializer(
        read_only=True, help_text="The last probe. Left out if there is none, and for authors."
    )


_KEY = extend_schema(parameters=[OpenApiParameter("key", str, "path")])


@extend_schema_view(retrieve=_KEY, update=_KEY, destroy=_KEY)
class GateViewSet(ViewSet[LlmInstance]):
    queryset = LlmInstance.objects.prefetch_related(*CONNECTION)
    serializer_class = GateSerializer
    pagination_class = None
    lookup_url_kwarg = "key"
    lookup_value_regex = "[^/]+"
    # As on the instance's page: its gates are a part of it.
    permissions = {"destroy": "llm_instances.change_llminstance"}

    def list(self, request: Request, id: str) -> Response:
        """The gates that fit this instance, each in its effective state."""
        instance = self.get_object()
        rows = self._shown(instance, *rows_for(instance.connection().target))
        return Response(rows)

    def retrieve(self, request: Request, id: str, key: str) -> Response:
        instance = self.get_object()
        return Response(self._shown(instance, capability_for(instance, key))[0])

    def update(self, request: Request, id: str, key: str) -> Response:
        """Open or close a gate. A secret that is left out or masked stays as it is."""
        instance = self.get_object()
        body = self.read(GateSerializer)
        InstanceCapability.put(instance, key, body["enabled"], body.get("config_json"))
        return Response(self._shown(self.get_object(), capability_for(instance, key))[0])

    def destroy(self, request: Request, id: str, key: str) -> Response:
        """Forget the row and its config, which returns the gate to its default."""
        instance = self.get_object()
        # A row can outlast its fit, when the instance's wire changes or a plugin is removed.
        if row := next((row for row in instance.gates.all() if row.key == key), None):
            row.delete()
        else:
            capability_for(instance, key)
        return Response(status=204)

    def get_object(self) -> LlmInstance:
        return get_object_or_404(self.get_queryset(), pk=self.kwargs["id"])

    def _shown(self, instance: LlmInstance, *capabilities: Capability) -> Any:
        connection = instance.connection()
        target = connection.target
        configs = {row.key: row.shown_config() for row in instance.gates.all()}
        probes = results_of(connection) if self.user.has_perm(VIEW) else {}
        rows = [
            {
                "key": capability.key,
                "plugin_type": target.family,
                "enabled": capability.allowed(target),
                "config_json": configs.get(capability.key, {}),
            }
            | ({"probe": probes[capability.key]} if capability.key in probes else {})
            for capability in capabilities
        ]
        return GateSerializer(rows, many=True).data
