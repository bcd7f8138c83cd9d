"""/api/gateway/route."""

from typing import Any

from rest_framework import serializers

from llm_instances.models import LlmInstance
from turing.core.rest.fields import IdsField
from turing.core.rest.filters import FilterSet, IdFilter
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet
from turing.gateway.models import Route, RouteTarget


class TargetSerializer(Serializer):
    llm_instance_id = serializers.UUIDField(source="instance_id")
    priority = serializers.IntegerField(min_value=0, max_value=1000, default=0)
    weight = serializers.IntegerField(min_value=1, max_value=10_000, default=1)


class RouteSerializer(ModelSerializer[Route]):
    llm_instance_ids = IdsField(
        LlmInstance,
        source="instances",
        required=False,
        allow_empty=False,
        help_text="In the order to try them. For priorities and weights, send targets instead.",
    )
    targets = TargetSerializer(many=True, required=False, allow_empty=False)

    class Meta:
        model = Route
        fields = ["id", "model", "llm_instance_ids", "targets", "created_at", "updated_at"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        listed = attrs.pop("instances", None)
        # A reply that is sent back holds both, and the one that was edited is meant.
        if listed and (
            listed != getattr(self.instance, "instances", None) and not self._edits(attrs)
        ):
            attrs["targets"] = [
                {"instance_id": row.pk, "priority": place} for place, row in enumerate(listed)
            ]
        if not (attrs.get("targets") or self.instance):
            raise serializers.ValidationError({"llmInstanceIds": "This field is required."})
        ids = [target.get("instance_id") for target in attrs.get("targets", ())]
        if LlmInstance.objects.filter(pk__in=ids).count() != len(ids):
            raise serializers.ValidationError({"targets": "Name existing instances, each once."})
        return super().validate(attrs)

    def save_related(self, row: Route, data: dict[str, Any]) -> None:
        if "targets" in data:
            row.aim(RouteTarget(**target) for target in data["targets"])

    def _edits(self, attrs: dict[str, Any]) -> bool:
        route = self.instance
        saved = route.targets.values("instance_id", "priority", "weight") if route else ()
        return "targets" in attrs and attrs["targets"] != list(saved)


class RouteFilter(FilterSet):
    llm_instance_id = IdFilter("targets__instance")

    class Meta:
        model = Route
        fields = ["model"]


class RouteViewSet(ModelViewSet[Route]):
    """One public model name over several instances."""

    queryset = Route.objects.prefetch_related("targets__instance")
    serializer_class = RouteSerializer
    filterset_class = RouteFilter
