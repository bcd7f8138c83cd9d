"""/api/capability: the registry, and the matrix of all instances."""

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from capabilities.descriptor import Kind, Provider
from capabilities.registry import registry, rows_for
from llm_instances.models import CONNECTION, LlmInstance
from turing.core.rest.fields import AnyCaseChoiceField, JsonField
from turing.core.rest.query import Query
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ViewSet


@extend_schema_field({"type": "array", "items": {"$ref": "#/components/schemas/Verdict"}})
class VerdictsField(serializers.ReadOnlyField):
    """A list of verdicts, whose schema is made from the `Verdict` struct."""


class RegistryQuery(Serializer):
    kind = AnyCaseChoiceField([kind.value for kind in Kind], required=False)
    provider = AnyCaseChoiceField([provider.value for provider in Provider], required=False)
    function = serializers.CharField(required=False)
    category = serializers.CharField(required=False)

    def validate(self, attrs: dict[str, str]) -> dict[str, str]:
        for name in attrs.keys() & {"function", "category"}:
            known = {getattr(found, name).lower() for found in registry().values()} - {""}
            if attrs[name].lower() not in known:
                raise serializers.ValidationError({name: f"There are: {', '.join(sorted(known))}."})
        return attrs


class CapabilitySerializer(Serializer):
    key = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    description = serializers.CharField()
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    function = serializers.CharField()
    provider = serializers.ChoiceField([provider.value for provider in Provider])
    category = serializers.CharField()
    owns_turn = serializers.BooleanField()
    value_type = serializers.ChoiceField(["BOOLEAN", "SELECT"], allow_null=True)
    options = serializers.ListField(child=serializers.CharField())
    config_schema = JsonField()


class MatrixRowSerializer(Serializer):
    instance_id = serializers.UUIDField()
    title = serializers.CharField()
    plugin_type = serializers.CharField()
    enabled = serializers.BooleanField()
    enabled_capability_keys = serializers.ListField(child=serializers.CharField())


class CapabilityViewSet(ViewSet[LlmInstance]):
    queryset = LlmInstance.objects.prefetch_related(*CONNECTION)
    pagination_class = None

    @Query(RegistryQuery)
    @extend_schema(responses=CapabilitySerializer(many=True))
    @action(detail=False)
    def registry(self, request: Request) -> Response:
        """Every capability that this install knows."""
        wanted = self.query.items()
        found = [
            capability
            for capability in registry().values()
            if all(getattr(capability, name).lower() == value.lower() for name, value in wanted)
        ]
        return Response(CapabilitySerializer(found, many=True).data)

    @extend_schema(responses=MatrixRowSerializer(many=True))
    @action(detail=False)
    def matrix(self, request: Request) -> Response:
        """For each instance, the capabilities whose gate is open."""
        rows = []
        for instance in self.get_queryset():
            target = instance.connection().target
            rows.append(
                {
                    "instance_id": instance.pk,
                    "title": instance.title,
                    "plugin_type": target.family,
                    "enabled": instance.enabled,
                    "enabled_capability_keys": [
                        capability.key
                        for capability in rows_for(target)
                        if capability.allowed(target)
                    ],
                }
            )
        return Response(MatrixRowSerializer(rows, many=True).data)
